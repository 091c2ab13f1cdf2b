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
    {"^=(proc|ets|allocator):\\S+$", "a part of a crash dump, without the first line"},
    {"^\\{\\s*\"nodes\"\\s*:.*\"callFrame\"", "a CPU profile of V8"},
    {"^BEAMLINE SPOOL \\d+$", "the spool of another version of Beamline"},
    {"^\"?(:?[a-z]\\w*|[A-Z][\\w.]*)[:.]([a-z]\\w*[?!]?|'[^']+')/\\d+\"?[ ,;]+\\d",
     "a profiler's table of functions, with no header that says what its columns are"},
};

const char *bl_unread_format_name(const uint8_t *head, size_t size) {
  if (size >= strlen(PERF_DATA) && memcmp(head, PERF_DATA, strlen(PERF_DATA)) == 0)
    return "perf's own data, not the output of “perf script”";
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (bl_lines_head_matches(head, size, LINES_JUDGED, formats[i].pattern))
      return formats[i].name;
  return NULL;
}

char *bl_unread_describe(const uint8_t *head, size_t size) {
  static const struct {
    const char *signature, *name;
  } own[] = {{"FOR1", "a compiled BEAM module"},
             {"\x01\x02\x03\x04", "a disk_log file"},
             {"\x83", "an Erlang term"}};
  const char *known = "not an Erlang trace file or a Beamline workspace";
  if (size >= 2 && ((head[0] == 0xff && head[1] == 0xfe) || (head[0] == 0xfe && head[1] == 0xff)))
    return g_strdup_printf("is %s, and it is not UTF-8 text but UTF-16; save a profile as UTF-8", known);
  for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
    if (size >= strlen(own[i].signature) && memcmp(head, own[i].signature, strlen(own[i].signature)) == 0)
      return g_strdup_printf("is %s: it seems to be %s", known, own[i].name);
  /* GIO leaks its tables if it looks for its folders after its first guess. */
  g_content_type_get_mime_dirs();
  g_autofree char *type = g_content_type_guess(NULL, head, size, NULL);
  g_autofree char *name = g_content_type_get_description(type);
  if (!g_content_type_is_unknown(type) && !g_str_equal(type, "text/plain"))
    return g_strdup_printf("is %s: it seems to be of the type “%s”", known, name);
  if (bl_lines_head_is_text(head, size))
    return g_strdup_printf("is %s, and its text is in no format that Beamline reads", known);
  return g_strdup_printf(g_content_type_is_unknown(type)
                             ? "is %s, and its bytes are in no format that Beamline knows"
                             : "is %s, and it is not UTF-8 text; save a profile as UTF-8",
                         known);
}
