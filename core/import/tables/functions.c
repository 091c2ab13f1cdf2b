/* The tables of functions that eprof, tprof and Mix's profile tasks print. A header says what the rows after
 * it hold. Prompts and a program's output may stand anywhere between the tables. */
#include "core/import/tables/flat.h"

#include <string.h>

#define SHARE "[\\d.,]+%?"
#define OWN "(?<own>\\d+)"

/* What stands before a line that is quoted in a mail or kept in a comment. */
#define MARK "[>%#\\s]"
/* Mix cuts a name at its sixtieth character. */
#define NAME "(?!" MARK ")(?<name>.+?/\\d+|.{59}.+?|:suspend|:garbage_collect|:undefined)"
#define ROW "^" MARK "*?(?<indent> *+)" NAME "\\s+(?<calls>\\d+)"
#define PROCESS                                                                                              \
  "(?:\\*{3} +Process |Profile results of #PID|^" MARK "*(?:PID)?)(<\\d+\\.\\d+\\.\\d+>)"                    \
  "(?:\\s+--\\s+([\\d.]+) ?%|$|\\s+\\d+\\s+[\\d.,]+$)"

typedef struct {
  const char *header;
  const char *columns; /* those after the calls */
  const char *profile;
  BlUnit unit;
  double scale;
} Layout;

static const Layout layouts[] = {
    {"FUNCTION\\s+CALLS\\s+%\\s+TIME\\b", "\\s+" SHARE "\\s+" OWN "\\s+\\[", BL_COUNTED_PROFILE, BL_UNIT_NS,
     1e3},
    {"FUNCTION\\s+CALLS\\s+TIME$", "\\s+" OWN " ?%", BL_PERCENT_PROFILE, BL_UNIT_EVENTS, 1},
    {"FUNCTION\\s+CALLS\\s+TIME \\(", "\\s+" OWN "\\s+" SHARE "\\s+\\[", BL_COUNTED_PROFILE, BL_UNIT_NS, 1e3},
    {"FUNCTION\\s+CALLS\\s+WORDS\\b", "\\s+" OWN "\\s+" SHARE "\\s+\\[", BL_WORDS_PROFILE, BL_UNIT_EVENTS, 1},
    {"FUNCTION\\s+CALLS\\s+\\[\\s*%", "\\s+\\[", BL_CALL_COUNTS_PROFILE, BL_UNIT_CALLS, 1},
    {"\\bCALLS\\s+%\\s+TIME\\s+\\S+/CALL$", "\\s+" SHARE "\\s+" OWN "\\s+" SHARE "$", BL_COUNTED_PROFILE,
     BL_UNIT_NS, 1e3},
    {"\\bCALLS\\s+%\\s+WORDS\\s+PER CALL$", "\\s+" SHARE "\\s+" OWN "\\s+" SHARE "$", BL_WORDS_PROFILE,
     BL_UNIT_EVENTS, 1},
    {"#\\s+CALLS\\s+%$", "\\s+" SHARE "$", BL_CALL_COUNTS_PROFILE, BL_UNIT_CALLS, 1},
    {"^" MARK "*CNT$", "$", BL_CALL_COUNTS_PROFILE, BL_UNIT_CALLS, 1},
    {"\\bCNT\\s+ACC \\(ms\\)\\s+OWN \\(ms\\)$",
     "\\s+(?<total>[\\d.,]+)\\s+(?<own>[\\d.,]+)(?<mark>\\s+<--)?$", "fprof", BL_UNIT_NS, 1e6},
};

enum { LAYOUTS = G_N_ELEMENTS(layouts) };

