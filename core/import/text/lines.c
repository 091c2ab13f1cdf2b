#include "core/import/text/lines.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/warnings.h"

#include <string.h>

enum { READ_BYTES = 256 * 1024 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct BlLines {
  const BlImport *import; /* NULL for a head */
  GString *buffer;
  size_t at;
  bool has_ended;
  bool keeps_layout;
  int64_t number;
  int64_t skipped;
  int64_t first_skipped;
  const char *failure; /* of the latest line */
};

BlLines *bl_lines_new(const BlImport *import) {
  BlLines *lines = g_new(BlLines, 1);
  *lines = (BlLines){.import = import, .buffer = g_string_new(NULL)};
  return lines;
}

BlLines *bl_lines_new_for_head(const uint8_t *head, size_t size) {
  BlLines *lines = bl_lines_new(NULL);
  /* A full head may end within a character. */
  for (bool is_full = size == BL_HEAD_BYTES; is_full && size > 0 && head[size - 1] >= 0x80;)
    size--;
  g_string_append_len(lines->buffer, (const char *)head, (gssize)size);
  lines->has_ended = true;
  return lines;
}

void bl_lines_free(BlLines *lines) {
  g_string_free(lines->buffer, TRUE);
  g_free(lines);
}

static void refill(BlLines *lines) {
  GString *buffer = g_string_erase(lines->buffer, 0, (gssize)lines->at);
  size_t kept = buffer->len;
  size_t wanted = MAX(kept, READ_BYTES);
  g_string_set_size(buffer, kept + wanted);
  size_t got = bl_input_read(lines->import->input, (uint8_t *)buffer->str + kept, wanted);
  g_string_truncate(buffer, kept + got);
  lines->at = 0;
  lines->has_ended = got < wanted || g_cancellable_is_cancelled(lines->import->cancellable);
}

/* Ends it with a NUL in place of its line break. */
static char *cut_line(BlLines *lines, size_t *length) {
  for (;; refill(lines)) {
    char *line = lines->buffer->str + lines->at;
    size_t left = lines->buffer->len - lines->at;
    *length = strcspn(line, "\r\n");
    if (*length > BL_MAX_LINE_BYTES)
      lines->failure = "is longer than 64 MB";
    /* The byte after a carriage return tells whether the two are one line break. */
    if (*length + 1 >= left && !lines->has_ended && !lines->failure)
      continue;
    if (left == 0)
      return NULL;
    lines->number++;
    /* With the line break, so that a NUL in its place is found too. */
    if (!g_utf8_validate_len(line, MIN(*length + 1, left), NULL))
      lines->failure = "is not UTF-8 text; save the file as UTF-8";
    lines->at += MIN(*length + (line[*length] == '\r' && line[*length + 1] == '\n' ? 2 : 1), left);
    line[*length] = '\0';
    return lines->failure ? NULL : line;
  }
}

void bl_lines_keep_layout(BlLines *lines) {
  lines->keeps_layout = true;
}

static void normalise_spaces(char *line, size_t length, bool keeps_tabs) {
  char *out = line;
  for (const char *at = line; at < line + length; at++) {
    bool is_no_break_space = at[0] == '\xc2' && at[1] == '\xa0';
    at += is_no_break_space;
    *out++ = (char)((*at == '\t' && !keeps_tabs) || *at == '\f' || is_no_break_space ? ' ' : *at);
  }
  while (out > line && (out[-1] == ' ' || out[-1] == '\t'))
    out--;
  *out = '\0';
}

char *bl_lines_next(BlLines *lines) {
  size_t length = 0;
  for (char *line; !lines->failure && (line = cut_line(lines, &length));) {
    normalise_spaces(line, length, lines->keeps_layout);
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
      line += strlen(BYTE_ORDER_MARK);
    if (*line && (lines->keeps_layout || *bl_skip_spaces(line) != '#'))
      return line;
  }
  return NULL;
}

int64_t bl_lines_number(const BlLines *lines) {
  return lines->number;
}

void bl_lines_skip(BlLines *lines, int64_t first, int64_t count) {
  if (count > 0 && (lines->skipped == 0 || first < lines->first_skipped))
    lines->first_skipped = first;
  lines->skipped += count;
}

bool bl_lines_finish(BlLines *lines, GError **error) {
  const char *name = bl_input_name(lines->import->input);
  if (g_cancellable_set_error_if_cancelled(lines->import->cancellable, error))
    return false;
  if (lines->failure)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: line %" G_GINT64_FORMAT " %s.", name,
                   lines->number, lines->failure);
  if (lines->skipped > 0)
    bl_warn(lines->import->warnings, "skipped_lines", lines->skipped,
            "%s has %s that could not be read, %sline %" G_GINT64_FORMAT ".", name,
            bl_format_plural(lines->skipped, "line", "lines").text,
            lines->skipped > 1 ? "the first being " : "", lines->first_skipped);
  return true;
}

bool bl_lines_head_matches(const uint8_t *head, size_t size, int most, const char *pattern) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
  for (char *line; most-- > 0 && (line = bl_lines_next(lines));)
    if (g_regex_match(regex, bl_skip_spaces(line), 0, NULL))
      return true;
  return false;
}

bool bl_lines_head_is_text(const uint8_t *head, size_t size) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  while (bl_lines_next(lines))
    continue;
  return !lines->failure;
}

bool bl_parse_amount(const char *text, double *amount) {
  char *end = NULL;
  if (!(g_ascii_isdigit(*text) || *text == '.') || text[strspn(text, "0123456789.eE+-")])
    return false;
  *amount = g_ascii_strtod(text, &end);
  return !*end && *amount <= (double)BL_TIME_MAX;
}
