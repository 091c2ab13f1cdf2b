#include "ui/window/saving.h"

#include "core/base/error.h"
#include "core/export/differences.h"
#include "core/export/output.h"
#include "core/export/picture.h"
#include "core/export/query.h"
#include "core/features/diagnosis/reports/html.h"
#include "ui/widgets/look.h"
#include "ui/window/welcome.h"

#include <string.h>

typedef struct {
  const char *title;
  const char *extensions[BL_N_PICTURE_FORMATS + 1]; /* for a picture, by BlPictureFormat */
} Kind;

static const Kind picture_kind = {"Export Picture", {"png", "svg", "pdf"}};
static const Kind diagram_kind = {"Export Picture", {"png", "svg", "pdf", "dot"}};
static const Kind table_kind = {"Export Table", {"csv", "json"}};

static const Kind html_kind = {"Export Report", {"html"}};
static const Kind workspace_kind = {"Save Workspace", {"beamline"}};

typedef struct {
  GWeakRef window;
  BlWorkspace *workspace;
  BlProfileQuery query;
  const BlTheme *theme;
  BlExportable what;
  Kind kind;
  size_t format;
  char *path;
} Saving;

static void free_saving(Saving *saving) {
  g_weak_ref_clear(&saving->window);
  bl_workspace_unref(saving->workspace);
  g_clear_pointer(&saving->what.request, bl_view_request_free);
  g_clear_pointer(&saving->what.actors, g_array_unref);
  g_clear_pointer(&saving->what.path, bl_path_unref);
  g_clear_pointer(&saving->what.comparison, bl_comparison_unref);
  g_free(saving->what.sql);
  bl_profile_query_clear(&saving->query);
  g_free(saving->path);
  g_free(saving);
}

static bool write_report(const Saving *saving, BlReader *reader, BlTableFormat format, GError **error) {
  const BlReport *report = saving->what.report;
  BlSpan range = saving->query.range;
  g_autoptr(BlActorList) actor_list = report->needs_actor_list ? bl_actor_list_load(reader) : NULL;
  g_autoptr(BlFindings) findings =
      report->input == BL_REPORT_ON_FINDINGS ? bl_findings_find(reader, actor_list, range) : NULL;
  g_autoptr(BlPath) path = report->input == BL_REPORT_ON_PATH && !saving->what.path
                               ? bl_path_find(reader, actor_list, (BlPathQuery){.range = range})
                               : NULL;
  g_autoptr(GArray) bookmarks =
      report->input == BL_REPORT_ON_BOOKMARKS ? bl_bookmarks_read(saving->workspace, error) : NULL;
  BlReportQuery query = {range,
                         actor_list,
                         saving->what.actors,
                         saving->query.options,
                         findings,
                         path ? path : saving->what.path,
                         .bookmarks = bookmarks};
  return (bookmarks || report->input != BL_REPORT_ON_BOOKMARKS) &&
         bl_report_write(report, reader, &query, format, saving->path, error);
}

static bool write_export(const Saving *saving, GError **error) {
  BlTableFormat format = saving->format == 0 ? BL_TABLE_CSV : BL_TABLE_JSON;
  if (saving->what.is_html)
    return bl_html_write(
        saving->workspace,
        bl_range_for_figures(bl_workspace_get_recording(saving->workspace), saving->what.range), saving->path,
        error);
  if (saving->what.comparison)
    return bl_differences_write(saving->what.comparison, format, saving->path, error);
  g_autoptr(BlReader) reader = bl_workspace_borrow(saving->workspace, NULL);
  if (saving->what.sql)
    return bl_query_write(reader, saving->what.sql, format, saving->path, error);
  if (saving->what.conversion)
    return bl_convert(saving->what.conversion, reader, (BlConversion){.query = saving->query}, saving->path,
                      error);
  if (saving->what.view) {
    BlViewRequest request = *saving->what.request;
    request.viewport.height += BL_PICTURE_FRAME_HEIGHT;
    BlPicture picture = {saving->what.view, &request, saving->theme, (BlPictureFormat)saving->format, true};
    return bl_picture_write(reader, &picture, saving->path, error);
  }
  return write_report(saving, reader, format, error);
}

static bool is_workspace(const Kind *kind) {
  return kind->title == workspace_kind.title;
}

static void write_file(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Saving *saving = data;
  GError *error = NULL;
  if (is_workspace(&saving->kind) ? bl_workspace_save_as(saving->workspace, saving->path, NULL, &error)
                                  : write_export(saving, &error))
    g_task_return_boolean(task, TRUE);
  else
    g_task_return_error(task, error);
}

static void finish(GObject *source, GAsyncResult *task, gpointer data) {
  Saving *saving = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(BlWindow) window = g_weak_ref_get(&saving->window);
  g_autofree char *name = g_filename_display_basename(saving->path ? saving->path : "");
  g_autofree char *text = g_strdup_printf("Saved %s", name);
  if (g_task_propagate_boolean(G_TASK(task), &error) && is_workspace(&saving->kind))
    bl_welcome_remember(saving->path);
  if (window && error)
    bl_window_complain(window, "Cannot Save the File", error->message);
  else if (window)
    bl_window_say(window, text);
  else if (error)
    g_printerr("beamline: %s\n", error->message);
  free_saving(saving);
  g_application_release(g_application_get_default());
}

