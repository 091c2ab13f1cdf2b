#include "ui/window/window-private.h"

#include "ui/dialogs/record-dialog.h"
#include "ui/live/live-actions.h"
#include "ui/live/live-bar.h"
#include "ui/pages/sections.h"
#include "ui/window/file-actions.h"
#include "ui/window/locate.h"
#include "ui/window/view-actions.h"
#include "ui/window/welcome.h"
#include "ui/window/window-size.h"

enum { SPINNER_DELAY_MS = 400 };

G_DEFINE_FINAL_TYPE(BlWindow, bl_window, GTK_TYPE_APPLICATION_WINDOW)

BlSession *bl_window_get_session(BlWindow *window) {
  return window->session;
}

BlWorkbench *bl_window_get_workbench(BlWindow *window) {
  return window->workbench;
}

GSimpleAction *bl_window_get_action(BlWindow *window, const char *name) {
  return G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(window), name));
}

void bl_window_say(BlWindow *window, const char *text) {
  g_autofree char *markup = g_markup_escape_text(text, -1);
  if (window->toast)
    adw_toast_dismiss(window->toast);
  AdwToast *toast = adw_toast_new(markup);
  g_set_weak_pointer(&window->toast, toast);
  adw_toast_overlay_add_toast(window->toasts, toast);
}

void bl_window_complain(BlWindow *window, const char *heading, const char *text) {
  GtkWidget *dialog = adw_message_dialog_new(GTK_WINDOW(window), heading, text);
  adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", "_Close");
  adw_message_dialog_set_default_response(ADW_MESSAGE_DIALOG(dialog), "close");
  gtk_window_set_title(GTK_WINDOW(dialog), heading);
  gtk_window_present(GTK_WINDOW(dialog));
}

static void show_title(BlWindow *window, const BlRecording *recording) {
  g_autofree char *subtitle = recording ? bl_recording_describe(recording) : g_strdup("");
  g_autofree char *title =
      recording ? g_strconcat(recording->title, " – Beamline", NULL) : g_strdup("Beamline");
  adw_window_title_set_title(window->heading, recording ? recording->title : title);
  adw_window_title_set_subtitle(window->heading, subtitle);
  gtk_window_set_title(GTK_WINDOW(window), title);
}

static gboolean start_spinner(gpointer window) {
  BL_WINDOW(window)->spinner_source = 0;
  gtk_spinner_start(BL_WINDOW(window)->spinner);
  return G_SOURCE_REMOVE;
}

static void show_busy(BlWindow *window) {
  bool is_busy = window->session && bl_session_count_jobs(window->session, 0) > 0;
  g_clear_handle_id(&window->spinner_source, g_source_remove);
  if (is_busy)
    window->spinner_source = g_timeout_add(SPINNER_DELAY_MS, start_spinner, window);
  else
    gtk_spinner_stop(window->spinner);
  g_simple_action_set_state(bl_window_get_action(window, "busy"), g_variant_new_boolean(is_busy));
}

static void leave_session(BlWindow *window) {
  if (window->session)
    g_signal_handlers_disconnect_by_data(window->session, window);
  g_clear_object(&window->session);
}

/* Takes the session. NULL goes back to the welcome page. */
static void show_session(BlWindow *window, BlSession *session) {
  leave_session(window);
  window->workbench = NULL;
  gtk_editable_set_text(GTK_EDITABLE(window->search), "");
  if (session) {
    window->session = session;
    window->workbench = bl_workbench_new(window->session);
    if (window->topology)
      bl_workbench_aim(window->workbench, "schedulers", g_variant_new_string(window->topology));
    g_signal_connect_object(window->session, "busy", G_CALLBACK(show_busy), window, G_CONNECT_SWAPPED);
    g_signal_connect_object(window->session, "failed", G_CALLBACK(bl_window_say), window, G_CONNECT_SWAPPED);
    g_signal_connect_object(window->session, "changed", G_CALLBACK(bl_view_actions_update), window,
                            G_CONNECT_SWAPPED);
  }
  adw_bin_set_child(window->content, session ? GTK_WIDGET(window->workbench) : bl_welcome_new());
  gtk_widget_set_visible(window->session_buttons, session != NULL);
  show_title(window, session ? bl_session_get_recording(session) : NULL);
  show_busy(window);
  bl_file_actions_update(window);
  bl_view_actions_update(window);
  bl_live_actions_update(window);
  if (session)
    bl_page_focus_body(bl_workbench_get_page(window->workbench));
}

