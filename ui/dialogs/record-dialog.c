#include "ui/dialogs/record-dialog.h"

#include "core/record/session/recorder.h"
#include "ui/dialogs/record-form.h"

enum { REPORT_EVERY_MS = 200 };

#define BL_TYPE_RECORD_DIALOG (bl_record_dialog_get_type())
G_DECLARE_FINAL_TYPE(BlRecordDialog, bl_record_dialog, BL, RECORD_DIALOG, GtkWindow)

struct _BlRecordDialog {
  GtkWindow parent;
  GtkStack *stack;
  BlRecordForm *form;
  GtkLabel *complaint;
  GtkWidget *form_page;
  GtkWidget *start_button;
  GtkWidget *stop_button;
  AdwStatusPage *status_page;
  GtkProgressBar *bar;
  BlWindow *window; /* weak */
  bool is_for_watch;
  /* While it records. */
  BlRecorder *recorder;
  BlProgress *progress;
  char *output;
  guint timer;
};

G_DEFINE_FINAL_TYPE(BlRecordDialog, bl_record_dialog, GTK_TYPE_WINDOW)

static void show_form(BlRecordDialog *dialog, const GError *error) {
  gtk_label_set_text(dialog->complaint, error->message);
  gtk_widget_set_visible(GTK_WIDGET(dialog->complaint), TRUE);
  gtk_widget_set_visible(dialog->start_button, TRUE);
  gtk_stack_set_visible_child(dialog->stack, dialog->form_page);
  gtk_window_set_title(GTK_WINDOW(dialog), dialog->is_for_watch ? "Watch" : "Record");
}

static gboolean report(gpointer data) {
  BlRecordDialog *dialog = data;
  BlRecorderStatus status = bl_recorder_get_status(dialog->recorder);
  bool is_over = status.phase == BL_RECORDER_OVER;
  g_autofree char *text =
      is_over ? bl_progress_describe(dialog->progress) : bl_recorder_status_describe(&status);
  double fraction = is_over ? bl_progress_fraction(dialog->progress)
                            : (double)status.elapsed_ns / (double)status.duration_ns;
  adw_status_page_set_title(dialog->status_page, is_over ? "Saving" : "Recording");
  gtk_widget_set_sensitive(dialog->stop_button, status.phase < BL_RECORDER_STOPPING);
  gtk_progress_bar_set_text(dialog->bar, text);
  if (fraction >= 0 && (is_over || status.phase == BL_RECORDER_RECORDING))
    gtk_progress_bar_set_fraction(dialog->bar, MIN(fraction, 1));
  else
    gtk_progress_bar_pulse(dialog->bar);
  return G_SOURCE_CONTINUE;
}

static void save(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  BlRecordDialog *dialog = source;
  GError *error = NULL;
  g_autoptr(BlWorkspace) workspace = bl_recorder_save(dialog->recorder, dialog->progress, NULL, &error);
  if (workspace)
    g_task_return_boolean(task, TRUE);
  else
    g_task_return_error(task, error);
}

static void reap(GPid pid, int status, gpointer data) {
}

/* A command that was started here has no terminal in which to end it. */
static void end_command(const BlRecorder *recorder) {
  GPid command = bl_recorder_get_command(recorder);
  if (command && kill(command, SIGTERM) == 0)
    g_child_watch_add(command, reap, NULL);
}

static void finish(GObject *source, GAsyncResult *task, gpointer data) {
  BlRecordDialog *dialog = BL_RECORD_DIALOG(source);
  g_autoptr(GError) error = NULL;
  g_autofree char *output = g_steal_pointer(&dialog->output);
  bool is_open = dialog->timer != 0;
  g_clear_handle_id(&dialog->timer, g_source_remove);
  end_command(dialog->recorder);
  g_clear_pointer(&dialog->recorder, bl_recorder_free);
  g_clear_pointer(&dialog->progress, bl_progress_unref);
  bool has_window = dialog->window && gtk_widget_get_visible(GTK_WIDGET(dialog->window));
  if (g_task_propagate_boolean(G_TASK(task), &error) && has_window)
    bl_window_open(dialog->window, &(BlLoadRequest){.paths = (const char *[]){output, NULL}});
  if (error && is_open)
    show_form(dialog, error);
  else if (error && has_window)
    bl_window_complain(dialog->window, "Cannot Record", error->message);
  else if (error)
    g_printerr("beamline: %s\n", error->message);
  else if (is_open)
    gtk_window_destroy(GTK_WINDOW(dialog));
  g_application_release(g_application_get_default());
}

