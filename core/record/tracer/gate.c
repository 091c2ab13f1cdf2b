#include "core/record/tracer/gate.h"

#include "core/term/tags.h"

enum { BUCKETS = 1 << 16 };

/* A process that is inside the function, and how many times over. */
typedef struct Holder {
  struct Holder *next;
  Term pid;
  uint64_t depth;
} Holder;

_Atomic GateState gate_state;

static ErlNifMutex *lock;
static Holder **buckets;
static uint64_t n_holders;

bool gate_start(void) {
  gate_state = GATE_NOT_YET_OPEN;
  n_holders = 0;
  lock = enif_mutex_create((char *)"beamline_gate");
  buckets = table_new(BUCKETS * sizeof(Holder *));
  return lock && buckets;
}

void gate_release(void) {
  for (size_t i = 0; buckets && n_holders > 0 && i < BUCKETS; i++) {
    for (Holder *holder = buckets[i], *next = NULL; holder; holder = next) {
      next = holder->next;
      enif_free(holder);
    }
  }
  table_free(buckets, BUCKETS * sizeof(Holder *));
  if (lock)
    enif_mutex_destroy(lock);
  buckets = NULL;
  lock = NULL;
}

static void write_change(Writer *writer, const void *pid) {
  PUT(writer, BL_TAG_TUPLE, 2);
  writer_put_name(writer, *(const Term *)pid);
  writer_put_name(writer, gate_state == GATE_OPEN ? atoms.gate_opened : atoms.gate_closed);
}

/* Other threads read the clock before the gate, so none of their events is later than its closing. */
static void change(Writer *writer, Term pid, GateState state) {
  gate_state = state;
  writer_read_clock(writer);
  writer_write_event(writer, false, write_change, &pid);
}

/* The link that points to its holder, or the empty one where that would go. */
static Holder **find_holder(Term pid) {
  Holder **link = &buckets[mix(0, pid) % BUCKETS];
  while (*link && (*link)->pid != pid)
    link = &(*link)->next;
  return link;
}

static void hold(Writer *writer, Term pid, uint64_t calls) {
  enif_mutex_lock(lock);
  Holder **link = find_holder(pid);
  if (!*link && (*link = enif_alloc(sizeof(Holder)))) {
    **link = (Holder){.pid = pid};
    n_holders++;
  }
  if (!*link || ((*link)->depth += calls) * STACK_BYTES_PER_CALL > settings.pool_bytes)
    stop_for(BL_STOP_MEMORY);
  if (gate_state != GATE_OPEN)
    change(writer, pid, GATE_OPEN);
  enif_mutex_unlock(lock);
}

void gate_open_for(Writer *writer, Term pid) {
  hold(writer, pid, 0);
}

void gate_enter(Writer *writer, Term pid) {
  hold(writer, pid, 1);
}

void gate_leave(Writer *writer, Term pid, bool has_exited) {
  enif_mutex_lock(lock);
  Holder **link = find_holder(pid);
  Holder *holder = *link;
  if (holder && (has_exited || holder->depth-- <= 1)) {
    *link = holder->next;
    enif_free(holder);
    if (--n_holders == 0)
      change(writer, pid, GATE_CLOSED);
  }
  enif_mutex_unlock(lock);
}
