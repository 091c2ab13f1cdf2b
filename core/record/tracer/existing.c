#include "core/record/tracer/existing.h"

#include "core/record/tracer/measure.h"

/* A bit for each pid. Their low bits differ among living processes, short of a table larger than this. */
enum { PID_TAG_BITS = 4, PLACES = 1 << 24 };

static _Atomic uint8_t *awaited;

bool existing_start(void) {
  return (awaited = table_new(PLACES / 8)) != NULL;
}

void existing_release(void) {
  table_free((void *)awaited, PLACES / 8);
  awaited = NULL;
}

static size_t place_of(Term pid) {
  return (pid >> PID_TAG_BITS) % PLACES;
}

void existing_await(Term pid) {
  atomic_fetch_or(&awaited[place_of(pid) / 8], 1U << place_of(pid) % 8);
}

/* A report copies what it holds. */
static bool is_small(Writer *writer, Term term) {
  return term && !measure_briefly(writer, term).is_cut;
}

void existing_see_run(Writer *writer, Term pid, Process process, Term location) {
  _Atomic uint8_t *byte = &awaited[place_of(pid) / 8];
  uint8_t bit = (uint8_t)(1U << place_of(pid) % 8);
  if (!(atomic_load_explicit(byte, memory_order_relaxed) & bit) || !writer_may_report(writer))
    return;
  atomic_fetch_and(byte, (uint8_t)~bit);
  ErlNifEnv *env = writer->env;
  Term call = 0;
  Term label = 0;
  if (!layout_look_up(env, process, atoms.initial_call_key, &call) || !is_small(writer, call)) {
    writer_send_report(writer, atoms.ran, pid);
    return;
  }
  layout_look_up(env, process, atoms.label_key, &label);
  Term labels = is_small(writer, label) ? enif_make_list1(env, label) : enif_make_list(env, 0);
  writer_send_report(writer, atoms.described, enif_make_tuple4(env, pid, call, labels, location));
}
