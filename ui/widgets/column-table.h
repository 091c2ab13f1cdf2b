/* A GtkColumnView whose rows are known by position alone, and are sorted by whoever owns it. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

typedef struct {
  GtkWidget *(*new_cell)(gpointer owner, guint key);
  /* The position may be past the last row. */
  void (*show_cell)(gpointer owner, GtkWidget *cell, guint key, guint position);
  void (*sort)(gpointer owner, guint key, bool is_descending); /* NULL for rows in a fixed order */
} BlTableDelegate;

typedef struct {
  const char *title;
  const char *typical; /* a value that the column is made wide enough for */
  guint key;
  bool is_figure; /* aligned right, and the largest first */
  bool expands;
  bool sorts_first;
} BlTableColumn;

/* Takes the model. The owner is a GObject that outlives the table. */
GtkColumnView *bl_column_table_new(GtkSelectionModel *model, const BlTableDelegate *delegate, gpointer owner);
void bl_column_table_add(GtkColumnView *view, const BlTableColumn *spec);

/* For a table whose selection inspects a row: a right click selects it, and opens its menu. */
void bl_column_table_offer_menu(GtkColumnView *view);

/* Shows the cells on screen again, after the rows have changed in place. */
void bl_column_table_refresh(GtkColumnView *view);

/* A cell of plain text. */
GtkWidget *bl_text_cell_new(bool is_figure);

/* A cell with a button that opens its row through `action`, a title, and a dim detail. */
GtkWidget *bl_name_cell_new(const char *action);

typedef struct {
  const char *title;
  const char *detail;
  guint position;
  guint depth;
  bool can_open;
  bool is_open;
} BlNameCell;

void bl_name_cell_show(GtkWidget *cell, const BlNameCell *content);
