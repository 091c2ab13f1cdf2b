/* The tuples that the agent sends: who is there, samples, counts, and what was asked for. */
#include "core/import/spool/reading.h"

#include "core/base/limits.h"
#include "core/term/label.h"

enum { MOST_ELEMENTS = 12, BINARY_HEADER = 5, LIST_HEADER = 5 };

typedef struct {
  BlTerm rest;
  uint32_t left;
} Items;

static Items items_of(BlTerm list) {
  return list.bytes[0] == BL_TAG_LIST
             ? (Items){{list.bytes + LIST_HEADER, list.size - LIST_HEADER}, bl_read_u32(list.bytes + 1)}
             : (Items){0};
}

static bool next_item(Items *items, BlTerm *item) {
  if (items->left == 0)
    return false;
  bl_term_measure(items->rest.bytes, items->rest.size, item);
  *items = (Items){{items->rest.bytes + item->size, items->rest.size - item->size}, items->left - 1};
  return true;
}

/* Passes over items of any other form. */
static bool next_tuple(Items *items, BlTerm *elements, uint32_t arity) {
  for (BlTerm item; next_item(items, &item);)
    if (bl_term_tuple(item, elements, arity) == arity)
      return true;
  return false;
}

static char *dup_text(BlTerm binary) {
  return binary.bytes[0] == BL_TAG_BINARY
             ? g_utf8_make_valid((const char *)binary.bytes + BINARY_HEADER,
                                 (gssize)MIN(binary.size - BINARY_HEADER, BL_MAX_NAME_BYTES))
             : g_strdup("");
}

static char *dup_atom(BlTerm atom) {
  char *text = bl_term_dup_atom(atom);
  return text ? text : g_strdup("");
}

static int64_t bounded(BlTerm integer, int64_t most) {
  int64_t value = 0;
  bl_term_integer(integer, &value);
  return CLAMP(value, 0, most);
}

static bool read_time(const BlSpoolReading *reading, BlTerm term, int64_t *wall_ns) {
  int64_t time_ns = 0;
  return bl_term_integer(term, &time_ns) && bl_spool_place_in_time(reading, time_ns, wall_ns);
}

static uint32_t intern_unless(BlSpoolReading *reading, BlTerm atom, const char *none) {
  return bl_term_is(atom, none) ? 0 : bl_intern_atom(reading->interner, atom);
}

/* {around, Text} or {name, Text, Spellings} */
static void read_expectations(BlSpoolReading *reading, BlTerm list) {
  BlTerm parts[3];
  Items items = items_of(list);
  if (next_tuple(&items, parts, 2))
    reading->around = dup_text(parts[1]);
  while (next_tuple(&items, parts, 3)) {
    Items spellings = items_of(parts[2]);
    for (BlTerm atom; next_item(&spellings, &atom) && bl_term_is_atom(atom);)
      g_array_append_vals(reading->spellings,
                          (uint32_t[]){reading->names->len, bl_intern_atom(reading->interner, atom)}, 2);
    g_ptr_array_add(reading->names, dup_text(parts[1]));
  }
}

/* Agent, TimeOffset, Time, Release, Recorder, Schedulers, Topology, HasRuns, HasEveryone, Expected, Own */
static bool read_node(BlSpoolReading *reading, const BlTerm *data) {
  BlPid agent;
  BlTerm sizes[3];
  if (reading->is_described || !bl_term_pid(data[0], &agent) ||
      !bl_term_integer(data[1], &reading->time_offset_ns) ||
      !read_time(reading, data[2], &reading->attached_ns) || bl_term_tuple(data[6], sizes, 3) != 3)
    return false;
  g_autofree char *release = dup_text(data[3]);
  g_autofree char *recorder = dup_atom(data[4]);
  reading->is_described = true;
  g_free(reading->name);
  reading->name = dup_atom(agent.node);
  reading->vm.address = bl_intern_pid(reading->interner, data[0]);
  reading->vm.facts = (BlVmFacts){g_intern_string(release),
                                  g_intern_string(recorder),
                                  {(uint32_t)bounded(sizes[0], BL_MAX_SCHEDULERS),
                                   (uint32_t)bounded(sizes[1], BL_MAX_SCHEDULERS),
                                   (uint32_t)bounded(sizes[2], BL_MAX_SCHEDULERS)}};
  reading->vm.schedulers = (uint32_t)bounded(data[5], BL_MAX_SCHEDULERS);
  reading->has_runs = bl_term_is(data[7], "true");
  reading->has_everyone = bl_term_is(data[8], "true");
  read_expectations(reading, data[9]);
  Items own = items_of(data[10]);
  for (BlTerm pid; next_item(&own, &pid);)
    bl_id_set_put(reading->own, bl_intern_pid(reading->interner, pid), bl_term_pid(pid, &agent));
  return true;
}

