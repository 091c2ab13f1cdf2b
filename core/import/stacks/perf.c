/* The output of `perf script`: a header for each sample, and then its frames from the innermost out. */
#include "core/import/stacks/stack-file.h"

#include <string.h>

/* NAME PID[/TID] [[CPU]] [TIME:] [PERIOD] [EVENT:] [REST], with a time or an event or both. A name can end in
 * a number, as "worker 1" does, so a time is never taken for the event that follows a period. */
#define HEADER                                                                                               \
  "^(.*?\\S) +(?:-?\\d+/)?(-?\\d+) +(?:\\[\\d+\\] +)?(?=\\S+:(?: |$)|\\d+ +(?!\\d+\\.\\d+:)\\S+:(?: |$))"    \
  "(?:(\\d+)\\.(\\d+):(?: +|$))?(?:(?:(\\d+) +)?(\\S+?)(?::[ukhIGHpPSDWe]+)?:(?: +|$)|(\\d+)$)?(.*)$"
enum { NAME = 1, THREAD, SECONDS, FRACTION, PERIOD, EVENT, LONE_PERIOD, REST };

enum { LINES_JUDGED = 8 };

typedef struct {
  BlStackFile file;
  GRegex *header;
  GHashTable *thread_frames; /* an address → its latest name, as a function */
  /* The sample that is open, if it has a profile. */
  BlStackFigure sample;
  uint32_t thread_frame;
  char *rest;
} Reading;

/* Prose can look like a header, but not like one with a time, or with a frame below it. */
static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, LINES_JUDGED,
                               "^.*\\S +-?\\d+(/-?\\d+)? +(\\[\\d+\\] +)?\\d+\\.\\d{6,}:( |$)") ||
         (bl_lines_head_matches(head, size, LINES_JUDGED, HEADER) &&
          bl_lines_head_matches(head, size, LINES_JUDGED, "^[[:xdigit:]]+ .*\\)$"));
}

/* Cuts " (OBJECT)" off, whose path may hold brackets of its own. Returns the file's name. */
static const char *take_object(char *symbol) {
  int open = 0;
  for (char *at = symbol + strlen(symbol); at-- > symbol;) {
    open += (*at == ')') - (*at == '(');
    if (open > 0)
      continue;
    if (*at != '(' || (at > symbol && at[-1] != ' '))
      break;
    at[strlen(at) - 1] = '\0';
    *at = '\0';
    return strrchr(at + 1, '/') ? strrchr(at + 1, '/') + 1 : at + 1;
  }
  return "";
}

/* ADDRESS [SYMBOL[+OFFSET]] [(OBJECT)] */
static bool read_frame(BlFrames *frames, char *line) {
  char *symbol = line + strspn(line, "0123456789abcdefABCDEF");
  if (symbol == line || (*symbol && *symbol != ' '))
    return false;
  const char *object = take_object(symbol);
  g_strstrip(symbol);
  if (g_str_equal(object, "[unknown]"))
    object = "";
  if (*symbol && !g_str_equal(symbol, "[unknown]")) {
    bl_frames_add_symbol(frames, symbol, object);
    return true;
  }
  g_autofree char *name =
      *object == '[' ? g_strdup(object) : g_strdup_printf("[%s]", *object ? object : "unknown");
  bl_frames_add(frames, bl_frames_function(frames, name, object));
  return true;
}

static void end_sample(Reading *reading) {
  BlFrames *frames = reading->file.frames;
  if (!reading->sample.profile)
    return;
  /* With no call graph the one frame stands on the header's line, where a tracepoint has its fields. */
  if (bl_frames_count(frames) == 0 && g_str_has_suffix(reading->rest, ")"))
    read_frame(frames, reading->rest);
  bl_frames_add(frames, reading->thread_frame);
  reading->sample.stack = bl_frames_take_stack(frames);
  bl_stack_file_add(&reading->file, reading->sample);
  reading->sample.profile = 0;
  g_clear_pointer(&reading->rest, g_free);
}

static void name_thread(Reading *reading, const char *name) {
  BlDefinitions *definitions = reading->file.import->definitions;
  gpointer address = GUINT_TO_POINTER(reading->sample.process);
  reading->thread_frame = bl_frames_thread(reading->file.frames, name);
  if (g_hash_table_lookup(reading->thread_frames, address) == GUINT_TO_POINTER(reading->thread_frame))
    return;
  g_hash_table_insert(reading->thread_frames, address, GUINT_TO_POINTER(reading->thread_frame));
  bl_definitions_add_hint(
      definitions, (BlHint){.address = reading->sample.process,
                            .name = bl_definitions_get_function(definitions, reading->thread_frame)->name});
}

static void read_time(const char *seconds, const char *fraction, BlStackFigure *sample) {
  uint64_t whole = g_ascii_strtoull(seconds, NULL, 10);
  sample->is_timed = *seconds && whole < BL_MONOTONIC_CLOCK_MAX_NS / 1000000000;
  sample->time_ns = sample->is_timed ? (int64_t)whole : 0;
  for (int digit = 0; digit < 9; digit++)
    sample->time_ns = 10 * sample->time_ns + (*fraction ? *fraction++ - '0' : 0);
}

/* The period of the two software clocks is in nanoseconds. */
static BlUnit unit_of(const char *event, bool has_period) {
  if (!has_period)
    return BL_UNIT_SAMPLES;
  return g_str_has_prefix(event, "cpu-clock") || g_str_has_prefix(event, "task-clock") ? BL_UNIT_NS
                                                                                       : BL_UNIT_EVENTS;
}

static bool read_header(Reading *reading, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!(strstr(line, ": ") || g_str_has_suffix(line, ":")) ||
      !g_regex_match(reading->header, line, 0, &match))
    return false;
  end_sample(reading);
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  const char *event = *parts[EVENT] ? parts[EVENT] : "samples";
  BlStackFigure *sample = &reading->sample;
  *sample = (BlStackFigure){.weight = 1, .samples = 1};
  bool has_period = bl_parse_amount(parts[*parts[PERIOD] ? PERIOD : LONE_PERIOD], &sample->weight);
  sample->profile = bl_stack_file_profile(&reading->file, event, BL_SHAPE_STACKS, unit_of(event, has_period));
  sample->process = bl_stack_file_thread(&reading->file, (uint32_t)g_ascii_strtoll(parts[THREAD], NULL, 10));
  read_time(parts[SECONDS], parts[FRACTION], sample);
  name_thread(reading, parts[NAME]);
  g_free(reading->rest);
  reading->rest = g_strdup(parts[REST]);
  return true;
}

static bool import_perf(const BlImport *import, GError **error) {
  g_autoptr(GRegex) header = g_regex_new(HEADER, G_REGEX_OPTIMIZE, 0, NULL);
  g_autoptr(GHashTable) thread_frames = g_hash_table_new(NULL, NULL);
  Reading reading = {.file = bl_stack_file_open(import), .header = header, .thread_frames = thread_frames};
  for (char *line; (line = bl_stack_file_next(&reading.file));) {
    line = bl_skip_spaces(line);
    if (!read_header(&reading, line) && !(reading.sample.profile && read_frame(reading.file.frames, line)))
      bl_stack_file_skip(&reading.file);
  }
  end_sample(&reading);
  g_free(reading.rest);
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_perf_importer = {"perf", "sample", recognise, import_perf, .kind = BL_INPUT_EVENTS};
