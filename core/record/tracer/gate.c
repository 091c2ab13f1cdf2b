#include "core/record/tracer/gate.h"

#include "core/term/tags.h"

/* A traced tail call keeps its frame, so a function that loops for ever would grow its stack for ever. */
enum { MOST_HOLDERS = 1024, STACK_BYTES_PER_CALL = 48 };

typedef struct {
  Term pid;
  uint64_t depth;
} Holder;

_Atomic GateState gate_state;

static ErlNifMutex *lock;
static Holder holders[MOST_HOLDERS];
static unsigned n_holders;

bool gate_create(void) {
  lock = enif_mutex_create((char *)"beamline_gate");
  return lock != NULL;
}

void gate_destroy(void) {
  enif_mutex_destroy(lock);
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

static Holder *find_holder(Term pid) {
  for (Holder *holder = holders; holder < holders + n_holders; holder++)
    if (holder->pid == pid)
      return holder;
  return NULL;
}

void gate_enter(Writer *writer, Term pid) {
  enif_mutex_lock(lock);
  Holder *holder = find_holder(pid);
  if (holder && ++holder->depth * STACK_BYTES_PER_CALL > settings.pool_bytes)
    stop_for(BL_STOP_MEMORY);
  if (!holder && n_holders < MOST_HOLDERS)
    holders[n_holders++] = (Holder){pid, 1};
  if (gate_state != GATE_OPEN)
    change(writer, pid, GATE_OPEN);
  enif_mutex_unlock(lock);
}

void gate_leave(Writer *writer, Term pid, bool has_exited) {
  enif_mutex_lock(lock);
  Holder *holder = find_holder(pid);
  if (holder && (has_exited || --holder->depth == 0)) {
    *holder = holders[--n_holders];
    if (n_holders == 0)
      change(writer, pid, GATE_CLOSED);
  }
  enif_mutex_unlock(lock);
}
