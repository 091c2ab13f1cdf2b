#include "ui/dialogs/record-form.h"

#include "core/base/error.h"
#include "core/record/options/aspects.h"
#include "core/record/session/local-nodes.h"
#include "ui/dialogs/gateways.h"

static const char *const modes[] = {"trace", "sample", "count", "counters"};

struct _BlRecordForm {
  AdwBin parent;
  GtkListBox *local_nodes;
  GtkEditable *command;
  GtkEditable *folder;
  GtkEditable *output;
  AdwPreferencesGroup *node_group;
  AdwPreferencesGroup *target;
  AdwPreferencesGroup *time_group;
  GtkExpander *fold;
  AdwExpanderRow *aspect_group;
  AdwPreferencesGroup *more;
  AdwComboRow *mode;
  GPtrArray *inputs;  /* for each of bl_record_option_table, a widget or NULL */
  GPtrArray *aspects; /* GtkSwitch, in the order of bl_aspects */
  GCancellable *search;
  bool is_for_watch;
};

G_DEFINE_FINAL_TYPE(BlRecordForm, bl_record_form, ADW_TYPE_BIN)

static GtkWidget *new_switch_row(const char *title, const char *subtitle, bool is_on, GtkWidget **input) {
  *input = g_object_new(GTK_TYPE_SWITCH, "active", is_on, "valign", GTK_ALIGN_CENTER, NULL);
  AdwActionRow *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle,
                                   "activatable-widget", *input, NULL);
  adw_action_row_add_suffix(row, *input);
  return GTK_WIDGET(row);
}

static GtkWidget *new_option_row(const BlRecordOption *option, GtkWidget **input) {
  if (option->type == BL_OPTION_SWITCH)
    return new_switch_row(option->title, "", false, input);
  return *input = g_object_new(ADW_TYPE_ENTRY_ROW, "use-markup", FALSE, "title", option->title,
                               "activates-default", TRUE, NULL);
}

static void add_fields(BlRecordForm *form) {
  static const char *const titles[BL_N_FORM_SECTIONS] = {[BL_FORM_CALLS] = "Calls",
                                                         [BL_FORM_SELECTION] = "Which Processes, and When",
                                                         [BL_FORM_COUNTERS] = "Sizes and Counters",
                                                         [BL_FORM_LIMITS] = "Limits",
                                                         [BL_FORM_CONNECTION] = "Connection",
                                                         [BL_FORM_HISTORY] = "Flight Recorder",
                                                         [BL_FORM_BACKEND] = "Back End"};
  AdwExpanderRow *sections[BL_N_FORM_SECTIONS] = {0};
  for (int section = BL_FORM_TARGET + 1; section < BL_N_FORM_SECTIONS; section++) {
    sections[section] = g_object_new(ADW_TYPE_EXPANDER_ROW, "title", titles[section], "visible",
                                     !form->is_for_watch || section >= BL_FORM_CONNECTION, "expanded",
                                     form->is_for_watch && section == BL_FORM_HISTORY, NULL);
    adw_preferences_group_add(form->more, GTK_WIDGET(sections[section]));
  }
  for (const BlRecordOption *option = bl_record_option_table; option->name; option++) {
    GtkWidget *input = NULL;
    if (option->offset == offsetof(BlRecordOptions, duration))
      adw_preferences_group_add(form->time_group, new_option_row(option, &input));
    else if (option->offset == offsetof(BlRecordOptions, pid))
      adw_expander_row_add_row(sections[BL_FORM_CONNECTION], new_option_row(option, &input));
    else if (option->section == BL_FORM_TARGET)
      adw_preferences_group_add(form->target, new_option_row(option, &input));
    else if (option->section != BL_FORM_NONE)
      adw_expander_row_add_row(sections[option->section], new_option_row(option, &input));
    if (option->offset == offsetof(BlRecordOptions, gateways))
      bl_gateways_offer(ADW_ENTRY_ROW(input));
    g_ptr_array_add(form->inputs, input);
  }
  for (const BlAspect *aspect = bl_aspects; aspect->name && !form->is_for_watch; aspect++) {
    GtkWidget *input = NULL;
    adw_expander_row_add_row(form->aspect_group,
                             new_switch_row(aspect->title, aspect->description, aspect->is_default, &input));
    g_ptr_array_add(form->aspects, input);
  }
}

