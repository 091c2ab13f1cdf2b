#include "ui/window/file-actions.h"

#include "core/base/times.h"
#include "core/base/units.h"
#include "core/load/recovery.h"
#include "ui/dialogs/clocks.h"
#include "ui/window/saving.h"
#include "ui/window/welcome.h"

/* Takes a list of GFile. */
static void open_files(BlWindow *window, GSList *files, BlLoadRequest request, bool compares) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  for (const GSList *file = files; file; file = file->next)
    if (g_file_peek_path(file->data))
      g_ptr_array_add(paths, g_file_get_path(file->data));
  request.paths = (const char *const *)paths->pdata;
  if (paths->len == g_slist_length(files) && paths->len > 0)
    (compares ? bl_window_compare_with : bl_window_open)(window, &request);
  else
    bl_window_say(window, "Only files on this machine can be opened.");
  g_slist_free_full(files, g_object_unref);
}

static void open_chosen(GtkFileChooser *chooser, int response, BlWindow *window) {
  g_autoptr(GListModel) chosen = response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_files(chooser) : NULL;
  GSList *files = NULL;
  for (guint i = chosen ? g_list_model_get_n_items(chosen) : 0; i-- > 0;)
    files = g_slist_prepend(files, g_list_model_get_item(chosen, i));
  /* Only the chooser that adds has this choice. */
  const char *interval =
      g_object_get_data(G_OBJECT(chooser), "adds") ? gtk_file_chooser_get_choice(chooser, "interval") : NULL;
  BlLoadRequest request = {0};
  if (interval && bl_window_get_session(window) && bl_parse_duration(interval, &request.interval_ns, NULL))
    request.base = bl_session_get_workspace(bl_window_get_session(window));
  if (files)
    open_files(window, files, request, g_object_get_data(G_OBJECT(chooser), "compares"));
  g_object_unref(chooser);
}

static void choose_inputs(GSimpleAction *action, GVariant *parameter, gpointer window) {
  bool is_folder = g_str_equal(g_action_get_name(G_ACTION(action)), "open-folder");
  bool adds = g_str_equal(g_action_get_name(G_ACTION(action)), "add");
  bool compares = g_str_equal(g_action_get_name(G_ACTION(action)), "compare-with");
  if ((adds || compares) && bl_window_defer(window, action))
    return;
  const char *title = is_folder  ? "Open a Folder of Traces"
                      : compares ? "Compare With"
                                 : "Open Traces or a Workspace";
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
      adds ? "Add Logs to the Recording" : title, window,
      is_folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER : GTK_FILE_CHOOSER_ACTION_OPEN,
      adds ? "_Add" : "_Open", NULL);
  if (adds) {
    const char *intervals[] = {"100 ms", "200 ms", "500 ms", "1 s",  "2 s",
                               "5 s",    "10 s",   "30 s",   "60 s", NULL};
    gtk_file_chooser_add_choice(GTK_FILE_CHOOSER(chooser), "interval", "Rows with no time are every",
                                intervals, intervals);
    gtk_file_chooser_set_choice(GTK_FILE_CHOOSER(chooser), "interval", "1 s");
    g_object_set_data(G_OBJECT(chooser), "adds", chooser);
  }
  g_object_set_data(G_OBJECT(chooser), "compares", compares ? chooser : NULL);
  gtk_file_chooser_set_select_multiple(GTK_FILE_CHOOSER(chooser), !is_folder);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect_object(chooser, "response", G_CALLBACK(open_chosen), window, 0);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

static void open_paths(GSimpleAction *action, GVariant *parameter, gpointer window) {
  g_autofree const char **paths = g_variant_get_bytestring_array(parameter, NULL);
  if (paths[0])
    bl_window_open(window, &(BlLoadRequest){.paths = paths});
}

static void open_sample(GSimpleAction *action, GVariant *name, gpointer window) {
  g_autoptr(GError) error = NULL;
  g_autofree char *path = bl_welcome_unpack_sample(g_variant_get_string(name, NULL), &error);
  if (path)
    bl_window_open(window, &(BlLoadRequest){.paths = (const char *[]){path, NULL}});
  else
    bl_window_complain(window, "Cannot Open the Sample", error->message);
}

static gboolean open_dropped(BlWindow *window, const GValue *value) {
  open_files(window,
             g_slist_copy_deep(g_value_get_boxed(value), (GCopyFunc)(void (*)(void))g_object_ref, NULL),
             (BlLoadRequest){0}, false);
  return TRUE;
}

static void save_as(GSimpleAction *action, GVariant *parameter, gpointer window) {
  if (!bl_window_defer(window, action))
    bl_saving_start(window, (BlExportable){0});
}

