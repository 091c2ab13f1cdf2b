#include "ui/window/inspected-actions.h"

#include "ui/pages/sections.h"
#include "ui/widgets/context-menu.h"

static void choose_inspected(BlSession *session) {
  BlIdSet *selection = bl_id_set_new();
  bl_id_set_put(selection, bl_session_get_focus(session), true);
  bl_session_take_selection(session, selection);
}

static void show_on_timeline(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  bl_session_reveal(session, bl_session_get_range(session), bl_session_get_focus(session));
}

static void show_in_flame(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  if (bl_session_get_focus(session))
    choose_inspected(session);
  bl_page_open(window, "flame", g_variant_new_string(""));
}

static void show_messages(GSimpleAction *action, GVariant *parameter, gpointer window) {
  choose_inspected(bl_window_get_session(window));
  bl_session_set_page(bl_window_get_session(window), "sequence");
}

static void show_callers(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_page_open(window, "callgraph", g_variant_new_string(""));
}

static void tick(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  BlIdSet *selection = bl_id_set_copy(bl_session_get_selection(session));
  bl_id_set_put(selection, bl_session_get_focus(session),
                !bl_id_set_has(selection, bl_session_get_focus(session)));
  bl_session_take_selection(session, selection);
}

static const BlCodeFunction *get_function(BlSession *session) {
  const BlCode *code = session ? bl_session_get_code(session) : NULL;
  uint32_t id = code ? bl_session_get_function(session) : 0;
  return id && id < code->function_limit ? &code->functions[id] : NULL;
}

static const BlActor *get_actor(BlSession *session) {
  const BlRangeFigures *figures = session ? bl_session_get_figures(session) : NULL;
  uint32_t id = figures ? bl_session_get_focus(session) : 0;
  return id && id < figures->actor_list->limit ? &figures->actor_list->actors[id] : NULL;
}

/* A process opens at its entry point. */
static void edit(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  const char *name = get_function(session) ? get_function(session)->name : get_actor(session)->entry;
  if (name)
    bl_inspector_edit(bl_workbench_get_inspector(bl_window_get_workbench(window)), name);
  else
    bl_window_say(window, "This process never ran in the recording, so its code is not known.");
}

static void copy_name(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlSession *session = bl_window_get_session(window);
  g_autofree char *name = get_function(session) ? g_strdup(get_function(session)->name)
                                                : bl_actor_dup_full_title(get_actor(session));
  gdk_clipboard_set_text(gtk_widget_get_clipboard(window), name);
}

static void open_menu(GSimpleAction *action, GVariant *parameter, gpointer window) {
  GtkWidget *page = GTK_WIDGET(bl_workbench_get_page(bl_window_get_workbench(window)));
  bl_context_menu_open(page, gtk_widget_get_width(page) / 3.0, gtk_widget_get_height(page) / 4.0);
}

enum { OF_PROCESS = 1, OF_PORT = 2, OF_ERLANG = 4, OF_NATIVE = 8, OF_NOTHING = 16 };
enum { OF_ACTOR = OF_PROCESS | OF_PORT, OF_FUNCTION = OF_ERLANG | OF_NATIVE };

static const struct {
  GActionEntry entry;
  unsigned suits;
  const char *page; /* that has to have data, or NULL */
} actions[] = {
    {{.name = "show-on-timeline", .activate = show_on_timeline}, OF_ACTOR, "timeline"},
    {{.name = "show-in-flame", .activate = show_in_flame}, OF_PROCESS | OF_FUNCTION, "flame"},
    {{.name = "show-messages", .activate = show_messages}, OF_ACTOR, "sequence"},
    {{.name = "show-callers", .activate = show_callers}, OF_FUNCTION, "callgraph"},
    {{.name = "tick", .activate = tick}, OF_PROCESS, NULL},
    {{.name = "edit", .activate = edit}, OF_ERLANG | OF_PROCESS, NULL},
    {{.name = "copy-name", .activate = copy_name}, OF_ACTOR | OF_FUNCTION, NULL},
    {{.name = "context-menu", .activate = open_menu}, OF_ACTOR | OF_FUNCTION | OF_NOTHING, NULL},
};

void bl_inspected_actions_add(BlWindow *window) {
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_action_map_add_action_entries(G_ACTION_MAP(window), &actions[i].entry, 1, window);
}

static unsigned find_kind(BlSession *session) {
  if (get_function(session))
    return get_function(session)->kind == BL_FUNCTION_ERLANG ? OF_ERLANG : OF_NATIVE;
  if (get_actor(session))
    return get_actor(session)->is_port ? OF_PORT : OF_PROCESS;
  return session ? OF_NOTHING : 0;
}

void bl_inspected_actions_update(BlWindow *window) {
  BlSession *session = bl_window_get_session(window);
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_simple_action_set_enabled(
        bl_window_get_action(window, actions[i].entry.name),
        actions[i].suits & find_kind(session) &&
            !(actions[i].page && bl_tab_explain_lack(bl_tab_named(actions[i].page), session)));
}
