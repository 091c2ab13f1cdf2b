/* One thread's way into the pool: its block, and the terms that the block already spells out. */
#pragma once

#include "core/record/tracer/state.h"

enum { REPORTS_REMEMBERED = 1024 };

/* An atom, or a local pid or port: terms that are one word, and so can be told by it. */
typedef struct {
  Term term;
  uint32_t hash; /* of an atom's text, so the same on every node */
  uint32_t size; /* in the external format */
  uint64_t defined_in;
  bool is_atom;
  bool looks_like_cookie;
} Known;

typedef enum { COST_OF_EVENTS, COST_OF_SPANS, N_COSTS } CostKind;

typedef struct {
  unsigned untimed;
  _Atomic int64_t spent_ns;
} Cost;

typedef struct Writer {
  struct Writer *_Atomic next;
  Cost costs[N_COSTS];
  ErlNifEnv *env;
  BlPoolBlock *block;
  uint64_t block_serial;
  uint8_t *at;
  uint8_t *end;
  uint8_t *event; /* where the one under way starts */
  bool has_overflowed;
  int64_t time_ns;
  int64_t written_time_ns;
  unsigned scheduler; /* one more than its number; 0 if not known */
  unsigned written_scheduler;
  unsigned uncounted_events;
  Term running; /* the pid that came in last, and its structure if that is known; 0 after its `out` */
  const uintptr_t *running_process;
  /* The term that was encoded last in this event, and the bytes last written in full. */
  Term encoded_term;
  size_t encoded_size;
  uint8_t encoded[BL_TOKEN_MAX_BYTES];
  size_t spelled_size;
  uint8_t spelled[BL_TOKEN_MAX_BYTES];
  bool must_not_report;  /* during this event */
  int64_t walks_paid_ns; /* the time by which its long walks will have been earned */
  int64_t report_period;
  unsigned reports;
  unsigned skipped_calls;
  Term reported[REPORTS_REMEMBERED];
  uint32_t named_funs[REPORTS_REMEMBERED];
  Known known[BL_BLOCK_SLOTS];
} Writer;

/* This thread's, with the time read. NULL on a thread that is not a scheduler. */
Writer *writer_for_event(ErlNifEnv *env);
void writer_read_clock(Writer *writer);

/* For a thread of our own, which sets its environment and its time itself. */
Writer *writer_new(void);

/* Each has the next. */
Writer *writer_get_first(void);

/* No callback may be under way. */
void writer_free_all(void);

/* `write` puts one tuple. It runs a second time if the block turns out to be too full for that. */
void writer_write_event(Writer *writer, bool is_early, void (*write)(Writer *writer, const void *data),
                        const void *data);

static inline Known *writer_slot_for(Writer *writer, Term term) {
  return &writer->known[(term * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BL_BLOCK_SLOTS];
}

/* NULL unless it is known already. A pointer never is, and looking it up would only miss the cache. */
static inline Known *writer_recall(Writer *writer, Term term) {
  Known *known = writer_slot_for(writer, term);
  return term % 4 == 3 && known->term == term ? known : NULL;
}

/* NULL unless it is an atom, or a local pid or port. */
Known *writer_know(Writer *writer, Term term);

/* The external size of a pid, a port or a reference of any node. */
size_t writer_encode(Writer *writer, Term term);

/* The slow part of writer_put_name(), for a term that this block does not spell out yet. */
void writer_put_new_name(Writer *writer, Term term);
void writer_put_spelling(Writer *writer, const uint8_t *bytes, size_t size);
void writer_put_integer(Writer *writer, int64_t value);

/* One by one, since reading bytes that were just stored as one word stalls the processor. */
static inline void writer_put(Writer *writer, const uint8_t *bytes, size_t size) {
  uint8_t *at = writer->at;
  if ((size_t)(writer->end - at) < size) {
    writer->has_overflowed = true;
    return;
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < size; i++)
    at[i] = bytes[i];
  writer->at = at + size;
}

#define PUT(writer, ...)                                                                                     \
  writer_put(writer, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* It takes any of those terms, or an external fun. Most are in the block already. */
static inline void writer_put_name(Writer *writer, Term term) {
  const Known *known = writer_recall(writer, term);
  if (known && known->defined_in == writer->block_serial) {
    size_t slot = (size_t)(known - writer->known);
    PUT(writer, (uint8_t)(BL_TOKEN_SLOT | slot >> 8), (uint8_t)slot);
  } else {
    writer_put_new_name(writer, term);
  }
}

/* A report is {Tag, Term}, sent to the agent. A thread sends only so many, or they could fill its mailbox. */
bool writer_may_report(Writer *writer);
void writer_send_report(Writer *writer, Term tag, Term term);

/* Sends one if it may, unless this thread has lately reported the same. */
void writer_report(Writer *writer, Term tag, Term immediate);