/* The name's extension decides the format. A name without one gets the chosen filter's. */
static bool choose_path(Saving *saving, GtkFileChooser *chooser, GError **error) {
  g_autoptr(GFile) file = gtk_file_chooser_get_file(chooser);
  if (!file || !g_file_peek_path(file))
    return bl_fail(error, BL_ERROR_OUTPUT, "Only files on this machine can be written.");
  saving->path = g_file_get_path(file);
  for (saving->format = 0; saving->kind.extensions[saving->format]; saving->format++)
    if (bl_path_has_extension(saving->path, saving->kind.extensions[saving->format]))
      return true;
  GtkFileFilter *filter = gtk_file_chooser_get_filter(chooser);
  saving->format = filter ? GPOINTER_TO_SIZE(g_object_get_data(G_OBJECT(filter), "format")) : 0;
  g_autofree char *bare = saving->path;
  saving->path = g_strjoin(".", bare, saving->kind.extensions[saving->format], NULL);
  /* The chooser has asked about replacing the bare name only. */
  return !g_file_test(saving->path, G_FILE_TEST_EXISTS) ||
         bl_fail_to_write(error, saving->path, "it exists; choose it by its full name to replace it");
}

static void respond(GtkFileChooser *chooser, int response, Saving *saving) {
  g_autoptr(GTask) task = NULL;
  GError *error = NULL;
  if (response == GTK_RESPONSE_ACCEPT) {
    g_application_hold(g_application_get_default());
    task = g_task_new(NULL, NULL, finish, saving);
    g_task_set_task_data(task, saving, NULL);
  }
  if (!task)
    free_saving(saving);
  else if (choose_path(saving, chooser, &error))
    g_task_run_in_thread(task, write_file);
  else
    g_task_return_error(task, error);
  g_object_unref(chooser);
}

static void add_filters(GtkFileChooser *chooser, const Kind *kind) {
  for (size_t format = 0; kind->extensions[format]; format++) {
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();
    g_autofree char *name = g_ascii_strup(kind->extensions[format], -1);
    gtk_file_filter_set_name(filter, is_workspace(kind) ? "Beamline workspace" : name);
    gtk_file_filter_add_suffix(filter, kind->extensions[format]);
    g_object_set_data(G_OBJECT(filter), "format", GSIZE_TO_POINTER(format));
    gtk_file_chooser_add_filter(chooser, filter);
  }
}

/* Choosing another filter changes the name's extension to match. */
static void follow_filter(GtkFileChooser *chooser, GParamSpec *property, const Saving *saving) {
  GtkFileFilter *filter = gtk_file_chooser_get_filter(chooser);
  g_autofree char *name = gtk_file_chooser_get_current_name(chooser);
  char *dot = name ? strrchr(name, '.') : NULL;
  if (!filter || !dot)
    return;
  *dot = '\0';
  g_autofree char *renamed = g_strjoin(
      ".", name, saving->kind.extensions[GPOINTER_TO_SIZE(g_object_get_data(G_OBJECT(filter), "format"))],
      NULL);
  gtk_file_chooser_set_current_name(chooser, renamed);
}

static char *suggest_name(const Saving *saving) {
  const char *title = bl_workspace_get_recording(saving->workspace)->title;
  const char *subject = saving->what.report ? saving->what.report->name : NULL;
  if (saving->what.view)
    subject = saving->what.view->name;
  if (saving->what.sql || saving->what.comparison)
    subject = saving->what.sql ? "query" : "changes";
  if (saving->what.conversion && g_str_equal(saving->what.conversion->extension, "json"))
    subject = saving->what.conversion->name;
  return g_strdup_printf("%.*s%s%s.%s", (int)strcspn(title, "./"), title, subject ? "-" : "",
                         subject ? subject : "", saving->kind.extensions[0]);
}

void bl_saving_start(BlWindow *window, BlExportable what) {
  BlSession *session = bl_window_get_session(window);
  BlProfileQuery query = bl_session_get_query(session);
  Saving *saving = g_new(Saving, 1);
  *saving = (Saving){.workspace = bl_workspace_ref(bl_session_get_workspace(session)),
                     .query = bl_profile_query_copy(&query),
                     .theme = bl_look_theme(),
                     .what = what,
                     .kind = what.report || what.sql || what.comparison ? table_kind : workspace_kind};
  if (what.is_html)
    saving->kind = html_kind;
  if (what.view)
    saving->kind = what.view->is_diagram ? diagram_kind : picture_kind;
  if (what.conversion)
    saving->kind = (Kind){"Convert", {what.conversion->extension}};
  g_weak_ref_init(&saving->window, window);
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new(saving->kind.title, GTK_WINDOW(window),
                                                              GTK_FILE_CHOOSER_ACTION_SAVE, "_Save", NULL);
  g_autofree char *name = suggest_name(saving);
  add_filters(GTK_FILE_CHOOSER(chooser), &saving->kind);
  gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), name);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect(chooser, "notify::filter", G_CALLBACK(follow_filter), saving);
  g_signal_connect(chooser, "response", G_CALLBACK(respond), saving);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}
