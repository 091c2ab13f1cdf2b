/* The tuples that the agent sends: who is there, stacks, counts, and what was asked for. */
#include "core/import/spool/reading.h"

#include "core/base/limits.h"
#include "core/base/warnings.h"
#include "core/term/items.h"

enum { MOST_ELEMENTS = 12 };

char *bl_spool_dup_atom(BlTerm atom) {
  char *text = bl_term_dup_atom(atom);
  return text ? text : g_strdup("");
}

int64_t bl_spool_bounded(BlTerm integer, int64_t most) {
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
  BlItems items = bl_items_of(list);
  if (reading->around)
    return;
  if (bl_items_next_tuple(&items, parts, 2))
    reading->around = bl_term_dup_text(parts[1], BL_MAX_NAME_BYTES);
  while (bl_items_next_tuple(&items, parts, 3)) {
    BlItems spellings = bl_items_of(parts[2]);
    for (BlTerm atom; bl_items_next(&spellings, &atom) && bl_term_is_atom(atom);)
      g_array_append_vals(reading->spellings,
                          (uint32_t[]){reading->names->len, bl_intern_atom(reading->interner, atom)}, 2);
    g_ptr_array_add(reading->names, bl_term_dup_text(parts[1], BL_MAX_NAME_BYTES));
  }
}

/* Agent, TimeOffset, Time, Release, Recorder, Schedulers, Topology, HasRuns, HasEveryone, Expected, Own */
static bool read_node(BlSpoolReading *reading, const BlTerm *data) {
  BlPid agent;
  BlTerm sizes[3];
  if (!bl_term_pid(data[0], &agent) || !bl_term_integer(data[1], &reading->episode.time_offset_ns) ||
      !read_time(reading, data[2], &reading->episode.attached_ns) || bl_term_tuple(data[6], sizes, 3) != 3)
    return false;
  g_autofree char *release = bl_term_dup_text(data[3], BL_MAX_NAME_BYTES);
  g_autofree char *recorder = bl_spool_dup_atom(data[4]);
  reading->episode.is_described = true;
  g_free(reading->name);
  reading->name = bl_spool_dup_atom(agent.node);
  reading->episode.agent = bl_intern_pid(reading->interner, data[0]);
  reading->episode.home = (BlAddress){.source = reading->import->source,
                                      .node = bl_intern_atom(reading->interner, agent.node),
                                      .creation = agent.creation};
  reading->episode.facts = (BlVmFacts){g_intern_string(release),
                                       g_intern_string(recorder),
                                       {(uint32_t)bl_spool_bounded(sizes[0], BL_MAX_SCHEDULERS),
                                        (uint32_t)bl_spool_bounded(sizes[1], BL_MAX_SCHEDULERS),
                                        (uint32_t)bl_spool_bounded(sizes[2], BL_MAX_SCHEDULERS)}};
  reading->vm.schedulers = (uint32_t)bl_spool_bounded(data[5], BL_MAX_SCHEDULERS);
  reading->episode.has_runs = bl_term_is(data[7], "true");
  reading->episode.has_everyone = bl_term_is(data[8], "true");
  read_expectations(reading, data[9]);
  BlItems own = bl_items_of(data[10]);
  for (BlTerm pid; bl_items_next(&own, &pid);)
    bl_id_set_put(reading->own, bl_intern_pid(reading->interner, pid), bl_term_pid(pid, &agent));
  return true;
}

static bool read_clock(BlSpoolReading *reading, const BlTerm *data) {
  reading->vm.clock_error_ns = bl_spool_bounded(data[1], BL_WALL_CLOCK_MAX_NS);
  return bl_term_integer(data[0], &reading->vm.clock_offset_ns);
}

static bool read_started(BlSpoolReading *reading, const BlTerm *data) {
  BlSpoolEpisode *episode = &reading->episode;
  int64_t time_ns = 0;
  if (!bl_term_integer(data[0], &time_ns) ||
      !bl_spool_place_in_time(reading, MAX(time_ns, episode->since_ns), &episode->extent.from_ns))
    return false;
  episode->openings++;
  episode->has_lost_start = time_ns < episode->since_ns;
  return true;
}

bool bl_spool_read_going_on(BlSpoolReading *reading, BlTerm time, int64_t *time_ns) {
  if (!read_time(reading, time, time_ns))
    return false;
  reading->episode.extent.to_ns = MAX(reading->episode.extent.to_ns, *time_ns);
  return true;
}

static bool read_ended(BlSpoolReading *reading, const BlTerm *data) {
  reading->episode.has_ended = true;
  return bl_spool_read_going_on(reading, data[0], &(int64_t){0});
}

static bool add_resident(BlSpoolReading *reading, BlHint hint, uint32_t location, bool is_suspended) {
  if (!hint.address)
    return false;
  bl_definitions_add_hint(reading->import->definitions, hint);
  bl_id_set_put(reading->registered, hint.name, hint.name != 0);
  /* The cheap modes also describe those that they meet later. */
  if (reading->episode.openings == 0 || reading->episode.has_runs)
    g_array_append_vals(reading->episode.residents, &(BlResident){hint.address, location, is_suspended}, 1);
  return true;
}