static bool read_clock(BlSpoolReading *reading, const BlTerm *data) {
  reading->vm.clock_error_ns = bounded(data[1], BL_WALL_CLOCK_MAX_NS);
  return bl_term_integer(data[0], &reading->vm.clock_offset_ns);
}

static bool read_started(BlSpoolReading *reading, const BlTerm *data) {
  reading->openings++;
  return read_time(reading, data[0], &reading->extent.from_ns);
}

static bool read_going_on(BlSpoolReading *reading, BlTerm time, int64_t *time_ns) {
  if (!read_time(reading, time, time_ns))
    return false;
  reading->extent.to_ns = MAX(reading->extent.to_ns, *time_ns);
  return true;
}

static bool read_ended(BlSpoolReading *reading, const BlTerm *data) {
  return read_going_on(reading, data[0], &(int64_t){0});
}

static bool add_resident(BlSpoolReading *reading, BlHint hint, uint32_t location) {
  if (!hint.address)
    return false;
  bl_definitions_add_hint(reading->import->definitions, hint);
  bl_id_set_put(reading->registered, hint.name, hint.name != 0);
  /* The cheap modes also describe those that they meet later. */
  if (reading->openings == 0 || reading->has_runs)
    g_array_append_vals(reading->residents, &(BlResident){hint.address, location}, 1);
  return true;
}

/* Pid, Name, [Label], Entry, Behaviour, Parent, Location, Links */
static bool read_process(BlSpoolReading *reading, const BlTerm *data) {
  BlInterner *interner = reading->interner;
  BlTerm label;
  BlHint hint = {.address = bl_intern_pid(interner, data[0]),
                 .name = bl_intern_atom(interner, data[1]),
                 .label = bl_term_list(data[2], &label, 1) == 1 ? bl_intern_term_label(interner, label) : 0,
                 .entry = bl_intern_mfa(interner, data[3]),
                 .kind = intern_unless(reading, data[4], "undefined"),
                 .parent = bl_intern_pid(interner, data[5])};
  Items links = items_of(data[7]);
  for (BlTerm other; reading->openings == 0 && next_item(&links, &other);)
    g_array_append_vals(reading->links,
                        &(BlEvent){.subject = hint.address, .peer = bl_intern_pid(interner, other)}, 1);
  return add_resident(reading, hint, bl_intern_mfa(interner, data[6]));
}

/* Port, Name, Driver, Owner */
static bool read_port(BlSpoolReading *reading, const BlTerm *data) {
  g_autofree char *driver = dup_text(data[2]);
  return add_resident(reading,
                      (BlHint){.address = bl_intern_pid(reading->interner, data[0]),
                               .name = bl_intern_atom(reading->interner, data[1]),
                               .kind = bl_intern_text(reading->interner, driver),
                               .parent = bl_intern_pid(reading->interner, data[3])},
                      0);
}

/* Module, Name, Arity, Index: the real name of a fun that the NIF could only number. */
static bool read_lambda(BlSpoolReading *reading, const BlTerm *data) {
  BlFun real;
  if (!bl_term_name_function(data, &real))
    return false;
  BlFun numbered = {.module = data[0], .index = (uint32_t)bounded(data[3], UINT32_MAX)};
  bl_definitions_rename_function(reading->import->definitions, bl_intern_fun(reading->interner, &numbered),
                                 bl_intern_fun(reading->interner, &real));
  return true;
}

