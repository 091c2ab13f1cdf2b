/* What the recorder says of where time and memory went: stacks, call counts, locks, and who holds memory. */
#include "core/import/spool/decoder-private.h"

#include "core/import/lcnt/locks.h"
#include "core/term/items.h"

enum { WORD_BYTES = 8 };

static BlEvent new_sample(BlSpoolDecoder *decoder, const char *profile, BlProfileShape shape, BlUnit unit) {
  return (BlEvent){.sample.profile =
                       bl_definitions_intern_profile(decoder->import.definitions, profile, shape, unit),
                   .scheduler = BL_NO_SCHEDULER,
                   .kind = BL_EVENT_SAMPLE};
}

void bl_spool_define_profiles(BlSpoolDecoder *decoder) {
  static const char *const names[BL_N_SAMPLED] = {BL_CPU_PROFILE, BL_BLOCKED_PROFILE, BL_WALL_PROFILE};
  for (BlSampled kind = 0; kind < BL_N_SAMPLED; kind++)
    decoder->profiles[kind] = new_sample(decoder, names[kind], BL_SHAPE_STACKS, BL_UNIT_NS).sample.profile;
}

/* The profiles that each kind of sample counts in. A process is in a run queue while its scheduler switches,
 * so the wall time has that already. */
static const struct {
  const char *tag;
  bool counts_in[BL_N_SAMPLED];
} stack_kinds[] = {
    {"cpu", {[BL_SAMPLED_CPU] = true, [BL_SAMPLED_WALL] = true}},
    {"switching", {[BL_SAMPLED_CPU] = true}},
    {"blocked", {[BL_SAMPLED_BLOCKED] = true, [BL_SAMPLED_WALL] = true}},
    {"queued", {[BL_SAMPLED_WALL] = true}},
};

bool bl_spool_decode_stack(BlInterner *interner, const BlTerm *elements, BlEvent *event) {
  uint32_t kind = 0;
  while (kind < G_N_ELEMENTS(stack_kinds) && !bl_term_is(elements[1], stack_kinds[kind].tag))
    kind++;
  if (kind == G_N_ELEMENTS(stack_kinds))
    return false;
  event->kind = BL_EVENT_SAMPLE;
  event->scheduler = BL_NO_SCHEDULER;
  event->text = bl_intern_stack(interner, elements[3]);
  event->sample =
      (BlSamplePayload){kind, (double)bl_spool_bounded(elements[2], 86400 * BL_SECOND_NS), BL_MEASURE_OWN};
  return true;
}

void bl_spool_take_stack(BlSpoolDecoder *decoder, BlEvent event) {
  const bool *counts_in = stack_kinds[event.sample.profile].counts_in;
  for (BlSampled each = 0; each < BL_N_SAMPLED; each++) {
    event.sample.profile = decoder->profiles[each];
    if (counts_in[each] && event.sample.profile && bl_spool_take(decoder, &event, false))
      bl_definitions_count_samples(decoder->import.definitions, event.sample.profile, 1);
  }
}

/* Time, [{Pid, [Function]}] */
static bool read_stacks(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlEvent event = new_sample(decoder, BL_ASKED_PROFILE, BL_SHAPE_STACKS, BL_UNIT_SAMPLES);
  BlTerm pair[2];
  if (!event.sample.profile || !bl_spool_read_going_on(decoder, data[0], &event.time_ns))
    return false;
  decoder->vm.contents |= BL_HAS_VM_STACKS;
  for (BlItems stacks = bl_items_of(data[1]); bl_items_next_tuple(&stacks, pair, 2);) {
    event.subject = bl_intern_pid(decoder->interner, pair[0]);
    event.text = bl_intern_stack(decoder->interner, pair[1]);
    event.sample.weight = 1;
    bl_definitions_count_samples(decoder->import.definitions, event.sample.profile, 1);
    bl_batch_add(&decoder->batch, event);
  }
  return true;
}

