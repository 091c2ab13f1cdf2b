#include "ui/dialogs/clocks.h"

#include "core/base/times.h"
#include "core/base/units.h"
#include "ui/widgets/look.h"

enum { MOST_ROWS = 512, TALLEST = 360 };

static GtkWidget *new_cell(const char *text, const char *style) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                                  PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 52, NULL);
  gtk_widget_add_css_class(label, style);
  return label;
}

static GtkEditable *entry_at(GtkGrid *grid, int source) {
  return GTK_EDITABLE(gtk_grid_get_child_at(grid, 3, source + 1));
}

static void check_entries(GtkWidget *dialog) {
  GtkGrid *grid = g_object_get_data(G_OBJECT(dialog), "grid");
  bool are_sound = true;
  for (int source = 0; entry_at(grid, source); source++) {
    const char *text = gtk_editable_get_text(entry_at(grid, source));
    int64_t offset_ns = 0;
    bool is_sound = !*text || bl_parse_offset(text, &offset_ns, NULL);
    (is_sound ? gtk_widget_remove_css_class : gtk_widget_add_css_class)(GTK_WIDGET(entry_at(grid, source)),
                                                                        "error");
    are_sound &= is_sound;
  }
  adw_message_dialog_set_response_enabled(ADW_MESSAGE_DIALOG(dialog), "apply", are_sound);
}

static void apply(GtkWidget *dialog, const char *response, BlWindow *window) {
  GtkGrid *grid = g_object_get_data(G_OBJECT(dialog), "grid");
  g_autoptr(GPtrArray) options = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  for (int source = 0; entry_at(grid, source); source++) {
    const char *text = gtk_editable_get_text(entry_at(grid, source));
    g_ptr_array_add(options, g_strdup_printf("#%d=%s", source + 1, *text ? text : "auto"));
  }
  if (bl_window_get_session(window))
    bl_window_open(window, &(BlLoadRequest){.paths = (const char *[]){NULL},
                                            .offsets = (const char *const *)options->pdata,
                                            .base = bl_session_get_workspace(bl_window_get_session(window))});
}

static void add_row(GtkWidget *dialog, GtkGrid *grid, int row, BlNode source) {
  GtkWidget *entry = g_object_new(
      GTK_TYPE_ENTRY, "text", source.is_offset_given ? bl_format_offset(source.clock_offset_ns).text : "",
      "placeholder-text", "as estimated", "width-chars", 14, "activates-default", TRUE, NULL);
  bl_look_set_accessible_label(entry, source.name);
  g_signal_connect_swapped(entry, "changed", G_CALLBACK(check_entries), dialog);
  source.is_offset_given = false;
  g_autofree char *fit = bl_source_describe_fit(&source);
  GtkWidget *const cells[] = {new_cell(source.name, "body"),
                              new_cell(bl_format_offset(source.estimate_ns).text, "numeric"),
                              new_cell(fit, "dim-label"), entry};
  for (int column = 0; column < (int)G_N_ELEMENTS(cells); column++)
    gtk_grid_attach(grid, cells[column], column, row, 1, 1);
}

void bl_clocks_show(BlWindow *window) {
  static const char *const headings[] = {"Node or log", "Estimate", "How it is known", "Your offset"};
  const BlRecording *recording = bl_session_get_recording(bl_window_get_session(window));
  GtkWidget *dialog = adw_message_dialog_new(GTK_WINDOW(window), "Clock Offsets",
                                             "An offset is added to a clock to put it on the shared time "
                                             "axis. Give one as in -1.5s or +40us. Save As keeps it.");
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 18, NULL);
  g_object_set_data(G_OBJECT(dialog), "grid", grid);
  for (int column = 0; column < (int)G_N_ELEMENTS(headings); column++)
    gtk_grid_attach(grid, new_cell(headings[column], "heading"), column, 0, 1, 1);
  for (uint32_t id = 0; id < MIN(bl_recording_count_sources(recording), MOST_ROWS); id++)
    add_row(dialog, grid, (int)id + 1, *bl_recording_source(recording, id));
  adw_message_dialog_set_extra_child(
      ADW_MESSAGE_DIALOG(dialog), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", grid, "hscrollbar-policy",
                                               GTK_POLICY_NEVER, "propagate-natural-height", TRUE,
                                               "max-content-height", TALLEST, "width-request", 760, NULL));
  adw_message_dialog_add_responses(ADW_MESSAGE_DIALOG(dialog), "close", "_Cancel", "apply", "_Apply", NULL);
  adw_message_dialog_set_default_response(ADW_MESSAGE_DIALOG(dialog), "apply");
  g_signal_connect_object(dialog, "response::apply", G_CALLBACK(apply), window, 0);
  gtk_window_set_title(GTK_WINDOW(dialog), "Clock Offsets");
  gtk_window_present(GTK_WINDOW(dialog));
  gtk_widget_grab_focus(GTK_WIDGET(entry_at(grid, 0)));
}
