/* What the tracer's parts share. Each recording loads a copy of the library, so all of it starts as zero.
 * The library runs inside users' VMs: it never waits for a reader, and bounds its work for each event. */
#pragma once

#include "core/record/pool.h"

#include <erl_nif.h>

typedef ERL_NIF_TERM Term;

/* clang-format off */
#define BL_ATOMS(X) \
  X(alias) X(apply) X(call) X(cast) X(discard) X(erlang) X(exception_from) X(extra) X(gate) X(gate_closed) \
  X(gate_opened) X(gen) X(heap_size) X(in) X(init_it) X(init_p) X(lambda) X(match_spec_result) X(module) X(note) \
  X(ok) X(old_heap_size) X(proc_lib) X(reply) X(return_from) X(scheduler_id) X(trace) X(trace_status) \
  X(unchosen) X(undefined)
/* clang-format on */

typedef struct {
#define BL_ATOM_MEMBER(name) Term name;
  BL_ATOMS(BL_ATOM_MEMBER)
  Term gen_call, gen_cast, fun, struct_key;
} Atoms;

enum { MOST_LABELS = 64 };

typedef struct {
  ErlNifPid agent;
  BlPool *pool;
  uint64_t pool_bytes;
  uint64_t max_bytes;
  uint64_t max_rate;
  uint64_t one_in;
  uint64_t min_message_bytes;
  uint64_t max_message_bytes;
  bool sums_migrations; /* and writes no events */
  bool has_exact_sizes;
  bool is_profiled;  /* by system_profile */
  bool keeps_labels; /* or else drops them */
  unsigned n_labels;
  Term labels[MOST_LABELS];
  Term around[3]; /* a module, a function and an arity; 0 if there is none */
} Settings;

extern Atoms atoms;
extern Settings settings;

static inline bool is_stopped(void) {
  return atomic_load_explicit(&settings.pool->stop, memory_order_relaxed) != BL_STOP_NONE;
}

static inline void stop_for(BlStop reason) {
  atomic_compare_exchange_strong(&settings.pool->stop, &(uint32_t){BL_STOP_NONE}, reason);
}

static inline uint32_t mix(uint32_t hash, uint64_t value) {
  return (uint32_t)(((hash ^ value ^ value >> 32) + hash * UINT64_C(0x100000001)) *
                        UINT64_C(0x9e3779b97f4a7c15) >>
                    32) +
         1;
}

/* The elements of a tuple of this arity, or NULL. */
static inline const Term *elements_of(ErlNifEnv *env, Term term, int arity) {
  const Term *elements = NULL;
  int count = 0;
  return enif_get_tuple(env, term, &count, &elements) && count == arity ? elements : NULL;
}