static BlHint read_hint(BlSpoolReading *reading, const BlTerm *data) {
  BlInterner *interner = reading->interner;
  BlTerm label;
  return (BlHint){.address = bl_intern_pid(interner, data[0]),
                  .name = bl_intern_atom(interner, data[1]),
                  .label = bl_term_list(data[2], &label, 1) == 1 ? bl_intern_name_label(interner, label) : 0,
                  .entry = bl_intern_mfa(interner, data[3]),
                  .kind = intern_unless(reading, data[4], "undefined"),
                  .parent = bl_intern_pid(interner, data[5])};
}

/* Pid, Name, [Label], Entry, Behaviour, Parent, Location, Links */
static bool read_process(BlSpoolReading *reading, const BlTerm *data) {
  BlHint hint = read_hint(reading, data);
  BlItems links = bl_items_of(data[7]);
  for (BlTerm other; reading->episode.openings == 0 && bl_items_next(&links, &other);)
    g_array_append_vals(reading->episode.links,
                        &(BlEvent){.subject = hint.address, .peer = bl_intern_pid(reading->interner, other)},
                        1);
  return add_resident(reading, hint, bl_intern_mfa(reading->interner, data[6]),
                      bl_term_is(data[6], "suspended"));
}

/* The same, of a process that has already been listed. */
static bool read_described(BlSpoolReading *reading, const BlTerm *data) {
  BlHint hint = read_hint(reading, data);
  if (hint.address)
    bl_definitions_add_hint(reading->import->definitions, hint);
  return hint.address != 0;
}

/* [Fact] */
static bool read_facts(BlSpoolReading *reading, const BlTerm *data) {
  static const struct {
    const char *name;
    BlContents contents;
    const char *warning;
  } facts[] = {
      {"traces_gc", BL_HAS_GC_TRACED, NULL},
      {"traces_messages", BL_HAS_MESSAGES_TRACED, NULL},
      {"never_spins", BL_HAS_NO_BUSY_WAIT, NULL},
      {"guesses_states", 0, "is a VM that does not show preemptions to the recorder, so they are inferred."},
      {"missed_boot", 0, "had started its applications before it could be recorded, so its boot is missing."},
  };
  BlItems names = bl_items_of(data[0]);
  for (BlTerm name; bl_items_next(&names, &name);) {
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
      if (!bl_term_is(name, facts[i].name))
        continue;
      reading->vm.contents |= facts[i].contents;
      if (facts[i].warning && reading->stretches == 0)
        bl_warn(reading->import->warnings, facts[i].name, 1, "%s %s", reading->name, facts[i].warning);
    }
  }
  return true;
}

/* The last time at which the trace flags were still set, and the first at which they were not. */
static bool read_cleared(BlSpoolReading *reading, const BlTerm *data) {
  for (int i = 0; i < 2; i++) {
    int64_t time_ns = 0;
    if (!bl_spool_read_going_on(reading, data[i], &time_ns))
      return false;
    bl_spool_add_mark(reading, BL_EVENT_PAUSE, time_ns);
  }
  reading->vm.has_pauses = true;
  bl_warn(
      reading->import->warnings, "cleared", 1,
      "%s had its trace flags cleared by another tool. From then on its processes’ states are unknown, and "
      "only its counters were recorded.",
      reading->name);
  return true;
}

/* Port, Name, Driver, Owner */
static bool read_port(BlSpoolReading *reading, const BlTerm *data) {
  g_autofree char *driver = bl_term_dup_text(data[2], BL_MAX_NAME_BYTES);
  return add_resident(reading,
                      (BlHint){.address = bl_intern_pid(reading->interner, data[0]),
                               .name = bl_intern_atom(reading->interner, data[1]),
                               .kind = bl_intern_program(reading->interner, driver),
                               .parent = bl_intern_pid(reading->interner, data[3])},
                      0, false);
}

