/* The tuples that the agent sends: who is there, and what was asked for. */
#include "core/import/spool/decoder-private.h"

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

static bool read_time(const BlSpoolDecoder *decoder, BlTerm term, int64_t *wall_ns) {
  int64_t time_ns = 0;
  return bl_term_integer(term, &time_ns) && bl_spool_place_in_time(decoder, time_ns, wall_ns);
}

static uint32_t intern_unless(BlSpoolDecoder *decoder, BlTerm atom, const char *none) {
  return bl_term_is(atom, none) ? 0 : bl_intern_atom(decoder->interner, atom);
}

/* {around, Text} or {name, Text, Spellings} */
static void read_expectations(BlSpoolDecoder *decoder, BlTerm list) {
  BlTerm parts[3];
  BlItems items = bl_items_of(list);
  if (bl_items_next_tuple(&items, parts, 2))
    decoder->around = bl_term_dup_text(parts[1], BL_MAX_NAME_BYTES);
  while (bl_items_next_tuple(&items, parts, 3)) {
    BlItems spellings = bl_items_of(parts[2]);
    for (BlTerm atom; bl_items_next(&spellings, &atom) && bl_term_is_atom(atom);)
      g_array_append_vals(decoder->spellings,
                          (uint32_t[]){decoder->names->len, bl_intern_atom(decoder->interner, atom)}, 2);
    g_ptr_array_add(decoder->names, bl_term_dup_text(parts[1], BL_MAX_NAME_BYTES));
  }
}

/* Agent, TimeOffset, Time, Release, Recorder, Schedulers, Topology, HasRuns, HasEveryone, Expected, Own */
static bool read_node(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlPid agent;
  BlTerm sizes[3];
  if (!bl_term_pid(data[0], &agent) || !bl_term_integer(data[1], &decoder->time_offset_ns) ||
      !read_time(decoder, data[2], &decoder->attached_ns) || bl_term_tuple(data[6], sizes, 3) != 3)
    return false;
  g_autofree char *release = bl_term_dup_text(data[3], BL_MAX_NAME_BYTES);
  g_autofree char *recorder = bl_spool_dup_atom(data[4]);
  decoder->is_described = true;
  g_free(decoder->name);
  decoder->name = bl_spool_dup_atom(agent.node);
  decoder->vm.address = bl_intern_pid(decoder->interner, data[0]);
  decoder->home = (BlAddress){.source = decoder->import.source,
                              .node = bl_intern_atom(decoder->interner, agent.node),
                              .creation = agent.creation};
  decoder->vm.facts = (BlVmFacts){g_intern_string(release),
                                  g_intern_string(recorder),
                                  {(uint32_t)bl_spool_bounded(sizes[0], BL_MAX_SCHEDULERS),
                                   (uint32_t)bl_spool_bounded(sizes[1], BL_MAX_SCHEDULERS),
                                   (uint32_t)bl_spool_bounded(sizes[2], BL_MAX_SCHEDULERS)},
                                  .host = NULL};
  decoder->vm.schedulers = (uint32_t)bl_spool_bounded(data[5], BL_MAX_SCHEDULERS);
  decoder->has_runs = bl_term_is(data[7], "true");
  decoder->has_everyone = bl_term_is(data[8], "true");
  read_expectations(decoder, data[9]);
  BlItems own = bl_items_of(data[10]);
  for (BlTerm pid; bl_items_next(&own, &pid);)
    bl_id_set_put(decoder->own, bl_intern_pid(decoder->interner, pid), bl_term_pid(pid, &agent));
  return true;
}

/* Host, Program */
static bool read_host(BlSpoolDecoder *decoder, const BlTerm *data) {
  g_autofree char *host = bl_term_dup_text(data[0], BL_MAX_NAME_BYTES);
  g_autofree char *program = bl_term_dup_text(data[1], BL_MAX_NAME_BYTES);
  decoder->vm.facts.host = g_intern_string(host);
  decoder->vm.facts.program = g_intern_string(program);
  return true;
}

static bool read_clock(BlSpoolDecoder *decoder, const BlTerm *data) {
  decoder->vm.clock_error_ns = bl_spool_bounded(data[1], BL_WALL_CLOCK_MAX_NS);
  return bl_term_integer(data[0], &decoder->vm.clock_offset_ns);
}

static bool read_started(BlSpoolDecoder *decoder, const BlTerm *data) {
  if (!read_time(decoder, data[0], &decoder->extent.from_ns))
    return false;
  decoder->openings++;
  return true;
}

bool bl_spool_read_going_on(BlSpoolDecoder *decoder, BlTerm time, int64_t *time_ns) {
  if (!read_time(decoder, time, time_ns))
    return false;
  decoder->extent.to_ns = MAX(decoder->extent.to_ns, *time_ns);
  return true;
}