static bool read_group(BlSpoolReading *reading, const BlTerm *data) {
  BlLog *log = reading->import->log;
  g_autoptr(GString) label = g_string_new(NULL);
  bl_label_term(label, data[0]);
  g_autofree char *name = bl_term_dup_atom(data[0]);
  BlGroupChange change = {
      .time_ns = BL_UNKNOWN, .group = g_intern_string(name ? name : label->str), .joins = true};
  Items nodes = items_of(data[1]);
  for (BlTerm node; log->changes->len < BL_MAX_GROUP_CHANGES && next_item(&nodes, &node);) {
    g_autofree char *member = dup_atom(node);
    if ((change.site = bl_log_name_node(log, member)) != BL_NO_SITE)
      g_array_append_val(log->changes, change);
  }
  log->source.contents |= BL_HAS_GROUPS;
  log->records++;
  return true;
}

/* Name, Unit, RunQueue */
static bool read_series(BlSpoolReading *reading, const BlTerm *data) {
  g_autofree char *name = dup_text(data[0]);
  g_autofree char *unit = dup_atom(data[1]);
  BlLogSeries *series = bl_log_add_series(reading->import->log, name, g_intern_string(unit));
  if (series)
    series->run_queue = (uint32_t)bounded(data[2], BL_MAX_SCHEDULERS);
  return true;
}

/* Time, [{Series, Value}] */
static bool read_samples(BlSpoolReading *reading, const BlTerm *data) {
  BlLog *log = reading->import->log;
  BlReading sample = {0};
  BlTerm pair[2];
  if (!read_going_on(reading, data[0], &sample.time_ns))
    return false;
  log->records++;
  for (Items values = items_of(data[1]); next_tuple(&values, pair, 2);) {
    int64_t place = bounded(pair[0], BL_MAX_SERIES);
    if (place < log->series->len && bl_term_number(pair[1], &sample.value))
      g_array_append_val(((BlLogSeries *)log->series->pdata[place])->readings, sample);
  }
  return true;
}

static BlEvent new_sample(BlSpoolReading *reading, const char *profile, BlProfileShape shape, BlUnit unit) {
  return (BlEvent){.size = bl_definitions_intern_profile(reading->import->definitions, profile, shape, unit),
                   .scheduler = BL_NO_SCHEDULER,
                   .kind = BL_EVENT_SAMPLE};
}

/* Time, [{Pid, [Function]}] */
static bool read_stacks(BlSpoolReading *reading, const BlTerm *data) {
  enum { DEEPEST = 64 };
  BlDefinitions *definitions = reading->import->definitions;
  BlEvent sample = new_sample(reading, "stacks", BL_SHAPE_STACKS, BL_UNIT_SAMPLES);
  BlTerm pair[2];
  if (!sample.size || !read_going_on(reading, data[0], &sample.time_ns))
    return false;
  reading->vm.contents |= BL_HAS_VM_STACKS;
  for (Items stacks = items_of(data[1]); next_tuple(&stacks, pair, 2);) {
    uint32_t functions[DEEPEST];
    size_t depth = 0;
    Items frames = items_of(pair[1]);
    for (BlTerm frame; depth < DEEPEST && next_item(&frames, &frame);)
      depth += (functions[depth] = bl_intern_mfa(reading->interner, frame)) != 0;
    sample.subject = bl_intern_pid(reading->interner, pair[0]);
    sample.text = bl_definitions_intern_stack(definitions, functions, depth);
    sample.weight = 1;
    bl_definitions_count_samples(definitions, sample.size, 1);
    bl_spool_emit(reading, sample);
  }
  return true;
}

