/* A bit for each pid, which any thread may set. The low bits of pids differ among living processes, short of
 * a process table that is larger than this. */
#pragma once

#include "core/record/tracer/state.h"

enum { PID_TAG_BITS = 4, PID_SET_PLACES = 1 << 24, PID_SET_BYTES = PID_SET_PLACES / 8 };

/* From table_new(PID_SET_BYTES). */
typedef _Atomic uint8_t *PidSet;

static inline size_t pid_place(Term pid) {
  return (pid >> PID_TAG_BITS) % PID_SET_PLACES;
}

static inline bool pid_set_has(PidSet set, Term pid) {
  return atomic_load_explicit(&set[pid_place(pid) / 8], memory_order_relaxed) >> pid_place(pid) % 8 & 1;
}

static inline void pid_set_add(PidSet set, Term pid) {
  if (!pid_set_has(set, pid))
    atomic_fetch_or(&set[pid_place(pid) / 8], (uint8_t)(1U << pid_place(pid) % 8));
}

static inline void pid_set_remove(PidSet set, Term pid) {
  atomic_fetch_and(&set[pid_place(pid) / 8], (uint8_t) ~(1U << pid_place(pid) % 8));
}
