#include "core/record/tracer/chosen.h"

/* Fixed tables with no locks. A process that finds its bucket full is not chosen. */
enum { BUCKETS = 1 << 14, BUCKET_SIZE = 8, ENTRY_POINTS = 1 << 12, PROBES = 16 };

static struct {
  _Atomic Term buckets[BUCKETS][BUCKET_SIZE];
  struct {
    _Atomic uint32_t hash;
    _Atomic uint32_t count;
  } entry_points[ENTRY_POINTS];
} * tables;

bool chosen_start(void) {
  return (tables = table_new(sizeof *tables)) != NULL;
}

void chosen_release(void) {
  table_free(tables, sizeof *tables);
  tables = NULL;
}

static bool replace(Term pid, Term from, Term to) {
  _Atomic Term *bucket = tables->buckets[mix(0, pid) % BUCKETS];
  for (int i = 0; i < BUCKET_SIZE; i++)
    if (atomic_load_explicit(&bucket[i], memory_order_relaxed) == from &&
        (from == to || atomic_compare_exchange_strong(&bucket[i], &(Term){from}, to)))
      return true;
  return false;
}

bool chosen_has(Term pid) {
  return replace(pid, pid, pid);
}

void chosen_add(Term pid) {
  if (!chosen_has(pid))
    replace(pid, 0, pid);
}

void chosen_remove(Term pid) {
  replace(pid, pid, 0);
}

void chosen_consider(Term pid, uint32_t entry_point) {
  uint32_t hash = entry_point ? entry_point : 1;
  uint32_t place = hash % ENTRY_POINTS;
  for (int probe = 1; probe < PROBES; probe++, place = (place + 1) % ENTRY_POINTS) {
    uint32_t found = 0;
    if (atomic_compare_exchange_strong(&tables->entry_points[place].hash, &found, hash) || found == hash)
      break;
  }
  if (atomic_fetch_add(&tables->entry_points[place].count, 1) % settings.one_in == 0)
    chosen_add(pid);
}