void bl_window_show_workspace(BlWindow *window, BlWorkspace *workspace, const char *page) {
  g_clear_pointer(&window->live, bl_live_end);
  window->deferred = NULL;
  adw_bin_set_child(window->live_bar, NULL);
  show_session(window, workspace ? bl_session_new(workspace, BL_WORKSPACE_WHOLE, page) : NULL);
}

static void pause_for_page(BlWindow *window, BlChange change) {
  if (change & BL_CHANGE_PAGE && window->live && !bl_workbench_can_follow(window->workbench))
    bl_live_pause(window->live, true);
}

void bl_window_show_snapshot(BlWindow *window, const BlSnapshot *snapshot) {
  if (window->session) {
    bl_session_advance(window->session, snapshot);
  } else {
    BlSession *session = bl_session_new(snapshot->workspace, snapshot->state,
                                        window->first_page ? window->first_page : "overview");
    bl_session_advance(session, snapshot);
    show_session(window, session);
    if (window->live)
      bl_live_set_session(window->live, session);
    g_signal_connect_object(session, "changed", G_CALLBACK(pause_for_page), window, G_CONNECT_SWAPPED);
  }
  show_title(window, bl_session_get_recording(window->session));
  bl_live_actions_update(window);
  if (window->deferred && snapshot->state == BL_WORKSPACE_WHOLE)
    g_action_activate(G_ACTION(g_steal_pointer(&window->deferred)), NULL);
}

BlLive *bl_window_get_live(BlWindow *window) {
  return window->live;
}

bool bl_window_defer(BlWindow *window, GSimpleAction *action) {
  if (!window->session || bl_session_get_state(window->session) == BL_WORKSPACE_WHOLE)
    return false;
  window->deferred = action;
  if (window->live)
    bl_live_pause(window->live, true);
  else
    bl_window_say(window, "That will follow when the import has ended.");
  return true;
}

