/* What the window shows while files are opened, and when they have been. */
#include "ui/window/window-private.h"

#include "core/base/input.h"
#include "core/features/diagnosis/views/views.h"
#include "core/load/file-list.h"
#include "core/load/recovery.h"
#include "ui/pages/changes-page.h"
#include "ui/window/welcome.h"

static const char *choose_page_for_logs(BlContents contents) {
  if (contents & (BL_HAS_TRAFFIC | BL_HAS_GROUPS))
    return "nodes";
  return contents & (BL_HAS_LOGGED_MIGRATIONS | BL_HAS_LOGGED_EXCHANGES) ? "schedulers" : "counters";
}

static const char *choose_first_page(const BlWindow *window, const BlRecording *recording) {
  if (window->first_page)
    return window->first_page;
  if (recording->nodes->len > 0 && bl_recording_node(recording, 0)->facts.recorder &&
      !(recording->contents & BL_HAS_CALL_COUNTERS) && !bl_overview_view.explain_lack(recording))
    return "overview";
  if (recording->contents & BL_HAS_LOCKS)
    return "locks";
  if (recording->nodes->len == 0)
    return choose_page_for_logs(recording->contents);
  if (bl_recording_is_foreign(recording) ||
      (recording->profiles->len > 0 && recording->contents & BL_HAS_SAMPLES &&
       !(recording->contents & BL_HAS_RUNS)))
    return bl_recording_profile(recording, 0) && bl_recording_profile(recording, 0)->shape == BL_SHAPE_GRAPH
               ? "functions"
               : "flame";
  if (recording->processes == 0 && recording->charts > 0)
    return "sequence";
  return bl_recording_is_timed(recording) ? "overview" : "table";
}

static bool shows_import(BlWindow *window) {
  return window->session && bl_session_get_state(window->session) == BL_WORKSPACE_IMPORTING;
}

void bl_window_stop_opening(BlWindow *window) {
  g_clear_pointer(&window->opening, bl_opening_cancel);
  if (shows_import(window))
    bl_window_show_workspace(window, NULL, NULL);
  gtk_widget_set_visible(window->import_bar, FALSE);
  gtk_stack_set_visible_child(window->stack, window->main_page);
}

static void show_progress(gpointer owner, BlProgress *progress) {
  BlWindow *window = owner;
  GtkProgressBar *bar = shows_import(window) ? window->import_progress : window->progress_bar;
  g_autofree char *text = bl_progress_describe(progress);
  double fraction = bl_progress_fraction(progress);
  gtk_progress_bar_set_text(bar, text);
  if (fraction < 0)
    gtk_progress_bar_pulse(bar);
  else
    gtk_progress_bar_set_fraction(bar, fraction);
  if (!shows_import(window) &&
      gtk_stack_get_visible_child(window->stack) != GTK_WIDGET(window->progress_page)) {
    gtk_stack_set_visible_child(window->stack, GTK_WIDGET(window->progress_page));
    gtk_widget_grab_focus(gtk_widget_get_next_sibling(GTK_WIDGET(window->progress_bar)));
  }
}

static BlChoice dup_choice(gpointer window) {
  return shows_import(window) ? bl_session_dup_choice(BL_WINDOW(window)->session) : (BlChoice){0};
}

/* Only the Overview and the timeline are worth showing early. A page that would be made anew waits for the
 * whole. */
static void show_snapshot(gpointer owner, const BlSnapshot *snapshot) {
  BlWindow *window = owner;
  bool is_whole = snapshot->state == BL_WORKSPACE_WHOLE;
  const char *page = choose_first_page(window, bl_workspace_get_recording(snapshot->workspace));
  if (shows_import(window)
          ? !is_whole && !bl_workbench_can_follow(window->workbench)
          : is_whole || !g_strv_contains((const char *[]){"overview", "timeline", NULL}, page))
    return;
  if (!shows_import(window))
    bl_window_show_workspace(window, NULL, NULL);
  gtk_widget_set_visible(window->import_bar, !is_whole);
  gtk_stack_set_visible_child(window->stack, window->main_page);
  bl_window_show_snapshot(window, snapshot);
}

static void finish_opening(gpointer owner, const BlLoadRequest *request, BlWorkspace *workspace,
                           const GError *error) {
  BlWindow *window = owner;
  window->opening = NULL;
  bl_window_stop_opening(window);
  if (!workspace) {
    bl_window_complain(window, request->base ? "Cannot Change the Recording" : "Cannot Open the Recording",
                       error->message);
    return;
  }
  const char *const *paths = request->paths;
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  if (request->base && window->session) {
    if (window->live)
      bl_window_say(window, "The watch has ended, and this is its history with your change.");
    bl_window_show_workspace(
        window, workspace,
        paths[0] ? choose_page_for_logs(
                       bl_recording_source(recording, bl_recording_count_sources(recording) - 1)->contents)
                 : bl_session_get_page(window->session));
    return;
  }
  if (request->recovers)
    bl_welcome_remember(bl_workspace_get_home(workspace));
  else if (!request->base && !paths[1] && !g_str_equal(paths[0], BL_STANDARD_STREAM) &&
           !g_str_has_prefix(paths[0], g_get_user_cache_dir()))
    bl_welcome_remember(paths[0]);
  if (!window->session || bl_session_get_workspace(window->session) != workspace)
    bl_window_show_workspace(window, workspace, choose_first_page(window, recording));
}

static void finish_opening_other(gpointer owner, const BlLoadRequest *request, BlWorkspace *workspace,
                                 const GError *error) {
  BlWindow *window = owner;
  window->opening = NULL;
  bl_window_stop_opening(window);
  if (!workspace) {
    bl_window_complain(window, "Cannot Open the Recording", error->message);
  } else if (window->session) {
    bl_session_set_page(window->session, "changes");
    bl_changes_page_compare_with(bl_workbench_get_page(window->workbench), workspace);
  }
}

static void start_opening(BlWindow *window, const BlLoadRequest *request, const BlOpeningListener *listener) {
  g_autofree char *name =
      request->paths[0] ? bl_file_list_dup_title(request->paths) : g_strdup("Clock offsets");
  g_autofree char *markup = g_markup_escape_text(name, -1);
  adw_status_page_set_description(window->progress_page, markup);
  bl_window_stop_opening(window);
  window->opening = bl_opening_start(request, listener, window);
}

/* Gives whether the path is that of a recording under way. */
static bool follow(BlWindow *window, const char *path) {
  g_auto(GStrv) spools = bl_recovery_list_growing(path);
  BlWatchSwitches *switches =
      spools ? bl_watch_switches_new(&(BlRecordOptions){.followed = (char *)path}, NULL, NULL) : NULL;
  g_autofree char *folder = g_path_get_dirname(path);
  if (switches)
    bl_window_watch(window, switches, folder);
  return switches != NULL;
}

void bl_window_open(BlWindow *window, const BlLoadRequest *request) {
  if (!request->base && request->paths[0] && !request->paths[1] && follow(window, request->paths[0]))
    return;
  static const BlOpeningListener listener = {show_progress, finish_opening, dup_choice, show_snapshot};
  start_opening(window, request, &listener);
}

void bl_window_compare_with(BlWindow *window, const BlLoadRequest *request) {
  static const BlOpeningListener listener = {.progress = show_progress, .done = finish_opening_other};
  start_opening(window, request, &listener);
}