typedef struct {
  BlStackFile file;
  GRegex *headers[LAYOUTS];
  GRegex *process_line;
  const Layout *layout;
  GRegex *row;
  uint32_t next_process; /* that has been announced */
  double next_share;
  /* The table that is being read. Its profile is 0 until its first row. */
  uint32_t profile;
  uint32_t process;
  double share;          /* of the whole, that its percentages are of */
  BlIdSet *processes;    /* of its profile; empty if that is of all together */
  const char *last_name; /* of a profile */
  GHashTable *counts;    /* a profile's name → how many there are */
  GArray *held;          /* BlGraphFigures: fprof's rows, which are callers if a marked row follows */
  size_t marked_indent;  /* of the last marked row, plus one; or 0 */
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  g_autoptr(GString) any = g_string_new(NULL);
  for (size_t i = 0; i < LAYOUTS; i++)
    g_string_append_printf(any, "%s%s", i ? "|" : "", layouts[i].header);
  g_autoptr(GRegex) header = g_regex_new(any->str, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  bl_lines_keep_layout(lines);
  bool has_header = false;
  for (const char *line; (line = bl_lines_next(lines));) {
    if (has_header && g_regex_match_simple("/\\d+\\s+\\d", line, 0, 0))
      return true;
    has_header = has_header || g_regex_match(header, line, 0, NULL);
  }
  return false;
}

static void end_table(Reading *reading) {
  for (guint i = 0; !reading->marked_indent && i < reading->held->len; i++)
    bl_stack_file_add_to_graph(&reading->file, &g_array_index(reading->held, BlGraphFigures, i));
  g_array_set_size(reading->held, 0);
  reading->marked_indent = reading->profile = 0;
}

/* Tables of different processes add up. Any other table is of another run, or tells the same again. */
static void begin_table(Reading *reading) {
  const char *name = reading->layout->profile;
  guint count = GPOINTER_TO_UINT(g_hash_table_lookup(reading->counts, name));
  reading->process = reading->next_process;
  reading->share = reading->process && g_str_equal(name, BL_PERCENT_PROFILE) ? reading->next_share : 1;
  reading->next_process = 0;
  if (g_strcmp0(name, reading->last_name) != 0 || !reading->process ||
      bl_id_set_count(reading->processes) == 0 || bl_id_set_has(reading->processes, reading->process)) {
    g_hash_table_insert(reading->counts, (gpointer)name, GUINT_TO_POINTER(++count));
    bl_id_set_unref(reading->processes);
    reading->processes = bl_id_set_new();
  }
  bl_id_set_put(reading->processes, reading->process, reading->process != 0);
  reading->last_name = name;
  reading->profile = bl_flat_profile(&reading->file, name, count, reading->layout->unit);
}

/* Negative if the row has no such column. */
static double read_column(const GMatchInfo *match, const char *name) {
  g_autofree char *text = g_match_info_fetch_named(match, name);
  double amount = -1;
  return text && bl_parse_amount(g_strdelimit(text, ",", '.'), &amount) ? amount : -1;
}

/* With --callers, a function's callers stand above its marked row, and its callees further in below it. */
static void take_fprof_row(Reading *reading, const GMatchInfo *match, BlGraphFigures figures) {
  g_autofree char *indent = g_match_info_fetch_named(match, "indent");
  g_autofree char *mark = g_match_info_fetch_named(match, "mark");
  if (!mark || !*mark) {
    if (figures.function && (!reading->marked_indent || strlen(indent) < reading->marked_indent))
      g_array_append_val(reading->held, figures);
    return;
  }
  for (guint i = 0; figures.function && i < reading->held->len; i++) {
    BlGraphFigures call = g_array_index(reading->held, BlGraphFigures, i);
    call.caller = call.function;
    call.function = figures.function;
    call.of[BL_MEASURE_OWN] = -1;
    bl_stack_file_add_to_graph(&reading->file, &call);
  }
  if (figures.function)
    bl_stack_file_add_to_graph(&reading->file, &figures);
  g_array_set_size(reading->held, 0);
  reading->marked_indent = strlen(indent) + 1;
}

static bool read_row(Reading *reading, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!reading->row || !g_regex_match(reading->row, line, 0, &match))
    return false;
  g_autofree char *name = g_strchomp(g_match_info_fetch_named(match, "name"));
  if (strstr(name, "  ") || !strpbrk(name, ":.")) /* a sum, with the blanks after it */
    return true;
  if (!reading->profile)
    begin_table(reading);
  const Layout *layout = reading->layout;
  uint32_t function =
      g_str_equal(name, ":undefined") ? 0 : bl_frames_shown_function(reading->file.frames, name);
  double calls = read_column(match, "calls"), total = read_column(match, "total");
  double own = layout->unit == BL_UNIT_CALLS ? calls : read_column(match, "own");
  /* fprof gives `suspend` no own time. */
  own = (g_str_equal(name, ":suspend") ? total : own) * layout->scale * reading->share;
  if (total >= 0)
    take_fprof_row(reading, match,
                   (BlGraphFigures){
                       reading->profile, reading->process, 0, function, {own, total * layout->scale, calls}});
  else if (function)
    bl_flat_add(&reading->file, reading->profile, reading->process, function, calls, own);
  return true;
}

static bool read_header(Reading *reading, const char *line) {
  size_t place = 0;
  while (place < LAYOUTS && !g_regex_match(reading->headers[place], line, 0, NULL))
    place++;
  if (place == LAYOUTS)
    return false;
  end_table(reading);
  g_autofree char *row = g_strconcat(ROW, layouts[place].columns, NULL);
  g_clear_pointer(&reading->row, g_regex_unref);
  reading->row = g_regex_new(row, 0, 0, NULL);
  reading->layout = &layouts[place];
  return true;
}

static bool read_process(Reading *reading, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(reading->process_line, line, 0, &match))
    return false;
  g_autofree char *pid = g_match_info_fetch(match, 1);
  g_autofree char *share = g_match_info_fetch(match, 2);
  /* A pid by itself is a result in the shell. */
  if (g_str_has_suffix(line, pid) && !strstr(line, " of "))
    return true;
  end_table(reading);
  reading->next_process = bl_stack_file_process(&reading->file, pid);
  reading->next_share = share && *share ? MIN(g_ascii_strtod(share, NULL) / 100, 1) : 1;
  return true;
}

static bool import_tables(const BlImport *import, GError **error) {
  enum { LONGEST_LINE = 4096 };
  g_autoptr(GRegex) process_line = g_regex_new(PROCESS, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(BlGraphFigures));
  Reading reading = {bl_stack_file_open(import), .process_line = process_line, .processes = bl_id_set_new(),
                     .counts = counts, .held = held};
  for (size_t i = 0; i < LAYOUTS; i++)
    reading.headers[i] = g_regex_new(layouts[i].header, G_REGEX_CASELESS, 0, NULL);
  bl_lines_keep_layout(reading.file.lines);
  for (const char *line; (line = bl_stack_file_next(&reading.file));)
    if (strlen(line) < LONGEST_LINE && !read_header(&reading, line) && !read_process(&reading, line) &&
        !read_row(&reading, line) && g_regex_match_simple("/\\d+\\s+\\d", line, 0, 0))
      bl_stack_file_skip(&reading.file);
  end_table(&reading);
  for (size_t i = 0; i < LAYOUTS; i++)
    g_regex_unref(reading.headers[i]);
  g_clear_pointer(&reading.row, g_regex_unref);
  bl_id_set_unref(reading.processes);
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_functions_importer = {"eprof", "table of eprof, tprof or mix profile", recognise,
                                          import_tables, .kind = BL_INPUT_EVENTS};
