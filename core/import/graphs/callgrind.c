/* The callgrind format, as Valgrind, eep, erlgrind and OProfile write it. Each event is a profile. */
#include "core/import/graphs/costs.h"

#include "core/base/limits.h"

#include <string.h>

typedef struct {
  BlStackFile file;
  /* Of the part of the file that the last "events:" began. */
  BlCosts *costs;
  guint events;
  uint32_t profiles[BL_MAX_PROFILES];
  double scales[BL_MAX_PROFILES];
  guint positions;
  /* Compressed names, by their number. */
  GHashTable *functions;
  GHashTable *objects;
  GStringChunk *names;
  const char *object;
  const char *callee_object; /* NULL for the caller's own */
  BlCostCentre caller;
  BlCostCentre callee;
  double calls; /* that the next cost line is for; negative if it is the caller's own */
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, 60, "^events: *\\w") &&
         bl_lines_head_matches(head, size, 200, "^f[ln]=");
}

static void end_part(Reading *reading) {
  if (reading->costs)
    bl_costs_emit(reading->costs, &reading->file, reading->profiles);
  g_clear_pointer(&reading->costs, bl_costs_free);
}

/* eep and erlgrind call their microseconds "Time". */
static void read_events(Reading *reading, char *names) {
  end_part(reading);
  reading->events = 0;
  char *rest = NULL;
  for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    bool is_microseconds = g_ascii_strcasecmp(name, "Time") == 0;
    bool is_time = is_microseconds || g_ascii_strcasecmp(name, "Nanoseconds") == 0;
    uint32_t profile =
        bl_stack_file_profile(&reading->file, name, BL_SHAPE_GRAPH, is_time ? BL_UNIT_NS : BL_UNIT_EVENTS);
    if (reading->events == BL_MAX_PROFILES)
      break;
    reading->profiles[reading->events] = profile;
    reading->scales[reading->events++] = is_microseconds ? 1000 : 1;
  }
  reading->costs = bl_costs_new(reading->events);
}

static bool read_header(Reading *reading, const char *key, char *value) {
  static const char *const unused[] = {"version", "creator", "pid",     "thread", "part", "cmd",
                                       "desc",    "event",   "summary", "totals", NULL};
  if (g_ascii_strcasecmp(key, "events") == 0) {
    read_events(reading, value);
  } else if (g_ascii_strcasecmp(key, "positions") == 0) {
    char *rest = NULL;
    reading->positions = 0;
    for (char *word = strtok_r(value, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
      reading->positions++;
  } else {
    return g_strv_contains(unused, key);
  }
  return true;
}

/* "(12) name" gives a name its number, and "(12)" uses it. NULL for a number that has none. */
static const char *expand(Reading *reading, GHashTable *known, char *text) {
  char *end = text;
  uint64_t number = text[0] == '(' && g_ascii_isdigit(text[1]) ? g_ascii_strtoull(text + 1, &end, 10) : 0;
  if (*end != ')')
    return g_string_chunk_insert_const(reading->names, text);
  if (end[1])
    g_hash_table_insert(known, GSIZE_TO_POINTER(number),
                        g_string_chunk_insert_const(reading->names, bl_skip_spaces(end + 1)));
  return g_hash_table_lookup(known, GSIZE_TO_POINTER(number));
}

/* eep and erlgrind give the process as the object. */
static BlCostCentre name_centre(Reading *reading, char *text, const char *object) {
  g_autofree char *name = g_strdup(expand(reading, reading->functions, text));
  BlCostCentre centre = {.process = bl_stack_file_process(&reading->file, object)};
  if (!name)
    return centre;
  char *level = strrchr(name, '\'');
  centre.is_recursive = level && level[1] && !level[1 + strspn(level + 1, "0123456789")];
  if (centre.is_recursive)
    *level = '\0';
  centre.function = centre.process
                        ? bl_frames_erlang_function(reading->file.frames, name)
                        : bl_frames_function(reading->file.frames, name,
                                             strrchr(object, '/') ? strrchr(object, '/') + 1 : object);
  return centre;
}

static bool read_specification(Reading *reading, const char *key, char *value) {
  static const char *const unused[] = {"fl", "fi", "fe", "cfi", "cfl", "jfi", "jump", "jcnd", NULL};
  if (g_str_equal(key, "fn"))
    return (reading->caller = name_centre(reading, value, reading->object)).function;
  if (g_str_equal(key, "cfn")) {
    const char *object = reading->callee_object ? g_steal_pointer(&reading->callee_object) : reading->object;
    return (reading->callee = name_centre(reading, value, object)).function;
  }
  if (g_str_equal(key, "jfn"))
    return expand(reading, reading->functions, value);
  if (g_str_equal(key, "calls")) {
    reading->calls = 0;
    return bl_parse_amount(strsep(&value, " "), &reading->calls);
  }
  if (!g_str_equal(key, "ob") && !g_str_equal(key, "cob"))
    return g_strv_contains(unused, key);
  const char *object = expand(reading, reading->objects, value);
  *(key[0] == 'c' ? &reading->callee_object : &reading->object) = object ? object : "";
  return object;
}

static bool read_costs(Reading *reading, char *line) {
  double values[BL_MAX_PROFILES] = {0};
  double calls = reading->calls;
  reading->calls = -1;
  char *rest = NULL;
  guint count = 0;
  for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest), count++) {
    guint event = count - reading->positions;
    if (count < reading->positions)
      continue;
    if (event >= reading->events || !bl_parse_amount(word, &values[event]))
      return false;
    values[event] *= reading->scales[event];
  }
  if (!reading->costs || !reading->caller.function || (calls >= 0 && !reading->callee.function))
    return false;
  if (calls >= 0)
    bl_costs_add_call(reading->costs, reading->caller, reading->callee, calls, values);
  else
    bl_costs_add_own(reading->costs, reading->caller, values);
  return true;
}

static bool read_line(Reading *reading, char *line) {
  if (strchr("0123456789+-*", line[0]))
    return read_costs(reading, line);
  char *sign = line + strcspn(line, "=:");
  char kind = *sign;
  if (!kind)
    return false;
  *sign = '\0';
  return (kind == '=' ? read_specification : read_header)(reading, line, bl_skip_spaces(sign + 1));
}

static bool import_callgrind(const BlImport *import, GError **error) {
  g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
  g_autoptr(GStringChunk) names = g_string_chunk_new(16384);
  Reading reading = {.file = bl_stack_file_open(import),
                     .positions = 1,
                     .functions = functions,
                     .objects = objects,
                     .names = names,
                     .object = "",
                     .calls = -1};
  for (char *line; (line = bl_stack_file_next(&reading.file));)
    if (!read_line(&reading, bl_skip_spaces(line)))
      bl_stack_file_skip(&reading.file);
  end_part(&reading);
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_callgrind_importer = {"callgrind", "cost", recognise, import_callgrind,
                                          .kind = BL_INPUT_EVENTS};
