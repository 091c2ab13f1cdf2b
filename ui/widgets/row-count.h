/* A list model that has only a length, for a table whose rows are known by position. */
#pragma once

#include <gio/gio.h>

#define BL_TYPE_ROW_COUNT (bl_row_count_get_type())
G_DECLARE_DERIVABLE_TYPE(BlRowCount, bl_row_count, BL, ROW_COUNT, GObject)

struct _BlRowCountClass {
  GObjectClass parent;
};

/* Rows are added or dropped at the end, so the others keep their widgets and the view its place. Many new
 * ones come in steps. */
void bl_row_count_set(BlRowCount *rows, guint count);
