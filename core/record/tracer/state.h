/* What the tracer's parts share. The library runs inside users' VMs: it never waits for a reader, and bounds
 * its work for each event. A large node keeps it loaded, so each recording starts it anew. */
#pragma once

#include "core/record/pool.h"

#include <erl_nif.h>

typedef ERL_NIF_TERM Term;

/* clang-format off */
#define BL_ATOMS(X) \
  X(alias) X(apply) X(blocked) X(call) X(cast) X(child_id) X(cpu) X(described) X(discard) X(dist_spawn_init) \
  X(duration) X(dyntrace) X(elixir_compiler_file) X(erlang) X(error) X(erts_internal) X(et) X(exception) \
  X(exception_from) X(exit) X(extra) X(finish_loading) X(function) X(garbage_collect) X(gate) \
  X(gate_closed) X(gate_opened) X(gen) X(in) X(in_urgent) X(init_it) X(init_p) X(label) X(lambda) \
  X(length) X(loaded) X(lock) X(match_spec_result) X(method) X(module) X(nil) X(none) X(noreply) X(note) X(ok) \
  X(out) X(out_runnable) X(out_suspended) X(out_waiting) X(probe) X(proc_lib) X(process_name) X(put_tag) \
  X(queued) X(ran) X(receive) X(reply) X(report_progress) X(return_from) X(sampled) X(scheduler_id) \
  X(set_cookie) X(set_label) X(skip_message) X(span) X(spawn_init) X(start) X(stop) X(supervisor) \
  X(supervisor_bridge) X(switching) X(tag) X(telemetry) X(telemetry_span_context) X(trace) X(trace_status) \
  X(tracing) X(unchosen) X(undefined) X(whole)
/* clang-format on */

typedef struct {
#define BL_ATOM_MEMBER(name) Term name;
  BL_ATOMS(BL_ATOM_MEMBER)
  Term gen_call, gen_cast, fun, struct_key, initial_call_key, label_key, agent_server, task_supervised,
      ellipsis, blank, others, yes, no;
} Atoms;

enum { MOST_LISTED = 128 };

typedef struct {
  _Atomic unsigned count;
  Term atoms[MOST_LISTED];
} AtomList;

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
  bool takes_labels;
  _Atomic bool is_profiled;       /* by system_profile */
  _Atomic bool are_events_paused; /* to keep to the budget */
  _Atomic bool are_spans_paused;
  bool keeps_labels; /* or else drops them */
  AtomList labels;
  AtomList standard_reasons;
  AtomList cookies;
  Term around[3]; /* a module, a function and an arity; 0 if there is none */
} Settings;

extern Atoms atoms;
extern Settings settings;

/* From the start of a recording until it is stopped. Only then may a callback touch anything else. */
extern _Atomic bool is_started;

static inline bool is_stopped(void) {
  return atomic_load_explicit(&settings.pool->stop, memory_order_relaxed) != BL_STOP_NONE;
}

static inline void stop_for(BlStop reason) {
  atomic_compare_exchange_strong(&settings.pool->stop, &(uint32_t){BL_STOP_NONE}, reason);
}

static inline bool is_listed(const AtomList *list, Term atom) {
  for (unsigned i = 0, count = list->count; i < count; i++)
    if (list->atoms[i] == atom)
      return true;
  return false;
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

/* Any other term is 0. */
static inline int64_t number_of(ErlNifEnv *env, Term integer) {
  ErlNifSInt64 value = 0;
  enif_get_int64(env, integer, &value);
  return value;
}

/* The value of an atom in a map, or `undefined`. */
Term setting(ErlNifEnv *env, Term map, const char *key);

/* Zeroed memory whose pages cost nothing until they are touched. NULL if there is none. */
void *table_new(size_t bytes);
void table_free(void *table, size_t bytes);

/* May be called from any thread. Beyond the list's room the oldest give way. */
void add_cookie(Term cookie);
