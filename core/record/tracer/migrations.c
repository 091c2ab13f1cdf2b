#include "core/record/tracer/migrations.h"

#include "core/base/limits.h"

/* A pid's low bits are its place in the VM's table, so living processes do not share a place here unless
 * that table is larger. Pages that are never touched cost nothing. */
enum { PID_TAG_BITS = 4, PLACES = 1 << 20, SCHEDULER_BITS = 11 };

static struct {
  _Atomic uint64_t last_runs[PLACES];
  _Atomic uint32_t counts[BL_MAX_SCHEDULERS + 1][BL_MAX_SCHEDULERS + 1]; /* [to][from] */
  _Atomic unsigned highest;
} * tables;

bool migrations_start(void) {
  return (tables = table_new(sizeof *tables)) != NULL;
}

void migrations_release(void) {
  table_free(tables, sizeof *tables);
  tables = NULL;
}

void migrations_count(ErlNifEnv *env, Term pid, Term options) {
  Term number = 0;
  unsigned to = 0;
  if (!enif_get_map_value(env, options, atoms.scheduler_id, &number) || !enif_get_uint(env, number, &to) ||
      to == 0 || to > BL_MAX_SCHEDULERS)
    return;
  for (unsigned known = tables->highest;
       known < to && !atomic_compare_exchange_weak(&tables->highest, &known, to);)
    continue;
  _Atomic uint64_t *place = &tables->last_runs[(pid >> PID_TAG_BITS) % PLACES];
  uint64_t run = (uint64_t)pid << SCHEDULER_BITS | to;
  uint64_t last = atomic_load_explicit(place, memory_order_relaxed);
  if (last == run)
    return;
  atomic_store_explicit(place, run, memory_order_relaxed);
  if (last >> SCHEDULER_BITS == run >> SCHEDULER_BITS)
    atomic_fetch_add_explicit(&tables->counts[to][last % (1 << SCHEDULER_BITS)], 1, memory_order_relaxed);
}

Term migrations_take(ErlNifEnv *env, int argc, const Term argv[]) {
  Term list = enif_make_list(env, 0);
  for (unsigned to = 1, last = is_started ? tables->highest : 0; to <= last; to++)
    for (unsigned from = 1; from <= last; from++)
      if (atomic_load_explicit(&tables->counts[to][from], memory_order_relaxed) > 0)
        list = enif_make_list_cell(
            env,
            enif_make_tuple3(env, enif_make_uint(env, from), enif_make_uint(env, to),
                             enif_make_uint(env, atomic_exchange(&tables->counts[to][from], 0))),
            list);
  return list;
}