static bool read_ended(BlSpoolDecoder *decoder, const BlTerm *data) {
  decoder->has_ended = true;
  return bl_spool_read_going_on(decoder, data[0], &(int64_t){0});
}

static bool add_existing(BlSpoolDecoder *decoder, BlHint hint, uint32_t location, bool is_suspended) {
  if (!hint.address)
    return false;
  bl_definitions_add_hint(decoder->import.definitions, hint);
  bl_id_set_put(decoder->registered, hint.name, hint.name != 0);
  decoder->has_existing = true;
  /* The cheap modes also describe those that they meet later. */
  if (decoder->openings == 0 || decoder->has_runs)
    g_array_append_vals(decoder->existing, &(BlExisting){hint.address, location, is_suspended}, 1);
  return true;
}

static BlHint read_hint(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlInterner *interner = decoder->interner;
  BlTerm label;
  return (BlHint){.address = bl_intern_pid(interner, data[0]),
                  .name = bl_intern_atom(interner, data[1]),
                  .label =
                      bl_term_list(data[2], &label, 1) == 1 ? bl_intern_process_label(interner, label) : 0,
                  .entry = bl_intern_mfa(interner, data[3]),
                  .kind = intern_unless(decoder, data[4], "undefined"),
                  .parent = bl_intern_pid(interner, data[5])};
}

/* Pid, Name, [Label], Entry, Behaviour, Parent, Location, Links */
static bool read_process(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlHint hint = read_hint(decoder, data);
  BlItems links = bl_items_of(data[7]);
  for (BlTerm other; decoder->openings == 0 && bl_items_next(&links, &other);)
    g_array_append_vals(decoder->links,
                        &(BlEvent){.subject = hint.address, .peer = bl_intern_pid(decoder->interner, other)},
                        1);
  return add_existing(decoder, hint, bl_intern_mfa(decoder->interner, data[6]),
                      bl_term_is(data[6], "suspended"));
}

/* The same, of a process that has already been listed. */
static bool read_described(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlHint hint = read_hint(decoder, data);
  if (hint.address)
    bl_definitions_add_hint(decoder->import.definitions, hint);
  return hint.address != 0;
}

/* [Fact] */
static bool read_facts(BlSpoolDecoder *decoder, const BlTerm *data) {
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
    if (bl_term_is(name, "samples_stacks"))
      bl_spool_define_profiles(decoder);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
      if (!bl_term_is(name, facts[i].name))
        continue;
      decoder->vm.contents |= facts[i].contents;
      if (facts[i].warning)
        bl_warn(decoder->import.warnings, facts[i].name, 1, "%s %s", decoder->name, facts[i].warning);
    }
  }
  return true;
}

/* The last time at which the trace flags were still set, and the first at which they were not. */
static bool read_cleared(BlSpoolDecoder *decoder, const BlTerm *data) {
  for (int i = 0; i < 2; i++) {
    int64_t time_ns = 0;
    if (!bl_spool_read_going_on(decoder, data[i], &time_ns))
      return false;
    bl_spool_add_mark(decoder, BL_EVENT_PAUSE, time_ns);
  }
  decoder->vm.has_pauses = true;
  bl_warn(
      decoder->import.warnings, "cleared", 1,
      "%s had its trace flags cleared by another tool. From then on its processes’ states are unknown, and "
      "only its counters were recorded.",
      decoder->name);
  return true;
}

/* events | spans, Time */
static bool read_switch(BlSpoolDecoder *decoder, const BlTerm *data, bool pauses) {
  static const uint8_t kinds[2][2] = {{BL_EVENT_RESUME, BL_EVENT_PAUSE},
                                      {BL_EVENT_SPANS_RESUME, BL_EVENT_SPANS_PAUSE}};
  BlEvent event = {.scheduler = BL_NO_SCHEDULER,
                   .kind = kinds[bl_term_is(data[0], "spans")][pauses],
                   .pause.is_for_budget = true};
  if (!bl_spool_read_going_on(decoder, data[1], &event.time_ns))
    return false;
  decoder->vm.contents |= BL_HAS_BURSTS;
  bl_batch_add(&decoder->batch, event);
  return true;
}

static bool read_paused(BlSpoolDecoder *decoder, const BlTerm *data) {
  return read_switch(decoder, data, true);
}

static bool read_resumed(BlSpoolDecoder *decoder, const BlTerm *data) {
  return read_switch(decoder, data, false);
}