static void watch(BlRecordDialog *dialog, const BlRecordOptions *options, const char *folder) {
  g_autoptr(GError) error = NULL;
  BlWatchSwitches *switches = dialog->window ? bl_watch_switches_new(options, folder, &error) : NULL;
  if (switches)
    bl_window_watch(dialog->window, switches, folder);
  if (error)
    show_form(dialog, error);
  else
    gtk_window_destroy(GTK_WINDOW(dialog));
}

static void start(BlRecordDialog *dialog) {
  if (dialog->recorder)
    return;
  g_autoptr(GError) error = NULL;
  g_autofree char *output = NULL;
  g_auto(BlRecordOptions) options = {0};
  bool is_read = bl_record_form_read(dialog->form, &options, &output, &error);
  if (is_read && dialog->is_for_watch) {
    watch(dialog, &options, output);
    return;
  }
  BlRecordPlan *plan = is_read ? bl_record_plan_new(&options, &error) : NULL;
  if (!plan || !(dialog->recorder = bl_recorder_start(plan, output, &error))) {
    show_form(dialog, error);
    return;
  }
  g_autofree char *markup = g_markup_escape_text(output, -1);
  adw_status_page_set_description(dialog->status_page, markup);
  dialog->output = g_steal_pointer(&output);
  dialog->progress = bl_progress_new();
  dialog->timer = g_timeout_add(REPORT_EVERY_MS, report, dialog);
  report(dialog);
  gtk_stack_set_visible_child(dialog->stack, GTK_WIDGET(dialog->status_page));
  gtk_widget_set_visible(dialog->start_button, FALSE);
  gtk_widget_grab_focus(dialog->stop_button);
  gtk_window_set_title(GTK_WINDOW(dialog), "Recording");
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(dialog, NULL, finish, NULL);
  g_task_run_in_thread(task, save);
}

static void stop(BlRecordDialog *dialog) {
  if (dialog->recorder)
    bl_recorder_stop(dialog->recorder);
}

/* The work under way keeps the object alive after its window has gone. */
static void unrealize(GtkWidget *widget) {
  BlRecordDialog *dialog = BL_RECORD_DIALOG(widget);
  g_clear_handle_id(&dialog->timer, g_source_remove);
  stop(dialog);
  GTK_WIDGET_CLASS(bl_record_dialog_parent_class)->unrealize(widget);
}

static void finalize(GObject *object) {
  g_clear_weak_pointer(&BL_RECORD_DIALOG(object)->window);
  G_OBJECT_CLASS(bl_record_dialog_parent_class)->finalize(object);
}

void bl_record_dialog_show(BlWindow *window, bool is_for_watch, const char *option) {
  BlRecordDialog *dialog = g_object_new(BL_TYPE_RECORD_DIALOG, "transient-for", window, "application",
                                        gtk_window_get_application(GTK_WINDOW(window)), NULL);
  g_set_weak_pointer(&dialog->window, window);
  dialog->is_for_watch = is_for_watch;
  bl_record_form_set_up(dialog->form, is_for_watch);
  if (is_for_watch) {
    g_object_set(dialog, "title", "Watch", NULL);
    gtk_button_set_label(GTK_BUTTON(dialog->start_button), "_Watch");
  }
  gtk_window_present(GTK_WINDOW(dialog));
  if (option)
    bl_record_form_ask_for(dialog->form, option);
}

static void bl_record_dialog_class_init(BlRecordDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  widget_class->unrealize = unrealize;
  g_type_ensure(BL_TYPE_RECORD_FORM);
  gtk_widget_class_set_template_from_resource(widget_class, "/org/beamline/Beamline/ui/record-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, stack);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, form);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, complaint);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, form_page);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, start_button);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, stop_button);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, status_page);
  gtk_widget_class_bind_template_child(widget_class, BlRecordDialog, bar);
  gtk_widget_class_bind_template_callback(widget_class, start);
  gtk_widget_class_bind_template_callback(widget_class, stop);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void bl_record_dialog_init(BlRecordDialog *dialog) {
  gtk_widget_init_template(GTK_WIDGET(dialog));
}
