#include "ui/dialogs/finder.h"

#include "ui/dialogs/matches.h"
#include "ui/pages/evidence.h"
#include "ui/pages/sections.h"
#include "ui/widgets/look.h"

G_DECLARE_FINAL_TYPE(BlFinder, bl_finder, BL, FINDER, GtkWindow)

struct _BlFinder {
  GtkWindow parent;
  BlSession *session;
  GtkEditable *entry;
  GtkListBox *list;
  GtkAdjustment *scrolling;
  BlJob *job;
  GArray *others;       /* BlMatch: the pages and the commands */
  GArray *matches;      /* those in the list */
  bool goes_on_arrival; /* Enter came before the matches did. */
};

G_DEFINE_FINAL_TYPE(BlFinder, bl_finder, GTK_TYPE_WINDOW)

static void go_to(BlWindow *window, BlSession *session, const BlMatch *match) {
  g_autofree char *action = NULL;
  g_autoptr(GVariant) target = NULL;
  if (match->kind == BL_MATCH_PAGE)
    bl_session_set_page(session, match->key);
  else if (match->kind == BL_MATCH_ROUTE)
    bl_page_open(window, "requests", g_variant_new_string(match->key));
  else if (match->kind == BL_MATCH_PROCESS)
    bl_session_reveal(session, bl_session_get_range(session), match->id);
  else if (match->kind == BL_MATCH_FUNCTION)
    bl_evidence_show_function(window, session, match->id, NULL);
  else if (match->kind == BL_MATCH_TABLE)
    bl_evidence_show_memory(session, 0);
  else if (g_action_parse_detailed_name(match->key, &action, &target, NULL))
    gtk_widget_activate_action_variant(GTK_WIDGET(window), action, target);
  if (match->kind == BL_MATCH_TABLE)
    bl_window_search_for(window, match->key);
}

static void choose(BlFinder *finder, GtkListBoxRow *row) {
  g_autoptr(GArray) matches = g_array_ref(finder->matches);
  g_autoptr(BlSession) session = g_object_ref(finder->session);
  const BlMatch *match = &g_array_index(matches, BlMatch, gtk_list_box_row_get_index(row));
  BlWindow *window = BL_WINDOW(gtk_window_get_transient_for(GTK_WINDOW(finder)));
  gtk_window_destroy(GTK_WINDOW(finder));
  if (bl_window_get_session(window) == session)
    go_to(window, session, match);
}

static void choose_selected(BlFinder *finder) {
  finder->goes_on_arrival = bl_job_is_busy(finder->job);
  if (!finder->goes_on_arrival && gtk_list_box_get_selected_row(finder->list))
    choose(finder, gtk_list_box_get_selected_row(finder->list));
}

static GtkWidget *new_row(const BlMatch *match) {
  static const char *const kinds[BL_N_MATCH_KINDS] = {"Page",     "Route", "Process",
                                                      "Function", "Table", "Command"};
  GtkWidget *kind = gtk_label_new(kinds[match->kind]);
  gtk_widget_add_css_class(kind, "dim-label");
  GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12));
  gtk_box_append(box, g_object_new(GTK_TYPE_LABEL, "label", match->title, "xalign", 0.0, "hexpand", TRUE,
                                   "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL));
  gtk_box_append(box, kind);
  return g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "focusable", FALSE, NULL);
}

static gboolean choose_first(gpointer finder) {
  if (BL_FINDER(finder)->job)
    choose_selected(finder);
  return G_SOURCE_REMOVE;
}

static void show_matches(gpointer owner, gpointer matches) {
  BlFinder *finder = owner;
  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(finder->list, 0));)
    gtk_list_box_remove(finder->list, GTK_WIDGET(row));
  g_array_unref(finder->matches);
  finder->matches = matches;
  for (guint i = 0; i < finder->matches->len; i++)
    gtk_list_box_append(finder->list, new_row(&g_array_index(finder->matches, BlMatch, i)));
  gtk_list_box_select_row(finder->list, gtk_list_box_get_row_at_index(finder->list, 0));
  if (finder->goes_on_arrival)
    g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, choose_first, g_object_ref(finder), g_object_unref);
}

static void search(BlFinder *finder) {
  bl_job_start(finder->job, bl_matches_question_new(finder->session, finder->others,
                                                    gtk_editable_get_text(finder->entry)));
}

static gboolean press_key(BlFinder *finder, guint key) {
  GtkListBoxRow *row = gtk_list_box_get_selected_row(finder->list);
  if (!row || (key != GDK_KEY_Up && key != GDK_KEY_Down))
    return FALSE;
  row = gtk_list_box_get_row_at_index(finder->list,
                                      gtk_list_box_row_get_index(row) + (key == GDK_KEY_Up ? -1 : 1));
  graphene_rect_t bounds;
  if (row && gtk_widget_compute_bounds(GTK_WIDGET(row), GTK_WIDGET(finder->list), &bounds)) {
    gtk_list_box_select_row(finder->list, row);
    gtk_adjustment_clamp_page(finder->scrolling, bounds.origin.y, bounds.origin.y + bounds.size.height);
  }
  return TRUE;
}

