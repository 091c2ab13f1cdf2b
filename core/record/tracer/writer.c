#include "core/record/tracer/writer.h"

#include "core/term/cookie.h"
#include "core/term/tags.h"

#include <string.h>

enum {
  EVENTS_COUNTED_AT_ONCE = 256,
  REPORT_PERIOD_SHIFT = 26,
  REPORTS_IN_A_PERIOD = 256,
  SECOND_NS = 1000000000
};

static _Thread_local Writer *own_writer;
static _Thread_local unsigned own_generation;
static _Atomic unsigned generation = 1; /* A thread's writer of an earlier one has been freed. */
static _Atomic(Writer *) all_writers;
static _Atomic uint64_t sealed_bytes;
static _Atomic int64_t counted_second;
static _Atomic uint64_t events_before_second;

Writer *writer_new(void) {
  Writer *writer = enif_alloc(sizeof *writer);
  if (!writer)
    return NULL;
  memset(writer, 0, sizeof *writer);
  writer->time_ns = INT64_MIN;
  Writer *first = all_writers;
  do
    writer->next = first;
  while (!atomic_compare_exchange_weak(&all_writers, &first, writer));
  return writer;
}

Writer *writer_get_first(void) {
  return all_writers;
}

static Writer *new_own_writer(void) {
  own_writer = enif_thread_type() > ERL_NIF_THR_UNDEFINED ? writer_new() : NULL;
  own_generation = own_writer ? generation : 0;
  return own_writer;
}

/* No two events of a thread share a time, since its blocks can be read in any order. */
void writer_read_clock(Writer *writer) {
  int64_t now_ns = enif_monotonic_time(ERL_NIF_NSEC);
  writer->time_ns = now_ns > writer->time_ns ? now_ns : writer->time_ns + 1;
}

Writer *writer_for_event(ErlNifEnv *env) {
  Writer *writer = own_generation == generation ? own_writer : new_own_writer();
  if (!writer)
    return NULL;
  writer->env = env;
  writer->encoded_term = 0;
  writer_read_clock(writer);
  return writer;
}

void writer_free_all(void) {
  generation++;
  sealed_bytes = events_before_second = 0;
  counted_second = 0;
  for (Writer *writer = atomic_exchange(&all_writers, NULL), *next = NULL; writer; writer = next) {
    next = writer->next;
    enif_free(writer);
  }
}

static void seal_block(Writer *writer) {
  if (atomic_fetch_add(&sealed_bytes, sizeof(BlPoolBlock)) + sizeof(BlPoolBlock) >= settings.max_bytes)
    stop_for(BL_STOP_SIZE);
  atomic_store(&writer->block->state, BL_BLOCK_SEALED);
  writer->block = NULL;
}

/* The first that is free, so that a reader that keeps up leaves most of the pool untouched. */
static bool take_block(Writer *writer) {
  BlPool *pool = settings.pool;
  for (uint32_t i = 0; i < bl_pool_count_blocks(settings.pool_bytes); i++) {
    BlPoolBlock *block = &pool->blocks[i];
    if (atomic_load_explicit(&block->state, memory_order_relaxed) != BL_BLOCK_FREE ||
        !atomic_compare_exchange_strong(&block->state, &(uint32_t){BL_BLOCK_FREE}, BL_BLOCK_OWNED))
      continue;
    for (uint32_t touched = atomic_load(&pool->blocks_touched); touched <= i;)
      atomic_compare_exchange_weak(&pool->blocks_touched, &touched, i + 1);
    writer->block = block;
    writer->block_serial++;
    writer->at = block->bytes;
    writer->end = block->bytes + sizeof block->bytes;
    writer->written_time_ns = 0;
    writer->written_scheduler = 0;
    writer->spelled_size = 0;
    return true;
  }
  stop_for(BL_STOP_MEMORY);
  return false;
}

static void count_events(Writer *writer) {
  uint64_t before = atomic_fetch_add(&settings.pool->events, writer->uncounted_events);
  int64_t second = writer->time_ns / SECOND_NS;
  if (atomic_exchange(&counted_second, second) != second)
    atomic_store(&events_before_second, before);
  else if ((int64_t)(before - atomic_load(&events_before_second)) > (int64_t)settings.max_rate)
    stop_for(BL_STOP_RATE);
  writer->uncounted_events = 0;
}

static void put_header(Writer *writer, bool is_early) {
  if (writer->scheduler != writer->written_scheduler)
    PUT(writer, (BL_SCHEDULER_MARK | (writer->scheduler - 1)) >> 8, (uint8_t)(writer->scheduler - 1));
  writer->event = writer->at;
  PUT(writer, 0, 0);
  int64_t step_ns = writer->time_ns - writer->written_time_ns;
  uint64_t rest = ((uint64_t)step_ns << 1 ^ (step_ns < 0 ? UINT64_MAX : 0)) << 1 | is_early;
  for (; rest >= 0x80; rest >>= 7)
    PUT(writer, (uint8_t)(rest | 0x80));
  PUT(writer, (uint8_t)rest);
}

void writer_write_event(Writer *writer, bool is_early, void (*write)(Writer *writer, const void *data),
                        const void *data) {
  for (int attempt = 0; attempt < 2 && (writer->block || take_block(writer)); attempt++) {
    writer->has_overflowed = false;
    put_header(writer, is_early);
    write(writer, data);
    ptrdiff_t size = writer->at - writer->event - 2;
    if (writer->has_overflowed || size >= BL_SCHEDULER_MARK) {
      seal_block(writer);
      continue;
    }
    writer->event[0] = (uint8_t)(size >> 8);
    writer->event[1] = (uint8_t)size;
    writer->written_time_ns = writer->time_ns;
    writer->written_scheduler = writer->scheduler;
    atomic_store_explicit(&writer->block->used, (uint32_t)(writer->at - writer->block->bytes),
                          memory_order_release);
    if (++writer->uncounted_events == EVENTS_COUNTED_AT_ONCE)
      count_events(writer);
    return;
  }
  if (!is_stopped())
    atomic_fetch_add(&settings.pool->dropped_events, 1);
}

