/* A scrolling table of plain text, in its owner's order. Only the cells on screen are asked for. */
#pragma once

#include "ui/widgets/column-table.h"

#include <adwaita.h>

#define BL_TYPE_TEXT_TABLE (bl_text_table_get_type())
G_DECLARE_FINAL_TYPE(BlTextTable, bl_text_table, BL, TEXT_TABLE, AdwBin)

/* All but the first may be NULL. */
typedef struct {
  char *(*dup_cell)(gpointer owner, guint row, guint column);
  void (*activate)(gpointer owner, guint row);
  const char *(*get_css_class)(gpointer owner, guint row, guint column); /* "error", "success" or NULL */
} BlTextSource;

BlTextTable *bl_text_table_new(const char *label, BlTextSource source, gpointer owner);

/* Leaves it with no rows. The columns' keys are not used. */
void bl_text_table_set_columns(BlTextTable *table, const BlTableColumn *columns, guint count);

/* One click activates a row. Its columns have been set. */
void bl_text_table_activate_on_click(BlTextTable *table);

/* Shows every cell anew. */
void bl_text_table_set_rows(BlTextTable *table, guint count);

/* GTK_INVALID_LIST_POSITION if there is none. */
guint bl_text_table_get_selected(BlTextTable *table);