static void search(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  g_task_return_pointer(task, bl_local_nodes_dup_names(cancellable), (GDestroyNotify)g_strfreev);
}

static void list_nodes(GObject *source, GAsyncResult *task, gpointer data) {
  g_auto(GStrv) names = g_task_propagate_pointer(G_TASK(task), NULL);
  if (!names)
    return;
  BlRecordForm *form = data;
  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(form->local_nodes, 0));)
    gtk_list_box_remove(form->local_nodes, GTK_WIDGET(row));
  for (char **name = names; *name; name++) {
    GtkWidget *tick =
        g_object_new(GTK_TYPE_CHECK_BUTTON, "active", !names[1], "valign", GTK_ALIGN_CENTER, NULL);
    AdwActionRow *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", *name, "activatable-widget", tick, NULL);
    adw_action_row_add_prefix(row, tick);
    gtk_list_box_append(form->local_nodes, GTK_WIDGET(row));
  }
}

static void find_nodes(BlRecordForm *form) {
  g_autoptr(GTask) task = g_task_new(NULL, form->search, list_nodes, form);
  g_task_run_in_thread(task, search);
}

static bool has_command(const BlRecordForm *form) {
  const char *text = gtk_editable_get_text(form->command);
  return text[strspn(text, " \t")] != '\0';
}

static void follow_choices(BlRecordForm *form) {
  gtk_widget_set_sensitive(GTK_WIDGET(form->local_nodes), !has_command(form));
  gtk_widget_set_sensitive(GTK_WIDGET(form->target), !has_command(form));
  gtk_widget_set_visible(GTK_WIDGET(form->folder), has_command(form));
  for (guint i = 0; i < form->aspects->len; i++)
    gtk_widget_set_sensitive(gtk_widget_get_ancestor(form->aspects->pdata[i], ADW_TYPE_ACTION_ROW),
                             bl_aspect_suits(&bl_aspects[i], modes[adw_combo_row_get_selected(form->mode)]));
}

/* NULL if it is empty. A path may start with ~/. */
static char *dup_typed(GtkEditable *entry) {
  g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
  if (g_str_has_prefix(text, "~/"))
    return g_strconcat(g_get_home_dir(), text + 1, NULL);
  return *text ? g_steal_pointer(&text) : NULL;
}

static void read_input(GtkWidget *input, BlOptionType type, gpointer member) {
  if (type == BL_OPTION_SWITCH) {
    *(gboolean *)member = gtk_switch_get_active(GTK_SWITCH(input));
    return;
  }
  g_autofree char *text = gtk_widget_is_sensitive(input) ? dup_typed(GTK_EDITABLE(input)) : NULL;
  if (type == BL_OPTION_TEXT)
    *(char **)member = g_steal_pointer(&text);
  else if (text)
    *(char ***)member = g_strsplit(text, ";", type == BL_OPTION_CONDITIONS ? 0 : 1);
}

static void read_fields(BlRecordForm *form, BlRecordOptions *options) {
  for (guint i = 0; i < form->inputs->len; i++)
    if (form->inputs->pdata[i])
      read_input(form->inputs->pdata[i], bl_record_option_table[i].type,
                 bl_record_options_member(options, &bl_record_option_table[i]));
  g_autoptr(GStrvBuilder) with = g_strv_builder_new();
  g_autoptr(GStrvBuilder) without = g_strv_builder_new();
  for (guint i = 0; i < form->aspects->len; i++)
    g_strv_builder_add(gtk_switch_get_active(form->aspects->pdata[i]) &&
                               gtk_widget_is_sensitive(form->aspects->pdata[i])
                           ? with
                           : without,
                       bl_aspects[i].name);
  options->with = g_strv_builder_end(with);
  options->without = g_strv_builder_end(without);
  options->mode = form->is_for_watch ? NULL : g_strdup(modes[adw_combo_row_get_selected(form->mode)]);
}

static void add_ticked_nodes(BlRecordForm *form, BlRecordOptions *options) {
  g_autoptr(GStrvBuilder) nodes = g_strv_builder_new();
  GtkListBoxRow *row = NULL;
  for (int i = 0; (row = gtk_list_box_get_row_at_index(form->local_nodes, i)); i++)
    if (gtk_check_button_get_active(
            GTK_CHECK_BUTTON(adw_action_row_get_activatable_widget(ADW_ACTION_ROW(row)))))
      g_strv_builder_add(nodes, adw_preferences_row_get_title(ADW_PREFERENCES_ROW(row)));
  if (options->nodes)
    g_strv_builder_addv(nodes, (const char **)options->nodes);
  g_strfreev(options->nodes);
  options->nodes = g_strv_builder_end(nodes);
}

