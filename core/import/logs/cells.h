/* One line of a table, cut into cells. */
#pragma once

#include "core/import/logs/number.h"
#include "core/import/logs/stamp.h"

typedef enum {
  BL_CELL_IS_BLANK, /* or a sign for nothing, such as N/A */
  BL_CELL_IS_WORD,
  BL_CELL_IS_NUMBER,
  BL_CELL_IS_STAMP,
} BlTextCellKind;

typedef struct {
  BlTextCellKind kind;
  const char *text;
  BlCellNumber number;
} BlTextCell;

typedef struct {
  GArray *cells; /* BlTextCell */
  GString *text;
  BlStampReader *stamps;
  BlStamp stamp; /* of the line, if a cell is one */
} BlCells;

BlCells bl_cells_new(void);
void bl_cells_clear(BlCells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlCells, bl_cells_clear)

/* What separates a header's cells: a tab, a semicolon, a comma, a bar, or a space for any run of them. */
char bl_cells_find_separator(const char *header);

/* The cells last until the next call. A date and the time beside it are one cell. */
void bl_cells_split(BlCells *cells, const char *line, char separator);

guint bl_cells_count(const BlCells *cells, BlTextCellKind kind);

static inline const BlTextCell *bl_cells_at(const BlCells *cells, guint index) {
  return &g_array_index(cells->cells, BlTextCell, index);
}
