#include "ui/dialogs/bookmark-dialog.h"

#include "ui/widgets/look.h"

typedef struct {
  BlSession *session;
  BlBookmark bookmark;
  GtkEditable *note;
  GtkCheckButton *of_range;
  GtkCheckButton *of_process;
} Form;

static void free_form(gpointer data, GClosure *closure) {
  Form *form = data;
  g_object_unref(form->session);
  bl_bookmark_clear(&form->bookmark);
  g_free(form);
}

static void save(GtkWidget *dialog, const char *response, const Form *form) {
  bool has_process = gtk_check_button_get_active(form->of_process);
  bl_session_put_bookmark(form->session, (BlBookmark){form->bookmark.id,
                                                      gtk_check_button_get_active(form->of_range)
                                                          ? form->bookmark.span
                                                          : (BlSpan){BL_UNKNOWN, BL_UNKNOWN},
                                                      has_process ? g_strdup(form->bookmark.node) : NULL,
                                                      has_process ? g_strdup(form->bookmark.pid) : NULL,
                                                      g_strdup(gtk_editable_get_text(form->note))});
}

static BlBookmark describe_session(BlSession *session) {
  const BlRecording *recording = bl_session_get_recording(session);
  const BlRangeFigures *figures = bl_session_get_figures(session);
  uint32_t focus = bl_session_get_focus(session);
  const BlActor *actor =
      figures && focus && focus < figures->actor_list->limit ? &figures->actor_list->actors[focus] : NULL;
  return (BlBookmark){.span = bl_recording_is_timed(recording) ? bl_session_get_range(session)
                                                               : (BlSpan){BL_UNKNOWN, BL_UNKNOWN},
                      .node = actor ? g_strdup(bl_recording_node(recording, actor->node)->name) : NULL,
                      .pid = actor ? g_strdup(actor->pid) : NULL};
}

static GtkCheckButton *add_choice(GtkBox *box, bool exists, char *label) {
  GtkCheckButton *choice =
      g_object_new(GTK_TYPE_CHECK_BUTTON, "label", label, "active", exists, "visible", exists, NULL);
  gtk_box_append(box, GTK_WIDGET(choice));
  g_free(label);
  return choice;
}

void bl_bookmark_dialog_show(GtkWindow *parent, BlSession *session, const BlBookmark *existing) {
  Form *form = g_new0(Form, 1);
  form->session = g_object_ref(session);
  form->bookmark = existing ? (BlBookmark){existing->id, existing->span, g_strdup(existing->node),
                                           g_strdup(existing->pid), NULL}
                            : describe_session(session);
  BlSpan span = form->bookmark.span;
  GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 6));
  form->note =
      g_object_new(GTK_TYPE_ENTRY, "placeholder-text", "Note", "text", existing ? existing->note : "",
                   "max-length", BL_LONGEST_NOTE, "width-chars", 44, "activates-default", TRUE, NULL);
  bl_look_set_accessible_label(form->note, "Note");
  gtk_box_append(box, GTK_WIDGET(form->note));
  form->of_range = add_choice(
      box, span.from_ns != BL_UNKNOWN,
      g_strdup_printf("From %s to %s", bl_format_exact(span.from_ns).text, bl_format_exact(span.to_ns).text));
  form->of_process = add_choice(box, form->bookmark.pid,
                                g_strdup_printf("Of %.80s", form->bookmark.pid ? form->bookmark.pid : ""));
  const char *title = existing ? "Edit Bookmark" : "Add Bookmark";
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(parent, title, NULL));
  adw_message_dialog_set_extra_child(dialog, GTK_WIDGET(box));
  adw_message_dialog_add_responses(dialog, "close", "_Cancel", "save", "_Save", NULL);
  adw_message_dialog_set_default_response(dialog, "save");
  adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
  g_signal_connect_data(dialog, "response::save", G_CALLBACK(save), form, free_form, 0);
  gtk_window_set_title(GTK_WINDOW(dialog), title);
  gtk_window_present(GTK_WINDOW(dialog));
  gtk_widget_grab_focus(GTK_WIDGET(form->note));
}