bool bl_record_form_read(BlRecordForm *form, BlRecordOptions *options, char **output, GError **error) {
  read_fields(form, options);
  if (has_command(form))
    options->folder = dup_typed(form->folder);
  else if (!options->gateways && !options->pid)
    add_ticked_nodes(form, options);
  *output = dup_typed(form->output);
  bool is_sound =
      has_command(form)
          ? g_shell_parse_argv(gtk_editable_get_text(form->command), NULL, &options->command, error)
          : options->gateways || options->pid || options->nodes[0] ||
                bl_fail(error, BL_ERROR_USAGE,
                        form->is_for_watch ? "Tick or name a node."
                                           : "Tick or name a node, or give a command.");
  if (is_sound && !*output)
    is_sound =
        bl_fail(error, BL_ERROR_USAGE,
                form->is_for_watch ? "Name the folder to save into." : "Name the workspace to save as.");
  if (is_sound && !form->is_for_watch && g_file_test(*output, G_FILE_TEST_EXISTS))
    is_sound = bl_fail_to_write(error, *output, "it is there already, so choose another name");
  if (is_sound)
    bl_gateways_remember(options->gateways);
  return is_sound;
}

void bl_record_form_set_up(BlRecordForm *form, bool is_for_watch) {
  form->is_for_watch = is_for_watch;
  add_fields(form);
  if (!is_for_watch)
    return;
  gtk_widget_hide(gtk_widget_get_ancestor(GTK_WIDGET(form->command), ADW_TYPE_PREFERENCES_GROUP));
  gtk_widget_hide(GTK_WIDGET(form->mode));
  gtk_widget_hide(GTK_WIDGET(form->aspect_group));
  gtk_widget_hide(GTK_WIDGET(form->time_group));
  adw_preferences_group_set_title(form->node_group, "Running Nodes");
  g_object_set(form->output, "title", "Save the history into", "text", "~/", NULL);
}

void bl_record_form_ask_for(BlRecordForm *form, const char *option) {
  for (guint i = 0; i < form->inputs->len; i++) {
    GtkWidget *input = form->inputs->pdata[i];
    GtkWidget *section = input ? gtk_widget_get_ancestor(input, ADW_TYPE_EXPANDER_ROW) : NULL;
    if (!section || !g_str_equal(bl_record_option_table[i].name, option))
      continue;
    gtk_expander_set_expanded(form->fold, TRUE);
    adw_expander_row_set_expanded(ADW_EXPANDER_ROW(section), TRUE);
    gtk_widget_grab_focus(input);
  }
}

static void dispose(GObject *object) {
  BlRecordForm *form = BL_RECORD_FORM(object);
  g_cancellable_cancel(form->search);
  g_clear_object(&form->search);
  g_clear_pointer(&form->aspects, g_ptr_array_unref);
  g_clear_pointer(&form->inputs, g_ptr_array_unref);
  G_OBJECT_CLASS(bl_record_form_parent_class)->dispose(object);
}

static void bl_record_form_class_init(BlRecordFormClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  gtk_widget_class_set_template_from_resource(widget_class, "/org/beamline/Beamline/ui/record-form.ui");
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, local_nodes);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, command);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, folder);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, output);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, node_group);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, target);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, aspect_group);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, more);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, time_group);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, fold);
  gtk_widget_class_bind_template_child(widget_class, BlRecordForm, mode);
  gtk_widget_class_bind_template_callback(widget_class, find_nodes);
  gtk_widget_class_bind_template_callback(widget_class, follow_choices);
}

static void bl_record_form_init(BlRecordForm *form) {
  form->aspects = g_ptr_array_new();
  form->inputs = g_ptr_array_new();
  form->search = g_cancellable_new();
  gtk_widget_init_template(GTK_WIDGET(form));
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *output = g_date_time_format(now, "~/recording-%Y%m%d-%H%M%S.beamline");
  g_autofree char *folder = g_get_current_dir();
  g_autofree char *shown = g_filename_display_name(folder);
  gtk_editable_set_text(form->output, output);
  gtk_editable_set_text(form->folder, shown);
  find_nodes(form);
}