/* Module, Name, Arity, Index: the real name of a fun that the NIF could only number. */
static bool read_lambda(BlSpoolReading *reading, const BlTerm *data) {
  BlFun real;
  if (!bl_term_name_function(data, &real))
    return false;
  BlFun numbered = {
      .module = data[0], .arity = real.arity, .index = (uint32_t)bl_spool_bounded(data[3], UINT32_MAX)};
  bl_definitions_rename_function(reading->import->definitions, bl_intern_fun(reading->interner, &numbered),
                                 bl_intern_fun(reading->interner, &real));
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
  if (!sample.size || !bl_spool_read_going_on(reading, data[0], &sample.time_ns))
    return false;
  reading->vm.contents |= BL_HAS_VM_STACKS;
  for (BlItems stacks = bl_items_of(data[1]); bl_items_next_tuple(&stacks, pair, 2);) {
    uint32_t functions[DEEPEST];
    size_t depth = 0;
    BlItems frames = bl_items_of(pair[1]);
    for (BlTerm frame; depth < DEEPEST && bl_items_next(&frames, &frame);)
      depth += (functions[depth] = bl_intern_mfa(reading->interner, frame)) != 0;
    sample.subject = bl_intern_pid(reading->interner, pair[0]);
    sample.text = bl_definitions_intern_stack(definitions, functions, depth);
    sample.weight = 1;
    bl_definitions_count_samples(definitions, sample.size, 1);
    bl_batch_add(&reading->batch, sample);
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
  for (BlItems rows = bl_items_of(data[1]); bl_items_next_tuple(&rows, row, 3);) {
    figure.subject = bl_intern_pid(reading->interner, row[0]);
    figure.role = BL_MEASURE_CALLS;
    figure.weight = (double)bl_spool_bounded(row[1], BL_TIME_MAX);
    bl_batch_add(&reading->batch, figure);
    figure.role = BL_MEASURE_OWN;
    figure.weight = (double)bl_spool_bounded(row[2], BL_TIME_MAX / 1000) * 1000;
    bl_batch_add(&reading->batch, figure);
  }
  return true;
}

static bool read_pattern(BlSpoolReading *reading, const BlTerm *data) {
  char *pattern = bl_term_dup_text(data[0], BL_MAX_NAME_BYTES);
  /* Each episode of a history has the same ones. */
  if (reading->stretches > 0 &&
      g_ptr_array_find_with_equal_func(reading->patterns, pattern, g_str_equal, NULL))
    g_free(pattern);
  else
    g_ptr_array_add(reading->patterns, pattern);
  return true;
}

/* Pattern, {Module, Function, Arity} */
static bool read_wanted(BlSpoolReading *reading, const BlTerm *data) {
  BlTerm parts[3];
  if (bl_term_tuple(data[1], parts, 3) != 3)
    return false;
  BlWanted wanted = {
      (uint32_t)bl_spool_bounded(data[0], reading->patterns->len),
      {.module = intern_unless(reading, parts[0], "_"),
       .name = intern_unless(reading, parts[1], "_"),
       .arity = bl_term_is_atom(parts[2]) ? UINT32_MAX : (uint32_t)bl_spool_bounded(parts[2], UINT8_MAX)}};
  g_array_append_val(reading->wanted, wanted);
  return true;
}

static bool read_matched(BlSpoolReading *reading, const BlTerm *data) {
  uint32_t pattern = (uint32_t)bl_spool_bounded(data[0], reading->patterns->len);
  bl_id_set_put(reading->matched, pattern, pattern != 0);
  return true;
}

/* Time or `early`, Scheduler, Event */
static bool read_event(BlSpoolReading *reading, const BlTerm *data) {
  BlSpooledEvent event = {.time_ns = BL_EARLY,
                          .scheduler = bl_term_is_atom(data[1])
                                           ? BL_NO_SCHEDULER
                                           : (uint16_t)bl_spool_bounded(data[1], BL_MAX_SCHEDULERS)};
  bl_term_integer(data[0], &event.time_ns);
  event.count = bl_term_tuple(data[2], event.elements, BL_MOST_EVENT_ELEMENTS);
  return bl_spool_read_event(reading, &event);
}

static bool read_probe_offset(BlSpoolReading *reading, const BlTerm *data) {
  return bl_term_integer(data[0], &reading->episode.probe_offset_ns);
}

static const BlSpoolRecordKind *find_kind(const BlSpoolRecordKind *kind, BlTerm record) {
  while (kind->tag && !bl_term_is_tagged(record, 1 + kind->n_data, kind->tag))
    kind++;
  return kind->tag ? kind : NULL;
}

static bool read_record(BlSpoolReading *reading, BlTerm record) {
  static const BlSpoolRecordKind openers[] = {{"node", 11, read_node}, {"clock", 2, read_clock}, {0}};
  static const BlSpoolRecordKind kinds[] = {
      {"event", 3, read_event},         {"process", 8, read_process},
      {"described", 8, read_described}, {"facts", 1, read_facts},
      {"cleared", 2, read_cleared},     {"port", 4, read_port},
      {"stacks", 2, read_stacks},       {"counts", 2, read_counts},
      {"lambda", 4, read_lambda},       {"started", 1, read_started},
      {"ended", 1, read_ended},         {"pattern", 1, read_pattern},
      {"wanted", 2, read_wanted},       {"matched", 1, read_matched},
      {"probes", 1, read_probe_offset}, {0},
  };
  const BlSpoolRecordKind *kind = find_kind(reading->episode.is_described ? kinds : openers, record);
  if (!kind && reading->episode.is_described)
    kind = find_kind(bl_spool_sample_kinds, record);
  BlTerm elements[MOST_ELEMENTS];
  return kind && bl_term_tuple(record, elements, MOST_ELEMENTS) && kind->read(reading, elements + 1);
}

bool bl_spool_read_records(BlSpoolReading *reading, BlTerm list) {
  bool is_sound = true;
  BlItems records = bl_items_of(list);
  for (BlTerm record; bl_items_next(&records, &record);)
    is_sound &= read_record(reading, record);
  return is_sound;
}