size_t writer_encode(Writer *writer, Term term) {
  if (writer->encoded_term == term)
    return writer->encoded_size;
  writer->encoded_term = term;
  writer->encoded[0] = BL_TAG_NIL;
  writer->encoded_size = 1;
  ErlNifBinary binary;
  if (!enif_term_to_binary(writer->env, term, &binary))
    return writer->encoded_size;
  if (binary.size <= sizeof writer->encoded) {
    writer->encoded_size = binary.size - 1;
    /* gcc would make memcpy() a string instruction, which is slow for so few bytes. */
    memmove(writer->encoded, binary.data + 1, writer->encoded_size);
  }
  enif_release_binary(&binary);
  return writer->encoded_size;
}

/* Releases spell an atom's tag and its other letters in different ways. */
static void read_atom(const uint8_t *atom, Known *known) {
  size_t header = atom[0] == BL_TAG_LATIN1_ATOM || atom[0] == BL_TAG_LONG_ATOM ? 3 : 2;
  for (size_t i = header; i < known->size; i++)
    known->hash = atom[i] < 0x80 ? mix(known->hash, atom[i]) : known->hash;
  known->looks_like_cookie =
      known->size > header && bl_looks_like_cookie((const char *)atom + header, known->size - header);
}

Known *writer_know(Writer *writer, Term term) {
  Known *known = writer_recall(writer, term);
  if (known || term % 4 != 3)
    return known;
  bool is_atom = enif_is_atom(writer->env, term);
  if (!is_atom && !enif_get_local_pid(writer->env, term, &(ErlNifPid){0}) &&
      !enif_get_local_port(writer->env, term, &(ErlNifPort){0}))
    return NULL;
  known = writer_slot_for(writer, term);
  *known = (Known){term, .size = (uint32_t)writer_encode(writer, term), .is_atom = is_atom};
  if (is_atom)
    read_atom(writer->encoded, known);
  return known;
}

/* References of one node differ only in their last few bytes. */
void writer_put_spelling(Writer *writer, const uint8_t *bytes, size_t size) {
  size_t most = size < writer->spelled_size ? size : writer->spelled_size;
  most = most < UINT8_MAX ? most : UINT8_MAX;
  size_t shared = 0;
  while (shared + sizeof(uint64_t) <= most &&
         memcmp(bytes + shared, writer->spelled + shared, sizeof(uint64_t)) == 0)
    shared += sizeof(uint64_t);
  while (shared < most && bytes[shared] == writer->spelled[shared])
    shared++;
  PUT(writer, BL_TOKEN_BYTES, (uint8_t)shared, (uint8_t)((size - shared) >> 8), (uint8_t)(size - shared));
  writer_put(writer, bytes + shared, size - shared);
  memcpy(writer->spelled + shared, bytes + shared, size - shared);
  writer->spelled_size = size;
}

void writer_put_new_name(Writer *writer, Term term) {
  Known *known = writer_know(writer, term);
  if (!known) {
    writer_put_spelling(writer, writer->encoded, writer_encode(writer, term));
    return;
  }
  size_t slot = (size_t)(known - writer->known);
  known->defined_in = writer->block_serial;
  known->size = (uint32_t)writer_encode(writer, term);
  PUT(writer, BL_TOKEN_DEFINE, (uint8_t)(slot >> 8), (uint8_t)slot, (uint8_t)(known->size >> 8),
      (uint8_t)known->size);
  writer_put(writer, writer->encoded, known->size);
}

void writer_put_integer(Writer *writer, int64_t value) {
  uint64_t bits = (uint64_t)value;
  if (bits <= UINT8_MAX) {
    PUT(writer, BL_TAG_BYTE, (uint8_t)bits);
  } else if (value >= INT32_MIN && value <= INT32_MAX) {
    PUT(writer, BL_TAG_INTEGER, (uint8_t)(bits >> 24), (uint8_t)(bits >> 16), (uint8_t)(bits >> 8),
        (uint8_t)bits);
  } else {
    PUT(writer, BL_TAG_BIG, sizeof bits, value < 0);
    for (unsigned i = 0; i < sizeof bits; i++)
      PUT(writer, (uint8_t)((value < 0 ? -bits : bits) >> 8 * i));
  }
}

bool writer_may_report(Writer *writer) {
  int64_t period = writer->time_ns >> REPORT_PERIOD_SHIFT;
  if (period != writer->report_period) {
    writer->report_period = period;
    writer->reports = 0;
    memset(writer->reported, 0, sizeof writer->reported);
  }
  return writer->reports < REPORTS_IN_A_PERIOD && !writer->must_not_report;
}

void writer_send_report(Writer *writer, Term tag, Term term) {
  writer->reports++;
  enif_send(writer->env, &settings.agent, NULL, enif_make_tuple2(writer->env, tag, term));
}

void writer_report(Writer *writer, Term tag, Term immediate) {
  Term *reported = &writer->reported[mix(0, immediate) % REPORTS_REMEMBERED];
  if (writer_may_report(writer) && *reported != immediate) {
    *reported = immediate;
    writer_send_report(writer, tag, immediate);
  }
}
