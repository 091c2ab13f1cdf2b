/* The lines of a UTF-8 text file, for every text format. A line comes with tabs and no-break spaces as
 * spaces, and with nothing blank at its end. Blank lines and `#` comments are passed over. */
#pragma once

#include "core/import/importer.h"

typedef struct BlLines BlLines;

BlLines *bl_lines_new(const BlImport *import);

/* The whole lines of a file's head, for telling its format. */
BlLines *bl_lines_new_for_head(const uint8_t *head, size_t size);

void bl_lines_free(BlLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLines, bl_lines_free)

/* From now on tabs stay tabs and comments are given, as a table needs. */
void bl_lines_keep_layout(BlLines *lines);

/* The caller may change it, until the next call. NULL at the end, or once reading has failed. */
char *bl_lines_next(BlLines *lines);

/* Of the latest line, from 1. */
int64_t bl_lines_number(const BlLines *lines);

/* Counts lines that cannot be read, of which the first has this number. */
void bl_lines_skip(BlLines *lines, int64_t first, int64_t count);

/* Warns of the skipped lines, or says why reading failed. */
bool bl_lines_finish(BlLines *lines, GError **error);

/* Whether any of the first `most` lines of the head matches. */
bool bl_lines_head_matches(const uint8_t *head, size_t size, int most, const char *pattern);

bool bl_lines_head_is_text(const uint8_t *head, size_t size);

static inline char *bl_skip_spaces(char *text) {
  while (*text == ' ')
    text++;
  return text;
}

/* Reads all of "12", "20." or "5.93e-4". */
bool bl_parse_amount(const char *text, double *amount);
