#include "core/import/lcnt/locks.h"

static void add(BlLock *lock, int figure, BlTerm count, int64_t scale) {
  int64_t value = 0;
  bl_term_integer(count, &value);
  lock->figures[figure] =
      MIN(lock->figures[figure] + CLAMP(value, 0, BL_TIME_MAX / scale) * scale, BL_TIME_MAX);
}

void bl_lock_add_site(BlLock *lock, const BlTerm counts[3], int64_t ns_in_unit, BlTerm histogram) {
  BlTerm slots[BL_LOCK_SLOTS];
  for (int figure = 0; figure < BL_LOCK_FIRST_SLOT; figure++)
    add(lock, figure, counts[figure], figure == BL_LOCK_WAIT_NS ? ns_in_unit : 1);
  uint32_t count = bl_term_tuple(histogram, slots, BL_LOCK_SLOTS);
  for (uint32_t slot = 0; slot < MIN(count, BL_LOCK_SLOTS); slot++)
    add(lock, BL_LOCK_FIRST_SLOT + (int)slot, slots[slot], 1);
}

static uint32_t intern_id(BlInterner *interner, BlTerm id) {
  BlPid pid;
  int64_t number = 0;
  g_autofree char *text = bl_term_integer(id, &number) ? g_strdup_printf("%" G_GINT64_FORMAT, number)
                          : !bl_term_pid(id, &pid)     ? NULL
                          : pid.is_port
                              ? g_strdup_printf("#Port<0.%" G_GUINT64_FORMAT ">", pid.number)
                              : g_strdup_printf("<0.%" G_GUINT64_FORMAT ".%u>", pid.number, pid.serial);
  return text                          ? bl_intern_text(interner, text)
         : bl_term_is(id, "undefined") ? 0
                                       : bl_intern_atom(interner, id);
}

void bl_lock_emit(const BlLock *lock, BlEvent event, BlInterner *interner, BlBatch *batch) {
  event.kind = BL_EVENT_LOCK;
  event.scheduler = BL_NO_SCHEDULER;
  if (lock->figures[BL_LOCK_TRIES] == 0 || !(event.text = bl_intern_atom(interner, lock->class)))
    return;
  for (uint32_t figure = 0; figure < BL_N_LOCK_FIGURES; figure++) {
    if (lock->figures[figure] == 0)
      continue;
    event.lock = (BlLockPayload){intern_id(interner, lock->id), lock->figures[figure], figure};
    bl_batch_add(batch, event);
  }
}
