#include "ui/window/view-actions.h"

#include "core/analysis/search.h"
#include "ui/dialogs/finder.h"
#include "ui/pages/sections.h"
#include "ui/window/finding-actions.h"
#include "ui/window/inspected-actions.h"
#include "ui/window/replay-actions.h"

/* The state of "selection" lists no more pids than this, so that keeping it costs the UI thread little. */
enum { PIDS_IN_STATE = 200 };

#define ZOOM_STEP 2.0
#define PAN_STEP 0.15

static void go_to_page(GSimpleAction *action, GVariant *name, gpointer window) {
  const BlTab *tab = bl_tab_named(g_variant_get_string(name, NULL));
  if (tab)
    bl_session_set_page(bl_window_get_session(window), tab->page->name);
}

static void go_to_section(GSimpleAction *action, GVariant *number, gpointer window) {
  bl_workbench_go_to_section(bl_window_get_workbench(window),
                             CLAMP(g_variant_get_int32(number), 1, BL_N_SECTIONS) - 1);
}

static void open_finder(GSimpleAction *action, GVariant *parameter, gpointer window) {
  if (!bl_window_defer(window, action))
    bl_finder_show(window);
}

static void go_to_range(GSimpleAction *action, GVariant *value, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  BlSpan range;
  g_variant_get(value, "(xx)", &range.from_ns, &range.to_ns);
  bl_session_set_range(session, bl_span_clip(range, bl_recording_axis(bl_session_get_recording(session))),
                       BL_MOVE_JUMP);
}

static void choose_by_name(GSimpleAction *action, GVariant *value, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  const BlRangeFigures *figures = bl_session_get_figures(session);
  g_autofree const char **words = g_variant_get_strv(value, NULL);
  g_autoptr(GError) error = NULL;
  BlIdSet *chosen =
      figures ? bl_search_exact(figures->actor_list, bl_session_get_recording(session)->title, words, &error)
              : NULL;
  if (chosen)
    bl_session_take_selection(session, chosen);
  else if (error)
    bl_window_say(window, error->message);
}

static void show_inspector(GSimpleAction *action, GVariant *value, gpointer window) {
  g_simple_action_set_state(action, value);
  bl_view_actions_update(window);
}

static bool is_named(GSimpleAction *action, const char *name) {
  return g_str_equal(g_action_get_name(G_ACTION(action)), name);
}

static void zoom(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_session_zoom(bl_window_get_session(window), is_named(action, "zoom-in") ? ZOOM_STEP : 1 / ZOOM_STEP,
                  bl_session_get_anchor(bl_window_get_session(window)));
}

static void pan(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_session_pan(bl_window_get_session(window), is_named(action, "pan-left") ? -PAN_STEP : PAN_STEP);
}

static void turn_page(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  guint is_forward = is_named(action, "next-page");
  for (guint i = 0; bl_tab_at(i + 1); i++) {
    if (g_str_equal(bl_tab_at(i + !is_forward)->page->name, bl_session_get_page(session))) {
      bl_session_set_page(session, bl_tab_at(i + is_forward)->page->name);
      return;
    }
  }
}

static void fit(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_session_set_range(bl_window_get_session(window), BL_SPAN_ALL, BL_MOVE_JUMP);
}

static void travel(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_session_travel(bl_window_get_session(window), is_named(action, "back") ? -1 : 1);
}

static void select_all(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlPage *page = bl_workbench_get_page(bl_window_get_workbench(window));
  if (BL_PAGE_GET_CLASS(page)->select_all)
    BL_PAGE_GET_CLASS(page)->select_all(page);
}

static void select_none(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_session_take_selection(bl_window_get_session(window), bl_id_set_new());
  bl_session_set_focus(bl_window_get_session(window), 0);
}

static const GActionEntry actions[] = {
    {.name = "page", .parameter_type = "s", .state = "''", .change_state = go_to_page},
    {.name = "range", .parameter_type = "(xx)", .state = "(int64 0, int64 0)", .change_state = go_to_range},
    {.name = "selection", .parameter_type = "as", .state = "@as []", .change_state = choose_by_name},
    {.name = "inspected", .state = "''"}, /* only to be read */
    {.name = "inspector", .state = "true", .change_state = show_inspector},
    {.name = "section", .activate = go_to_section, .parameter_type = "i"},
    {.name = "go-to", .activate = open_finder},
    {.name = "zoom-in", .activate = zoom},
    {.name = "zoom-out", .activate = zoom},
    {.name = "pan-left", .activate = pan},
    {.name = "pan-right", .activate = pan},
    {.name = "next-page", .activate = turn_page},
    {.name = "previous-page", .activate = turn_page},
    {.name = "fit", .activate = fit},
    {.name = "back", .activate = travel},
    {.name = "forward", .activate = travel},
    {.name = "select-all", .activate = select_all},
    {.name = "select-none", .activate = select_none},
};