void bl_window_watch(BlWindow *window, BlWatchSwitches *switches, const char *folder) {
  bl_window_stop_opening(window);
  bl_window_show_workspace(window, NULL, NULL);
  window->live = bl_live_new(switches, folder, GTK_WINDOW(window));
  g_signal_connect_object(window->live, "snapshot", G_CALLBACK(bl_window_show_snapshot), window,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(window->live, "said", G_CALLBACK(bl_window_say), window, G_CONNECT_SWAPPED);
  g_signal_connect_object(window->live, "changed", G_CALLBACK(bl_live_actions_update), window,
                          G_CONNECT_SWAPPED);
  bl_live_actions_update(window);
  adw_bin_set_child(window->live_bar, bl_live_bar_new(window->live));
  adw_bin_set_child(window->content,
                    g_object_new(ADW_TYPE_STATUS_PAGE, "title", "Waiting for a Node", "description",
                                 "Beamline keeps trying, and shows each node as soon as it answers.", NULL));
}

static void cancel(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_window_stop_opening(window);
}

/* With a recording open this closes the recording, and otherwise the window. */
static void close_recording(GSimpleAction *action, GVariant *parameter, gpointer data) {
  BlWindow *window = data;
  if (window->opening)
    bl_window_stop_opening(window);
  else if (window->session || window->live)
    bl_window_show_workspace(window, NULL, NULL);
  else
    gtk_window_close(GTK_WINDOW(window));
}

static void record(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bl_record_dialog_show(window, g_str_equal(g_action_get_name(G_ACTION(action)), "watch"),
                        parameter ? g_variant_get_string(parameter, NULL) : NULL);
}

static void open_page(GSimpleAction *action, GVariant *parameter, gpointer data) {
  BlWindow *window = data;
  const char *name = NULL;
  g_autoptr(GVariant) target = NULL;
  g_variant_get(parameter, "(&sv)", &name, &target);
  if (!window->session || !bl_tab_named(name))
    return;
  name = bl_tab_named(name)->page->name;
  bl_session_set_page(window->session, name);
  bl_workbench_aim(window->workbench, name, target);
}

static void find(GSimpleAction *action, GVariant *parameter, gpointer window) {
  gtk_widget_grab_focus(GTK_WIDGET(BL_WINDOW(window)->search));
}

static void follow_search(BlWindow *window) {
  if (window->session)
    bl_session_set_search(window->session, gtk_editable_get_text(GTK_EDITABLE(window->search)));
}

static void leave_search(BlWindow *window) {
  if (window->workbench)
    bl_page_focus_body(bl_workbench_get_page(window->workbench));
}

void bl_window_search_for(BlWindow *window, const char *text) {
  gtk_editable_set_text(GTK_EDITABLE(window->search), text);
}

static void clear_search(BlWindow *window) {
  bl_window_search_for(window, "");
  leave_search(window);
}

static void fill_menus(BlWindow *window) {
  for (int section = 0; section < BL_N_SECTIONS; section++) {
    g_autoptr(GMenu) pages = g_menu_new();
    for (const BlTab *tab = bl_sections[section].tabs; tab->page; tab++) {
      g_autofree char *action = g_strconcat("win.page::", tab->page->name, NULL);
      g_menu_append(pages, tab->page->title, action);
    }
    g_menu_append_submenu(window->page_menu, bl_sections[section].title, G_MENU_MODEL(pages));
  }
  for (const BlReport *const *report = bl_all_reports(); *report; report++) {
    g_autofree char *action = g_strconcat("win.export-table::", (*report)->name, NULL);
    g_autofree char *label =
        g_strdup_printf("%c%s…", g_ascii_toupper((*report)->name[0]), (*report)->name + 1);
    g_menu_append(window->table_menu, g_strdelimit(label, "-", ' '), action);
  }
  for (const BlFormat *const *format = bl_formats; *format; format++) {
    g_autofree char *action = g_strconcat("win.convert::", (*format)->name, NULL);
    g_autofree char *label = g_strconcat((*format)->name, "…", NULL);
    g_menu_append(window->format_menu, label, action);
  }
}

GMenuModel *bl_window_get_menus(BlWindow *window) {
  return window->menus;
}

BlWindow *bl_window_new(GtkApplication *application, BlWindowOptions options) {
  static const GActionEntry actions[] = {
      {.name = "busy", .state = "false"}, /* only to be read */
      {.name = "cancel", .activate = cancel},
      {.name = "close", .activate = close_recording},
      {.name = "find", .activate = find},
      {.name = "record", .activate = record},
      {.name = "record-with", .activate = record, .parameter_type = "s"},
      {.name = "watch", .activate = record},
      {.name = "open-page", .activate = open_page, .parameter_type = "(sv)"},
  };
  BlWindow *window = g_object_new(BL_TYPE_WINDOW, "application", application, NULL);
  g_action_map_add_action_entries(G_ACTION_MAP(window), actions, G_N_ELEMENTS(actions), window);
  bl_file_actions_add(window);
  bl_view_actions_add(window);
  bl_live_actions_add(window);
  bl_locate_action_add(window);
  fill_menus(window);
  bl_window_size_remember(GTK_WINDOW(window));
  window->topology = g_intern_string(options.topology);
  window->first_page = options.page ? bl_tab_named(options.page)->page->name : NULL;
  bl_window_show_workspace(window, NULL, NULL);
  return window;
}

static void dispose(GObject *object) {
  BlWindow *window = BL_WINDOW(object);
  g_clear_pointer(&window->opening, bl_opening_cancel);
  g_clear_pointer(&window->live, bl_live_end);
  g_clear_weak_pointer(&window->toast);
  g_clear_handle_id(&window->spinner_source, g_source_remove);
  leave_session(window);
  window->workbench = NULL;
  G_OBJECT_CLASS(bl_window_parent_class)->dispose(object);
}

static void bl_window_class_init(BlWindowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  gtk_widget_class_set_template_from_resource(widget_class, "/org/beamline/Beamline/ui/window.ui");
  gtk_widget_class_bind_template_child(widget_class, BlWindow, heading);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, search);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, session_buttons);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, spinner);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, toasts);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, stack);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, main_page);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, live_bar);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, content);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, progress_page);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, progress_bar);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, import_bar);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, import_progress);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, page_menu);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, menus);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, table_menu);
  gtk_widget_class_bind_template_child(widget_class, BlWindow, format_menu);
  gtk_widget_class_bind_template_callback(widget_class, follow_search);
  gtk_widget_class_bind_template_callback(widget_class, leave_search);
  gtk_widget_class_bind_template_callback(widget_class, clear_search);
}

static void bl_window_init(BlWindow *window) {
  gtk_widget_init_template(GTK_WIDGET(window));
}
