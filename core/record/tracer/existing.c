#include "core/record/tracer/existing.h"

#include "core/record/tracer/measure.h"
#include "core/record/tracer/pid-set.h"

static PidSet awaited;

bool existing_start(void) {
  return (awaited = table_new(PID_SET_BYTES)) != NULL;
}

void existing_release(void) {
  table_free((void *)awaited, PID_SET_BYTES);
  awaited = NULL;
}

void existing_await(Term pid) {
  pid_set_add(awaited, pid);
}

bool existing_is_awaited(Term pid) {
  return pid_set_has(awaited, pid);
}

void existing_see_run(Writer *writer, Term pid, Process process, Term location) {
  if (!pid_set_has(awaited, pid) || !writer_may_report(writer))
    return;
  pid_set_remove(awaited, pid);
  ErlNifEnv *env = writer->env;
  Term call = 0;
  /* A report copies what it holds. */
  if (layout_look_up(env, process, KEY_INITIAL_CALL, &call) && call && !measure_briefly(writer, call).is_cut)
    writer_send_report(writer, atoms.described, enif_make_tuple3(env, pid, call, location));
  else
    writer_send_report(writer, atoms.ran, pid);
}