/* Function, [{Pid, Calls, Microseconds}] */
static bool read_counts(BlSpoolDecoder *decoder, const BlTerm *data) {
  uint32_t function = bl_intern_mfa(decoder->interner, data[0]);
  BlEvent figure = new_sample(decoder, BL_COUNTED_PROFILE, BL_SHAPE_GRAPH, BL_UNIT_NS);
  BlTerm row[3];
  if (!function || !figure.sample.profile)
    return false;
  decoder->vm.contents |= BL_HAS_CALL_COUNTERS;
  figure.clock = BL_CLOCK_NONE;
  figure.text = bl_definitions_intern_stack(decoder->import.definitions, &function, 1);
  for (BlItems rows = bl_items_of(data[1]); bl_items_next_tuple(&rows, row, 3);) {
    figure.subject = bl_intern_pid(decoder->interner, row[0]);
    figure.sample.measure = BL_MEASURE_CALLS;
    figure.sample.weight = (double)bl_spool_bounded(row[1], BL_TIME_MAX);
    bl_batch_add(&decoder->batch, figure);
    figure.sample.measure = BL_MEASURE_OWN;
    figure.sample.weight = (double)bl_spool_bounded(row[2], BL_TIME_MAX / 1000) * 1000;
    bl_batch_add(&decoder->batch, figure);
  }
  return true;
}

static uint32_t read_words(BlTerm bytes) {
  return (uint32_t)(bl_spool_bounded(bytes, (int64_t)(UINT32_MAX - 1) * WORD_BYTES) / WORD_BYTES);
}

/* Time, [{Pid, Weight, Bytes, UsedBytes, BinaryBytes or `unknown`, Mailbox}], [{Name, Number, Owner, Bytes,
 * Objects}] */
static bool read_holders(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlEvent event = {.scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_MEMORY};
  BlTerm row[6];
  if (!bl_spool_read_going_on(decoder, data[0], &event.time_ns))
    return false;
  for (BlItems rows = bl_items_of(data[1]); bl_items_next_tuple(&rows, row, 6);) {
    event.memory = (BlMemoryPayload){
        read_words(row[2]), read_words(row[3]), bl_term_is_atom(row[4]) ? 0 : read_words(row[4]) + 1,
        (uint32_t)bl_spool_bounded(row[5], UINT32_MAX), (uint32_t)bl_spool_bounded(row[1], UINT32_MAX)};
    if ((event.subject = bl_intern_pid(decoder->interner, row[0])))
      bl_spool_take(decoder, &event, false);
  }
  event.kind = BL_EVENT_TABLE;
  for (BlItems rows = bl_items_of(data[2]); bl_items_next_tuple(&rows, row, 5);) {
    event.text = bl_intern_process_label(decoder->interner, row[0]);
    event.subject = bl_intern_pid(decoder->interner, row[2]);
    event.table =
        (BlTablePayload){(uint32_t)bl_spool_bounded(row[1], UINT32_MAX),
                         bl_spool_bounded(row[3], BL_TIME_MAX), bl_spool_bounded(row[4], BL_TIME_MAX)};
    bl_spool_take(decoder, &event, false);
  }
  return true;
}

/* Time, [{Class, Id, [{Tries, Collisions, Nanoseconds, Histogram}]}] */
static bool read_locks(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlEvent event = {0};
  BlTerm row[3], site[4];
  if (!bl_spool_read_going_on(decoder, data[0], &event.time_ns))
    return false;
  for (BlItems rows = bl_items_of(data[1]); bl_items_next_tuple(&rows, row, 3);) {
    BlLock lock = {row[0], row[1], {0}};
    for (BlItems sites = bl_items_of(row[2]); bl_items_next_tuple(&sites, site, 4);)
      bl_lock_add_site(&lock, site, 1, site[3]);
    bl_lock_emit(&lock, event, decoder->interner, &decoder->batch);
  }
  return true;
}

const BlSpoolRecordKind bl_spool_profile_kinds[] = {{"locks", 2, read_locks},
                                                    {"stacks", 2, read_stacks},
                                                    {"counts", 2, read_counts},
                                                    {"holders", 3, read_holders},
                                                    {0}};