static void export_page(GSimpleAction *action, GVariant *parameter, gpointer window) {
  BlPage *page = bl_workbench_get_page(bl_window_get_workbench(window));
  /* A page that has not been shown yet has computed nothing. */
  if (bl_page_has_content(page) && gtk_widget_get_mapped(GTK_WIDGET(page)))
    bl_saving_start(window, BL_PAGE_GET_CLASS(page)->export(page));
  else
    bl_window_say(window, "This page has nothing to export.");
}

static void export_report(GSimpleAction *action, GVariant *parameter, gpointer window) {
  if (!bl_window_defer(window, action))
    bl_saving_start(window, (BlExportable){.is_html = true,
                                           .range = bl_session_get_range(bl_window_get_session(window))});
}

/* Of the chosen processes, or of all if none is chosen. */
static void export_table(GSimpleAction *action, GVariant *name, gpointer window) {
  const BlReport *report = bl_report_named(g_variant_get_string(name, NULL));
  const BlIdSet *selection = bl_session_get_selection(bl_window_get_session(window));
  bool is_narrowed = bl_id_set_count(selection) > 0 && report != bl_report_named("ports");
  if (report)
    bl_saving_start(window, (BlExportable){.report = report,
                                           .actors = is_narrowed ? bl_id_set_dup_array(selection) : NULL});
}

static void convert(GSimpleAction *action, GVariant *name, gpointer window) {
  const BlFormat *format = bl_format_named(g_variant_get_string(name, NULL));
  if (format)
    bl_saving_start(window, (BlExportable){.conversion = format});
}

static void take_source_folder(GtkFileChooser *chooser, int response, BlWindow *window) {
  g_autoptr(GFile) folder = response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;
  if (folder && g_file_peek_path(folder) && bl_window_get_session(window))
    bl_inspector_set_source_folder(bl_workbench_get_inspector(bl_window_get_workbench(window)),
                                   g_file_peek_path(folder));
  g_object_unref(chooser);
}

static void choose_source_folder(GSimpleAction *action, GVariant *parameter, gpointer window) {
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
      "Choose a Source Folder", window, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, "_Choose", NULL);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect_object(chooser, "response", G_CALLBACK(take_source_folder), window, 0);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

static void show_clocks(GSimpleAction *action, GVariant *parameter, gpointer window) {
  if (!bl_window_defer(window, action))
    bl_clocks_show(window);
}

static void recover(GSimpleAction *action, GVariant *target, gpointer window) {
  g_auto(GStrv) spools = bl_recovery_list_spools(g_variant_get_bytestring(target));
  if (spools[0])
    bl_window_open(window, &(BlLoadRequest){.paths = (const char *const *)spools, .recovers = true});
  else
    bl_window_say(window, "Its spools are no longer there.");
}

static const GActionEntry opening_actions[] = {
    {.name = "recover", .activate = recover, .parameter_type = "ay"},
    {.name = "open", .activate = choose_inputs},
    {.name = "open-folder", .activate = choose_inputs},
    {.name = "open-paths", .activate = open_paths, .parameter_type = "aay"},
    {.name = "open-sample", .activate = open_sample, .parameter_type = "s"},
};

static const GActionEntry saving_actions[] = {
    {.name = "add", .activate = choose_inputs},
    {.name = "compare-with", .activate = choose_inputs},
    {.name = "export-report", .activate = export_report},
    {.name = "clocks", .activate = show_clocks},
    {.name = "save-as", .activate = save_as},
    {.name = "export", .activate = export_page},
    {.name = "export-table", .activate = export_table, .parameter_type = "s"},
    {.name = "convert", .activate = convert, .parameter_type = "s"},
    {.name = "choose-source-folder", .activate = choose_source_folder},
};

void bl_file_actions_add(BlWindow *window) {
  g_action_map_add_action_entries(G_ACTION_MAP(window), opening_actions, G_N_ELEMENTS(opening_actions),
                                  window);
  g_action_map_add_action_entries(G_ACTION_MAP(window), saving_actions, G_N_ELEMENTS(saving_actions), window);
  GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  g_signal_connect_swapped(target, "drop", G_CALLBACK(open_dropped), window);
  gtk_widget_add_controller(GTK_WIDGET(window), GTK_EVENT_CONTROLLER(target));
}

void bl_file_actions_update(BlWindow *window) {
  for (size_t i = 0; i < G_N_ELEMENTS(saving_actions); i++)
    g_simple_action_set_enabled(bl_window_get_action(window, saving_actions[i].name),
                                bl_window_get_session(window) != NULL);
}
