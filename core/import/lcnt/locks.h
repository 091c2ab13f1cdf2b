/* The figures of one lock, as lcnt saves them and as the recorder sends them. */
#pragma once

#include "core/import/batch.h"
#include "core/import/interner.h"

typedef struct {
  BlTerm class; /* an atom */
  BlTerm id;    /* an atom, an integer, a pid, a port or [] */
  int64_t figures[BL_N_LOCK_FIGURES];
} BlLock;

/* Adds the three integers of a place in the VM's source, and its histogram if that is a tuple. */
void bl_lock_add_site(BlLock *lock, const BlTerm counts[3], int64_t ns_in_unit, BlTerm histogram);

/* `event` has the time. A lock that was never tried is left out. */
void bl_lock_emit(const BlLock *lock, BlEvent event, BlInterner *interner, BlBatch *batch);
