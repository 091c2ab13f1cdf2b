#include "core/import/unread.h"

#include "core/import/text/lines.h"

#include <string.h>

#define PERF_DATA "PERFILE2"

enum { LINES_JUDGED = 60 };

/* The first that matches any line decides. */
static const struct {
  const char *pattern;
  const char *name;
} formats[] = {
    {"^BEAMLINE SPOOL \\d+$", "the spool of another version of Beamline"},
    {"^FUNCTION\\W+CALLS\\W+%\\W+TIME", "a table of eprof"},
    {"^FUNCTION\\W+CALLS\\W+(TIME|WORDS|\\[ *%)", "a table of tprof"},
    {"^CNT\\W+ACC \\(ms\\)\\W+OWN", "a table of mix profile.fprof"},
    {"^CNT$", "a table of mix profile.cprof"},
    {"^Profile results (of|over) ", "a table of mix profile.eprof or mix profile.tprof"},
    {"^\\[?\\{\\{[^{},]+,[^{},]+,\\d+\\},\\d+\\}", "a result of cprof"},
    {"^Average thread real-time|^Thread\\W+(alloc\\W+)?aux\\W", "a table of msacc"},
    {"^\\(<\\d+\\.\\d+\\.\\d+>\\) \\S", "the text that dbg prints"},
    {"^\"?(:?[a-z]\\w*|[A-Z][\\w.]*)[:.]([a-z]\\w*[?!]?|'[^']+')/\\d+\"?[ ,;]+\\d",
     "a profiler's table of functions"},
};

const char *bl_unread_format_name(const uint8_t *head, size_t size) {
  if (size >= strlen(PERF_DATA) && memcmp(head, PERF_DATA, strlen(PERF_DATA)) == 0)
    return "perf's own data, not the output of “perf script”";
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (bl_lines_head_matches(head, size, LINES_JUDGED, formats[i].pattern))
      return formats[i].name;
  return NULL;
}
