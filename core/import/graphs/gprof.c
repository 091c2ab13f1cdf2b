/* The call graph in gprof's report. Each entry lists its callers, then itself after an index in brackets, and
 * then its callees. The flat profile, the explanations and the index of names say nothing more. */
#include "core/import/stacks/stack-file.h"

#include <string.h>

#define HEADING "^index +% *time +self +(children|descend[ae]nts)"
#define NUMBER "(\\d+[.,]\\d+) +"

/* [[INDEX] PERCENT] [SELF CHILDREN] [CALLS[+RECURSIVE][/ALL]] NAME [<cycle N>] [INDEX] */
#define ENTRY                                                                                                \
  "^(\\[\\d+\\] +[\\d.,]+ +)?(?:" NUMBER NUMBER ")?(?:(\\d+)(?:\\+(\\d+))?(?:/\\d+)? +)?"                    \
  "(.+?)(?: +<cycle \\d+>)? +[[(]\\d+[])]$"
enum { INDEX = 1, SELF, CHILDREN, CALLS, RECURSIVE_CALLS, NAME };

#define NS_PER_SECOND 1e9

typedef struct {
  BlStackFile file;
  GRegex *entry;
  uint32_t profile;
  uint32_t function; /* whose callees follow, or 0 */
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, 5, "^Flat profile:$") ||
         bl_lines_head_matches(head, size, G_MAXINT, HEADING);
}

/* gprof follows the locale's decimal comma. */
static double number_in(char *text) {
  return g_ascii_strtod(g_strdelimit(text, ",", '.'), NULL);
}

static bool read_entry(Reading *reading, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(reading->entry, line, 0, &match))
    return false;
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  bool is_primary = *parts[INDEX];
  /* A caller's line comes again as a callee's, and a cycle as a whole is the sum of its members. */
  if ((!is_primary && !reading->function) || g_str_has_suffix(parts[NAME], " as a whole>"))
    return true;
  double own_ns = number_in(parts[SELF]) * NS_PER_SECOND;
  BlGraphFigures figures = {
      .profile = reading->profile,
      .caller = is_primary ? 0 : reading->function,
      .function = bl_frames_function(reading->file.frames, parts[NAME], ""),
      .of = {[BL_MEASURE_OWN] = is_primary ? own_ns : -1,
             [BL_MEASURE_TOTAL] = own_ns + number_in(parts[CHILDREN]) * NS_PER_SECOND,
             [BL_MEASURE_CALLS] = number_in(parts[CALLS]) + number_in(parts[RECURSIVE_CALLS])}};
  bl_stack_file_add_to_graph(&reading->file, &figures);
  if (is_primary)
    reading->function = figures.function;
  return true;
}

static bool import_report(const BlImport *import, GError **error) {
  g_autoptr(GRegex) entry = g_regex_new(ENTRY, 0, 0, NULL);
  g_autoptr(GRegex) heading = g_regex_new(HEADING, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GRegex) ending =
      g_regex_new("^(This table describes|Index by function name)", G_REGEX_CASELESS, 0, NULL);
  Reading reading = {.file = bl_stack_file_open(import), .entry = entry};
  reading.profile = bl_stack_file_profile(&reading.file, "gprof", BL_SHAPE_GRAPH, BL_UNIT_NS);
  bool is_in_graph = false;
  for (char *line; (line = bl_stack_file_next(&reading.file));) {
    line = bl_skip_spaces(line);
    if (g_regex_match(is_in_graph ? ending : heading, line, 0, NULL))
      is_in_graph = !is_in_graph;
    else if (g_str_has_prefix(line, "-----") || g_str_equal(line, "<spontaneous>"))
      reading.function = 0;
    else if (is_in_graph && !read_entry(&reading, line))
      bl_stack_file_skip(&reading.file);
  }
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_gprof_importer = {
    "gprof", "call graph; run gprof without --flat-profile, on a program built with -pg", recognise,
    import_report, .kind = BL_INPUT_EVENTS};