/* The enabled ones of the menu bar, but for those that go to a page. `heading` is their submenu's. */
static void add_commands(GArray *others, GActionGroup *window, GMenuModel *menu, const char *heading) {
  for (int i = 0; i < g_menu_model_get_n_items(menu); i++) {
    g_autoptr(GMenuModel) section = g_menu_model_get_item_link(menu, i, G_MENU_LINK_SECTION);
    g_autoptr(GMenuModel) submenu = g_menu_model_get_item_link(menu, i, G_MENU_LINK_SUBMENU);
    g_autoptr(GVariant) target =
        g_menu_model_get_item_attribute_value(menu, i, G_MENU_ATTRIBUTE_TARGET, NULL);
    g_autofree char *label = NULL;
    g_autofree char *action = NULL;
    g_menu_model_get_item_attribute(menu, i, G_MENU_ATTRIBUTE_LABEL, "s", &label);
    g_menu_model_get_item_attribute(menu, i, G_MENU_ATTRIBUTE_ACTION, "s", &action);
    g_autoptr(GString) title = g_string_new(label);
    g_string_replace(title, "_", "", 0);
    if (section || submenu)
      add_commands(others, window, section ? section : submenu, section ? heading : title->str);
    else if (action && !g_str_equal(action, "win.page") &&
             (!g_str_has_prefix(action, "win.") ||
              g_action_group_get_action_enabled(window, action + strlen("win."))))
      g_array_append_vals(
          others,
          &(BlMatch){BL_MATCH_COMMAND,
                     target ? g_strjoin(" › ", heading, title->str, NULL) : g_strdup(title->str),
                     .key = g_action_print_detailed_name(action, target)},
          1);
  }
}

void bl_finder_show(BlWindow *window) {
  BlFinder *finder =
      g_object_new(bl_finder_get_type(), "transient-for", window, "modal", TRUE, "destroy-with-parent", TRUE,
                   "title", "Go To", "default-width", 620, "default-height", 420, NULL);
  finder->session = g_object_ref(bl_window_get_session(window));
  finder->job = bl_matches_job_new(finder->session, show_matches, finder);
  for (guint i = 0; bl_tab_at(i); i++)
    g_array_append_vals(finder->others,
                        &(BlMatch){BL_MATCH_PAGE, g_strdup(bl_tab_at(i)->page->title),
                                   .key = g_strdup(bl_tab_at(i)->page->name)},
                        1);
  add_commands(finder->others, G_ACTION_GROUP(window), bl_window_get_menus(window), "");
  search(finder);
  gtk_window_present(GTK_WINDOW(finder));
  gtk_widget_grab_focus(GTK_WIDGET(finder->entry));
}

static void unrealize(GtkWidget *widget) {
  g_clear_pointer(&BL_FINDER(widget)->job, bl_job_free);
  GTK_WIDGET_CLASS(bl_finder_parent_class)->unrealize(widget);
}

static void finalize(GObject *object) {
  g_array_unref(BL_FINDER(object)->others);
  g_array_unref(BL_FINDER(object)->matches);
  g_object_unref(BL_FINDER(object)->session);
  G_OBJECT_CLASS(bl_finder_parent_class)->finalize(object);
}

static void bl_finder_class_init(BlFinderClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  GTK_WIDGET_CLASS(class)->unrealize = unrealize;
  gtk_widget_class_add_binding_action(GTK_WIDGET_CLASS(class), GDK_KEY_Escape, 0, "window.close", NULL);
}

static void bl_finder_init(BlFinder *finder) {
  finder->others = bl_matches_new();
  finder->matches = bl_matches_new();
  finder->entry =
      g_object_new(GTK_TYPE_ENTRY, "placeholder-text", "A process, function, route, table, page or command",
                   "primary-icon-name", "system-search-symbolic", "hexpand", TRUE, "width-chars", 48, NULL);
  finder->list = GTK_LIST_BOX(gtk_list_box_new());
  gtk_list_box_set_placeholder(
      finder->list, g_object_new(GTK_TYPE_LABEL, "label", "Nothing has that name.", "margin-top", 24, NULL));
  GtkScrolledWindow *scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", finder->list,
                                             "hscrollbar-policy", GTK_POLICY_NEVER, NULL);
  finder->scrolling = gtk_scrolled_window_get_vadjustment(scroller);
  g_object_set(finder, "titlebar", g_object_new(ADW_TYPE_HEADER_BAR, "title-widget", finder->entry, NULL),
               "child", scroller, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(finder), "finder");
  bl_look_set_accessible_label(finder->entry, "Name to go to");
  bl_look_add_keys(GTK_WIDGET(finder->entry), G_CALLBACK(press_key), finder);
  g_signal_connect_swapped(finder->entry, "changed", G_CALLBACK(search), finder);
  g_signal_connect_swapped(finder->entry, "activate", G_CALLBACK(choose_selected), finder);
  g_signal_connect_swapped(finder->list, "row-activated", G_CALLBACK(choose), finder);
}