/* These keys mean something else in an entry, so they act only if the focused widget passes them on. */
static void add_plain_keys(GtkWidget *window) {
  static const char *const keys[][2] = {
      {"plus|equal|KP_Add", "win.zoom-in"},
      {"minus|KP_Subtract", "win.zoom-out"},
      {"0|KP_0", "win.fit"},
      {"BackSpace", "win.back"},
      {"<Shift>BackSpace", "win.forward"},
      {"<Control>a", "win.select-all"},
      {"Escape", "win.select-none"},
      {"Menu|<Shift>F10", "win.context-menu"},
  };
  GtkEventController *controller = gtk_shortcut_controller_new();
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(controller),
        gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys[i][0]), gtk_named_action_new(keys[i][1])));
  gtk_widget_add_controller(window, controller);
}

void bl_view_actions_add(BlWindow *window) {
  g_action_map_add_action_entries(G_ACTION_MAP(window), actions, G_N_ELEMENTS(actions), window);
  add_plain_keys(GTK_WIDGET(window));
  bl_replay_actions_add(window);
  bl_finding_actions_add(window);
  bl_inspected_actions_add(window);
}

static GVariant *list_pids(BlSession *session) {
  const BlRangeFigures *figures = session ? bl_session_get_figures(session) : NULL;
  GVariantBuilder pids;
  g_variant_builder_init(&pids, G_VARIANT_TYPE_STRING_ARRAY);
  uint32_t id = 0;
  for (int i = 0;
       figures && i < PIDS_IN_STATE && (id = bl_id_set_next(bl_session_get_selection(session), id)); i++)
    g_variant_builder_add(&pids, "s", figures->actor_list->actors[id].pid);
  return g_variant_builder_end(&pids);
}

static const char *name_inspected(BlSession *session) {
  const BlRangeFigures *figures = session ? bl_session_get_figures(session) : NULL;
  const BlCode *code = session ? bl_session_get_code(session) : NULL;
  if (code && bl_session_get_function(session) && bl_session_get_function(session) < code->function_limit)
    return code->functions[bl_session_get_function(session)].name;
  uint32_t id = figures ? bl_session_get_focus(session) : 0;
  return id ? figures->actor_list->actors[id].pid : "";
}

void bl_view_actions_update(BlWindow *window) {
  BlSession *session = bl_window_get_session(window);
  BlSpan range = session ? bl_session_get_range(session) : (BlSpan){0, 0};
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
    int direction = g_str_equal(actions[i].name, "back") ? -1 : 1;
    g_simple_action_set_enabled(
        bl_window_get_action(window, actions[i].name),
        session && (actions[i].activate != travel || bl_session_can_travel(session, direction)) &&
            (actions[i].activate != select_all ||
             BL_PAGE_GET_CLASS(bl_workbench_get_page(bl_window_get_workbench(window)))->select_all));
  }
  g_simple_action_set_state(bl_window_get_action(window, "page"),
                            g_variant_new_string(session ? bl_session_get_page(session) : ""));
  g_simple_action_set_state(bl_window_get_action(window, "range"),
                            g_variant_new("(xx)", range.from_ns, range.to_ns));
  g_simple_action_set_state(bl_window_get_action(window, "selection"), list_pids(session));
  g_simple_action_set_state(bl_window_get_action(window, "inspected"),
                            g_variant_new_string(name_inspected(session)));
  bl_replay_actions_update(window);
  bl_finding_actions_update(window);
  bl_inspected_actions_update(window);
  g_autoptr(GVariant) shows_inspector =
      g_action_get_state(G_ACTION(bl_window_get_action(window, "inspector")));
  if (session)
    bl_workbench_show_inspector(bl_window_get_workbench(window), g_variant_get_boolean(shows_inspector));
}