/* Function, [{Pid, Calls, Microseconds}] */
static bool read_counts(BlSpoolReading *reading, const BlTerm *data) {
  uint32_t function = bl_intern_mfa(reading->interner, data[0]);
  BlEvent figure = new_sample(reading, BL_COUNTED_PROFILE, BL_SHAPE_GRAPH, BL_UNIT_NS);
  BlTerm row[3];
  if (!function || !figure.size)
    return false;
  reading->vm.contents |= BL_HAS_CALL_COUNTERS;
  figure.clock = BL_CLOCK_NONE;
  figure.text = bl_definitions_intern_stack(reading->import->definitions, &function, 1);
  for (Items rows = items_of(data[1]); next_tuple(&rows, row, 3);) {
    figure.subject = bl_intern_pid(reading->interner, row[0]);
    figure.role = BL_MEASURE_CALLS;
    figure.weight = (double)bounded(row[1], BL_TIME_MAX);
    bl_spool_emit(reading, figure);
    figure.role = BL_MEASURE_OWN;
    figure.weight = (double)bounded(row[2], BL_TIME_MAX / 1000) * 1000;
    bl_spool_emit(reading, figure);
  }
  return true;
}

static bool read_pattern(BlSpoolReading *reading, const BlTerm *data) {
  g_ptr_array_add(reading->patterns, dup_text(data[0]));
  return true;
}

/* Pattern, {Module, Function, Arity} */
static bool read_wanted(BlSpoolReading *reading, const BlTerm *data) {
  BlTerm parts[3];
  if (bl_term_tuple(data[1], parts, 3) != 3)
    return false;
  BlWanted wanted = {
      (uint32_t)bounded(data[0], reading->patterns->len),
      {.module = intern_unless(reading, parts[0], "_"),
       .name = intern_unless(reading, parts[1], "_"),
       .arity = bl_term_is_atom(parts[2]) ? UINT32_MAX : (uint32_t)bounded(parts[2], UINT8_MAX)}};
  g_array_append_val(reading->wanted, wanted);
  return true;
}

static bool read_matched(BlSpoolReading *reading, const BlTerm *data) {
  uint32_t pattern = (uint32_t)bounded(data[0], reading->patterns->len);
  bl_id_set_put(reading->matched, pattern, pattern != 0);
  return true;
}

/* Time or `early`, Scheduler, Event */
static bool read_event(BlSpoolReading *reading, const BlTerm *data) {
  BlSpooledEvent event = {.time_ns = BL_EARLY,
                          .scheduler = bl_term_is_atom(data[1])
                                           ? BL_NO_SCHEDULER
                                           : (uint16_t)bounded(data[1], BL_MAX_SCHEDULERS)};
  bl_term_integer(data[0], &event.time_ns);
  event.count = bl_term_tuple(data[2], event.elements, BL_MOST_EVENT_ELEMENTS);
  return bl_spool_read_event(reading, &event);
}

static bool read_record(BlSpoolReading *reading, BlTerm record) {
  static const struct {
    const char *tag;
    uint8_t n_data;
    bool (*read)(BlSpoolReading *reading, const BlTerm *data);
  } kinds[] = {
      {"node", 11, read_node},      {"clock", 2, read_clock},     {"event", 3, read_event},
      {"process", 8, read_process}, {"port", 4, read_port},       {"samples", 2, read_samples},
      {"series", 3, read_series},   {"stacks", 2, read_stacks},   {"counts", 2, read_counts},
      {"lambda", 4, read_lambda},   {"group", 2, read_group},     {"started", 1, read_started},
      {"ended", 1, read_ended},     {"pattern", 1, read_pattern}, {"wanted", 2, read_wanted},
      {"matched", 1, read_matched},
  };
  BlTerm elements[MOST_ELEMENTS];
  for (size_t i = 0; i < (reading->is_described ? G_N_ELEMENTS(kinds) : 2); i++)
    if (bl_term_is_tagged(record, 1 + kinds[i].n_data, kinds[i].tag))
      return bl_term_tuple(record, elements, MOST_ELEMENTS) && kinds[i].read(reading, elements + 1);
  return false;
}

bool bl_spool_read_records(BlSpoolReading *reading, BlTerm list) {
  bool is_sound = true;
  Items records = items_of(list);
  for (BlTerm record; next_item(&records, &record);)
    is_sound &= read_record(reading, record);
  return is_sound;
}
