#include "ui/pages/code-page.h"

#include "ui/widgets/look.h"

enum { MOST_BUTTONS = 4 };

typedef struct {
  BlSession *session;
  GtkDropDown *profile;
  GtkWidget *buttons; /* in its place, where the profiles are few */
  GtkDropDown *time;
  GtkCheckButton *gc;
  GtkCheckButton *threads;
  bool is_following;
} Controls;

static Controls *controls_of(gpointer box) {
  return g_object_get_data(box, "controls");
}

static void apply(GtkBox *box) {
  const Controls *controls = controls_of(box);
  if (!controls->is_following)
    bl_session_set_profile(
        controls->session,
        (BlProfileOptions){.index = gtk_drop_down_get_selected(controls->profile),
                           .hides_suspend = gtk_drop_down_get_selected(controls->time) == 1,
                           .hides_gc = !gtk_check_button_get_active(controls->gc),
                           .shows_threads = gtk_check_button_get_active(controls->threads)});
}

static void follow_session(GtkBox *box, BlChange change) {
  Controls *controls = controls_of(box);
  const BlRecording *recording = bl_session_get_recording(controls->session);
  BlProfileOptions options = bl_session_get_query(controls->session).options;
  const BlProfile *profile = bl_recording_profile(recording, options.index);
  if (!profile || !(change & BL_CHANGE_PROFILE))
    return;
  controls->is_following = true;
  gtk_drop_down_set_selected(controls->profile, options.index);
  guint index = 0;
  for (GtkWidget *button = gtk_widget_get_first_child(controls->buttons); button;
       button = gtk_widget_get_next_sibling(button))
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), index++ == options.index);
  gtk_drop_down_set_selected(controls->time, options.hides_suspend);
  gtk_check_button_set_active(controls->gc, !options.hides_gc);
  gtk_check_button_set_active(controls->threads, options.shows_threads);
  controls->is_following = false;
  /* Samples with times are perf's, which has no pseudo-functions. */
  bool has_pauses = profile->shape == BL_SHAPE_TRACE
                        ? profile->unit == BL_UNIT_NS
                        : profile->shape == BL_SHAPE_STACKS && !profile->is_timed && recording->processes > 0;
  gtk_widget_set_visible(GTK_WIDGET(controls->profile), recording->profiles->len > MOST_BUTTONS);
  gtk_widget_set_visible(controls->buttons,
                         recording->profiles->len > 1 && recording->profiles->len <= MOST_BUTTONS);
  gtk_widget_set_visible(GTK_WIDGET(controls->time), has_pauses || options.hides_suspend);
  gtk_widget_set_visible(GTK_WIDGET(controls->gc),
                         has_pauses || bl_profile_is_sampled_time(profile) || options.hides_gc);
  gtk_widget_set_visible(GTK_WIDGET(controls->threads), profile->shape == BL_SHAPE_STACKS);
}

gpointer bl_code_controls_add(GtkBox *controls, GtkWidget *control, const char *signal,
                              const char *description, GCallback follow, gpointer page) {
  gtk_widget_set_tooltip_text(control, description);
  bl_look_set_accessible_label(control, description);
  g_signal_connect_object(control, signal, follow, page, G_CONNECT_SWAPPED);
  gtk_box_append(controls, control);
  return control;
}

static void choose_profile(GtkToggleButton *button, GtkDropDown *profile) {
  if (gtk_toggle_button_get_active(button))
    gtk_drop_down_set_selected(profile, GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), "index")));
}

static GtkWidget *new_buttons(GtkStringList *names, GtkDropDown *profile) {
  GtkWidget *buttons = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_widget_add_css_class(buttons, "linked");
  for (guint i = 0; i < MIN(g_list_model_get_n_items(G_LIST_MODEL(names)), MOST_BUTTONS); i++) {
    GtkWidget *button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", gtk_string_list_get_string(names, i),
                                     "group", gtk_widget_get_first_child(buttons), NULL);
    g_object_set_data(G_OBJECT(button), "index", GUINT_TO_POINTER(i));
    g_signal_connect_object(button, "toggled", G_CALLBACK(choose_profile), profile, 0);
    gtk_box_append(GTK_BOX(buttons), button);
  }
  return buttons;
}

static void free_controls(gpointer controls) {
  g_object_unref(((Controls *)controls)->session);
  g_free(controls);
}

GtkBox *bl_code_controls_new(BlSession *session) {
  static const char *const times[] = {"Wall time", "On-scheduler time", NULL};
  const BlRecording *recording = bl_session_get_recording(session);
  GtkStringList *names = gtk_string_list_new(NULL);
  for (guint i = 0; i < recording->profiles->len; i++) {
    const BlProfile *profile = bl_recording_profile(recording, i);
    g_autofree char *name =
        g_utf8_substring(bl_profile_title(profile), 0, MIN(g_utf8_strlen(bl_profile_title(profile), -1), 32));
    if (bl_profile_is_sampled_time(profile) || profile->shape == BL_SHAPE_TRACE)
      name[0] = g_ascii_toupper(name[0]);
    gtk_string_list_append(names, name);
  }
  GtkBox *box = bl_look_new_controls();
  Controls *controls = g_new0(Controls, 1);
  controls->session = g_object_ref(session);
  g_object_set_data_full(G_OBJECT(box), "controls", controls, free_controls);
  controls->profile = bl_code_controls_add(box, gtk_drop_down_new(G_LIST_MODEL(names), NULL),
                                           "notify::selected", "The kind of event", G_CALLBACK(apply), box);
  controls->buttons = new_buttons(names, controls->profile);
  gtk_box_append(box, controls->buttons);
  controls->time =
      bl_code_controls_add(box, gtk_drop_down_new_from_strings(times), "notify::selected",
                           "Whether time scheduled out counts, as suspend", G_CALLBACK(apply), box);
  controls->gc = bl_code_controls_add(box, gtk_check_button_new_with_label("GC"), "toggled",
                                      "Count garbage collection, as garbage_collect", G_CALLBACK(apply), box);
  controls->threads = bl_code_controls_add(
      box, gtk_check_button_new_with_label("Threads"), "toggled",
      "Start each stack with its thread or process, where the file names one", G_CALLBACK(apply), box);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), box, G_CONNECT_SWAPPED);
  follow_session(box, BL_CHANGE_PROFILE);
  return box;
}

bool bl_code_page_check(BlPage *page, BlCodeNeed need, const char *title) {
  BlSession *session = bl_page_get_session(page);
  g_autofree char *obstacle = bl_profile_dup_obstacle(bl_session_get_recording(session),
                                                      bl_session_get_query(session).options.index, need);
  bl_page_explain(page, obstacle ? title : NULL, obstacle);
  return !obstacle;
}
