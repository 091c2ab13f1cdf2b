/* A number in a table's cell, as tools and spreadsheets write it: with a decimal point or comma, with marks
 * between its thousands, or with a unit after it. */
#pragma once

#include <stdbool.h>

/* A unit that others of its kind can be converted to. */
typedef struct {
  const char *symbol;
  const char *kind; /* the symbol of that kind's smallest unit */
  double size;
} BlCellUnit;

typedef struct {
  double value;
  char decimal_mark; /* the point or the comma that this spelling proves to be decimal; or 0 */
  /* In "1,234" and "1.234" the mark could be decimal, as `value` has it, or make it a thousand times that. */
  char doubtful_mark;
  const BlCellUnit *unit; /* or NULL */
} BlCellNumber;

bool bl_cell_number_read(const char *text, BlCellNumber *number);
