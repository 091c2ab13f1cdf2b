#include "core/record/tracer/cost.h"

#include "core/record/tracer/stacks/clocks.h"

/* Reading the clock costs a tenth of an event, so only one in so many is timed. It is a prime, since a
 * program's events come in cycles. */
enum { EVENTS_PER_TIMING = 13 };

/* A callback that took longer has lost its core for a while. */
enum { LONGEST_CALLBACK_NS = 50000 };

/* The VM's own work to make an event cannot be timed from here. It is a floor, and a part that follows the
 * machine's speed as the callback does. */
enum { VM_FLOOR_NS = 210, VM_PERCENT_OF_CALLBACK = 50 };

void cost_count(Writer *writer, CostKind kind) {
  Cost *cost = &writer->costs[kind];
  if (++cost->untimed < EVENTS_PER_TIMING)
    return;
  cost->untimed = 0;
  int64_t own_ns = enif_monotonic_time(ERL_NIF_NSEC) - writer->time_ns;
  own_ns = own_ns < 0 ? 0 : own_ns < LONGEST_CALLBACK_NS ? own_ns : LONGEST_CALLBACK_NS;
  cost->spent_ns += EVENTS_PER_TIMING * (VM_FLOOR_NS + own_ns * (100 + VM_PERCENT_OF_CALLBACK) / 100);
}

static int64_t take_most(CostKind kind) {
  int64_t most_ns = 0;
  for (Writer *writer = is_started ? writer_get_first() : NULL; writer; writer = writer->next) {
    int64_t spent_ns = atomic_exchange(&writer->costs[kind].spent_ns, 0);
    most_ns = spent_ns > most_ns ? spent_ns : most_ns;
  }
  return most_ns;
}

Term cost_take(ErlNifEnv *env, int argc, const Term argv[]) {
  return enif_make_tuple3(env, enif_make_int64(env, take_most(COST_OF_EVENTS)),
                          enif_make_int64(env, take_most(COST_OF_SPANS)),
                          enif_make_int64(env, is_started ? clocks_take_cost() : 0));
}
