#include "ui/widgets/text-table.h"

#include "ui/widgets/look.h"
#include "ui/widgets/row-count.h"

struct _BlTextTable {
  AdwBin parent;
  const char *label;
  BlTextSource source;
  gpointer owner;
  GtkColumnView *view;
  BlRowCount *rows;
  guint row_count;
};

G_DEFINE_FINAL_TYPE(BlTextTable, bl_text_table, ADW_TYPE_BIN)

/* A key is twice the column, and one more for a figure. */
static GtkWidget *new_cell(gpointer table, guint key) {
  return bl_text_cell_new(key % 2);
}

static void show_cell(gpointer owner, GtkWidget *cell, guint key, guint position) {
  const BlTextTable *table = owner;
  g_autofree char *text =
      position < table->row_count ? table->source.dup_cell(table->owner, position, key / 2) : NULL;
  const char *css_class = text && table->source.get_css_class
                              ? table->source.get_css_class(table->owner, position, key / 2)
                              : NULL;
  gtk_widget_remove_css_class(cell, "error");
  gtk_widget_remove_css_class(cell, "success");
  if (css_class)
    gtk_widget_add_css_class(cell, css_class);
  bl_look_set_tooltip(cell, key % 2 ? NULL : text);
  gtk_inscription_set_text(GTK_INSCRIPTION(cell), text ? g_strdelimit(text, "\n\r\t", ' ') : NULL);
}

static void activate(BlTextTable *table, guint position) {
  if (table->source.activate && position < table->row_count)
    table->source.activate(table->owner, position);
}

BlTextTable *bl_text_table_new(const char *label, BlTextSource source, gpointer owner) {
  BlTextTable *table = g_object_new(BL_TYPE_TEXT_TABLE, "vexpand", TRUE, "hexpand", TRUE, NULL);
  table->label = label;
  table->source = source;
  table->owner = owner;
  return table;
}

void bl_text_table_set_columns(BlTextTable *table, const BlTableColumn *columns, guint count) {
  static const BlTableDelegate delegate = {.new_cell = new_cell, .show_cell = show_cell};
  table->row_count = 0;
  table->rows = g_object_new(BL_TYPE_ROW_COUNT, NULL);
  table->view = bl_column_table_new(GTK_SELECTION_MODEL(gtk_single_selection_new(G_LIST_MODEL(table->rows))),
                                    &delegate, table);
  adw_bin_set_child(ADW_BIN(table), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", table->view, NULL));
  for (guint i = 0; i < count; i++) {
    BlTableColumn column = columns[i];
    column.key = 2 * i + column.is_figure;
    bl_column_table_add(table->view, &column);
  }
  bl_look_set_accessible_label(table->view, table->label);
  g_signal_connect_swapped(table->view, "activate", G_CALLBACK(activate), table);
}

void bl_text_table_activate_on_click(BlTextTable *table) {
  gtk_column_view_set_single_click_activate(table->view, TRUE);
}

void bl_text_table_set_rows(BlTextTable *table, guint count) {
  table->row_count = count;
  bl_row_count_set(table->rows, count);
  bl_column_table_refresh(table->view);
}

guint bl_text_table_get_selected(BlTextTable *table) {
  return gtk_single_selection_get_selected(GTK_SINGLE_SELECTION(gtk_column_view_get_model(table->view)));
}

static void dispose(GObject *object) {
  BL_TEXT_TABLE(object)->row_count = 0;
  G_OBJECT_CLASS(bl_text_table_parent_class)->dispose(object);
}

static void bl_text_table_class_init(BlTextTableClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
}

static void bl_text_table_init(BlTextTable *table) {
}
