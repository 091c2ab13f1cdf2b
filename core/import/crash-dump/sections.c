#include "core/import/crash-dump/sections.h"

#include <string.h>

enum { BUFFER_BYTES = 1 << 20, LONGEST_LINE = 1 << 16 };

struct BlSections {
  const BlImport *import;
  char *at, *end;
  bool is_in_line; /* whose start has been given */
  char buffer[BUFFER_BYTES + 1];
};

BlSections *bl_sections_new(const BlImport *import) {
  BlSections *sections = g_new0(BlSections, 1);
  sections->import = import;
  sections->at = sections->end = sections->buffer;
  return sections;
}

void bl_sections_free(BlSections *sections) {
  g_free(sections);
}

/* False at the end of the file. */
static bool refill(BlSections *sections) {
  size_t kept = (size_t)(sections->end - sections->at);
  sections->at = memmove(sections->buffer, sections->at, kept);
  size_t got =
      g_cancellable_is_cancelled(sections->import->cancellable)
          ? 0
          : bl_input_read(sections->import->input, (uint8_t *)sections->buffer + kept, BUFFER_BYTES - kept);
  sections->end = sections->buffer + kept + got;
  *sections->end = '\0';
  return got > 0;
}

static char *find_break(const BlSections *sections) {
  return memchr(sections->at, '\n', (size_t)(sections->end - sections->at));
}

/* Gives the first character of the next line, or 0 if there is none. */
static char peek(BlSections *sections) {
  while (sections->is_in_line) {
    char *line_break = find_break(sections);
    sections->at = line_break ? line_break + 1 : sections->end;
    sections->is_in_line = !line_break && refill(sections);
  }
  if (sections->at == sections->end && !refill(sections))
    return 0;
  return (char)(*sections->at ? *sections->at : ' ');
}

static char *take_line(BlSections *sections) {
  char *end = NULL;
  while (!(end = find_break(sections)) && sections->end - sections->at <= LONGEST_LINE && refill(sections))
    continue;
  char *line = sections->at;
  sections->is_in_line = !end && sections->end - line > LONGEST_LINE;
  bool is_cut = !end && !sections->is_in_line;
  if (!end)
    end = is_cut ? sections->end : line + LONGEST_LINE;
  sections->at = is_cut ? end : end + 1;
  if (is_cut && *line != '=')
    return NULL;
  while (end > line && (end[-1] == '\r' || end[-1] == ' '))
    end--;
  *end = '\0';
  return line;
}

char *bl_sections_next_line(BlSections *sections) {
  char first = peek(sections);
  return first && first != '=' ? take_line(sections) : NULL;
}

char *bl_sections_next(BlSections *sections) {
  for (char first; (first = peek(sections)) != '=';) {
    if (!first)
      return NULL;
    /* Only base64 has many of these, at its ends. */
    char *sign = sections->at;
    while ((sign = memchr(sign + 1, '=', (size_t)(sections->end - sign - 1))) && sign[-1] != '\n')
      continue;
    sections->at = sign ? sign : sections->end - 1;
    sections->is_in_line = !sign;
  }
  return take_line(sections) + 1;
}