/* Port, Name, Driver, Owner */
static bool read_port(BlSpoolDecoder *decoder, const BlTerm *data) {
  g_autofree char *driver = bl_term_dup_text(data[2], BL_MAX_NAME_BYTES);
  return add_existing(decoder,
                      (BlHint){.address = bl_intern_pid(decoder->interner, data[0]),
                               .name = bl_intern_atom(decoder->interner, data[1]),
                               .kind = bl_intern_program(decoder->interner, driver),
                               .parent = bl_intern_pid(decoder->interner, data[3])},
                      0, false);
}

/* Module, Name, Arity, Index: the real name of a fun that the NIF could only number. */
static bool read_lambda(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlFun real;
  if (!bl_term_name_function(data, &real))
    return false;
  BlFun numbered = {
      .module = data[0], .arity = real.arity, .index = (uint32_t)bl_spool_bounded(data[3], UINT32_MAX)};
  bl_definitions_rename_function(decoder->import.definitions, bl_intern_fun(decoder->interner, &numbered),
                                 bl_intern_fun(decoder->interner, &real));
  return true;
}

static bool read_pattern(BlSpoolDecoder *decoder, const BlTerm *data) {
  g_ptr_array_add(decoder->patterns, bl_term_dup_text(data[0], BL_MAX_NAME_BYTES));
  return true;
}

/* Pattern, {Module, Function, Arity} */
static bool read_wanted(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlTerm parts[3];
  if (bl_term_tuple(data[1], parts, 3) != 3)
    return false;
  BlWanted wanted = {
      (uint32_t)bl_spool_bounded(data[0], decoder->patterns->len),
      {.module = intern_unless(decoder, parts[0], "_"),
       .name = intern_unless(decoder, parts[1], "_"),
       .arity = bl_term_is_atom(parts[2]) ? UINT32_MAX : (uint32_t)bl_spool_bounded(parts[2], UINT8_MAX)}};
  g_array_append_val(decoder->wanted, wanted);
  return true;
}

static bool read_matched(BlSpoolDecoder *decoder, const BlTerm *data) {
  uint32_t pattern = (uint32_t)bl_spool_bounded(data[0], decoder->patterns->len);
  bl_id_set_put(decoder->matched, pattern, pattern != 0);
  return true;
}

/* Time or `early`, Scheduler, Event */
static bool read_event(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlSpooledEvent event = {.time_ns = BL_EARLY,
                          .scheduler = bl_term_is_atom(data[1])
                                           ? BL_NO_SCHEDULER
                                           : (uint16_t)bl_spool_bounded(data[1], BL_MAX_SCHEDULERS)};
  bl_term_integer(data[0], &event.time_ns);
  event.count = bl_term_tuple(data[2], event.elements, BL_MOST_EVENT_ELEMENTS);
  return bl_spool_read_event(decoder, &event);
}

static bool read_probe_offset(BlSpoolDecoder *decoder, const BlTerm *data) {
  return bl_term_integer(data[0], &decoder->probe_offset_ns);
}

static const BlSpoolRecordKind *find_kind(const BlSpoolRecordKind *kind, BlTerm record) {
  while (kind->tag && !bl_term_is_tagged(record, 1 + kind->n_data, kind->tag))
    kind++;
  return kind->tag ? kind : NULL;
}

static bool read_record(BlSpoolDecoder *decoder, BlTerm record) {
  static const BlSpoolRecordKind openers[] = {{"node", 11, read_node}, {"clock", 2, read_clock}, {0}};
  static const BlSpoolRecordKind kinds[] = {
      {"event", 3, read_event},
      {"process", 8, read_process},
      {"described", 8, read_described},
      {"facts", 1, read_facts},
      {"cleared", 2, read_cleared},
      {"port", 4, read_port},
      {"lambda", 4, read_lambda},
      {"started", 1, read_started},
      {"ended", 1, read_ended},
      {"pattern", 1, read_pattern},
      {"wanted", 2, read_wanted},
      {"matched", 1, read_matched},
      {"probes", 1, read_probe_offset},
      {"host", 2, read_host},
      {"paused", 2, read_paused},
      {"resumed", 2, read_resumed},
      {0},
  };
  const BlSpoolRecordKind *kind = find_kind(decoder->is_described ? kinds : openers, record);
  if (!kind && decoder->is_described)
    kind = find_kind(bl_spool_sample_kinds, record);
  if (!kind && decoder->is_described)
    kind = find_kind(bl_spool_profile_kinds, record);
  BlTerm elements[MOST_ELEMENTS];
  return kind && bl_term_tuple(record, elements, MOST_ELEMENTS) && kind->read(decoder, elements + 1);
}

bool bl_spool_read_records(BlSpoolDecoder *decoder, BlTerm list) {
  bool is_sound = true;
  BlItems records = bl_items_of(list);
  for (BlTerm record; bl_items_next(&records, &record);)
    is_sound &= read_record(decoder, record);
  return is_sound;
}
