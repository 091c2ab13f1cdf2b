#include "core/record/tracer/stacks/sampler.h"

#include "core/record/tracer/existing.h"
#include "core/record/tracer/gate.h"
#include "core/record/tracer/pid-set.h"
#include "core/record/tracer/stacks/clocks.h"
#include "core/record/tracer/stacks/code-map.h"
#include "core/record/tracer/stacks/lock-code.h"
#include "core/record/tracer/stacks/waits.h"
#include "core/term/tags.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Its naps differ in length, so that it keeps step with no timer of the program's. */
enum { SHORTEST_NAP_NS = 10 * 1000 * 1000, NAP_SPREAD_NS = 20 * 1000 * 1000 };

/* The waits are sampled at an eighth of the rate, or as often as takes this share of one core. */
enum { CPU_SAMPLES_PER_ROUND = 8, NS_PER_WAIT_NS = 200, MOST_CREDIT_NS = 1000 * 1000 };

enum { REPORTS_A_NAP = 20, SECOND_NS = 1000000000, STACK_KILOWORDS = 32 };

#define DESCRIBED_FOR_NS (INT64_C(5) * SECOND_NS)

enum { BUSY_PLACES = 256 };

/* Those that have lately been sampled on a CPU, each in the place of its hash. */
static _Atomic Term busy[BUSY_PLACES];

static struct {
  uint64_t rate;
  uint64_t process_limit;
  uintptr_t agent_process;
  bool describes_all;
  bool describes_again;
  PidSet selected; /* NULL for everyone */
  ErlNifTid thread;
  bool has_thread;
  _Atomic bool is_on;
  _Atomic bool is_running;
  _Atomic bool lacks_waits;
  _Atomic int64_t clock_offset_ns; /* from CLOCK_MONOTONIC to the VM's clock */
  /* The rest is the thread's. */
  Writer *writer;
  ErlNifEnv *message;
  PidSet reported;
  unsigned reports_left;
  int64_t now_ns;
  Frames frames;
} sampler;

typedef struct {
  Term pid;
  Term kind;
  int64_t weight_ns;
  const Frames *frames;
} Stack;

static void write_stack(Writer *writer, const void *data) {
  const Stack *stack = data;
  PUT(writer, BL_TAG_TUPLE, 4);
  writer_put_name(writer, stack->pid);
  writer_put_name(writer, stack->kind);
  writer_put_integer(writer, stack->weight_ns);
  PUT(writer, BL_TAG_LIST, 0, 0, 0, (uint8_t)stack->frames->count);
  for (const Mfa *frame = stack->frames->of; frame < stack->frames->of + stack->frames->count; frame++) {
    if (frame->module) {
      PUT(writer, BL_TAG_TUPLE, 3);
      writer_put_name(writer, frame->module);
    }
    writer_put_name(writer, frame->function);
    if (frame->module)
      writer_put_integer(writer, (int64_t)frame->arity);
  }
  PUT(writer, BL_TAG_NIL);
}

static void report(Term pid) {
  if (sampler.reports_left == 0 || pid_set_has(sampler.reported, pid) ||
      !(sampler.describes_all || existing_is_awaited(pid)))
    return;
  sampler.reports_left--;
  pid_set_add(sampler.reported, pid);
  enif_send(NULL, &settings.agent, sampler.message, enif_make_tuple2(sampler.message, atoms.sampled, pid));
  enif_clear_env(sampler.message);
}

static void keep(Stack stack, int64_t time_ns) {
  report(stack.pid);
  if (stack.frames->count == 0 || (sampler.selected && !pid_set_has(sampler.selected, stack.pid)))
    return;
  sampler.writer->time_ns = time_ns + sampler.clock_offset_ns;
  sampler.writer->encoded_term = 0;
  writer_write_event(sampler.writer, false, write_stack, &stack);
}

static void take_sample(const Sample *sample, void *data) {
  busy[mix(0, sample->process.pid) % BUSY_PLACES] = sample->process.pid;
  frames_of_sample(&sampler.frames, sample, true);
  keep((Stack){sample->process.pid, sample->is_switching ? atoms.switching : atoms.cpu, sample->cpu_ns,
               &sampler.frames},
       sample->time_ns);
}

static void take_wait(Term pid, Term kind, int64_t weight_ns, const Frames *frames) {
  keep((Stack){pid, kind, weight_ns, frames}, sampler.now_ns);
}

/* `credit_ns` is the CPU time that it may use, and is left negative by a large part. */
static void sample_waits(int64_t *credit_ns) {
  int64_t round_ns = SECOND_NS * (int64_t)CPU_SAMPLES_PER_ROUND / (int64_t)sampler.rate;
  int64_t since_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + *credit_ns;
  while ((sampler.now_ns = clock_ns(CLOCK_MONOTONIC)) < until_ns &&
         waits_step(sampler.now_ns, round_ns, take_wait))
    continue;
  *credit_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - since_ns;
}

static void *run(void *data) {
  lock_code_find();
  int64_t credit_ns = 0;
  int64_t described_ns = sampler.now_ns = clock_ns(CLOCK_MONOTONIC);
  sampler.lacks_waits = !waits_start(sampler.writer->env, sampler.process_limit, sampler.agent_process);
  waits_skip(sampler.now_ns);
  for (uint32_t random = 1; sampler.is_on; random = mix(random, (uint64_t)sampler.now_ns)) {
    long nap_ns = SHORTEST_NAP_NS + random % NAP_SPREAD_NS;
    clocks_run(nap_ns);
    code_map_set_time(sampler.now_ns = clock_ns(CLOCK_MONOTONIC));
    if (sampler.describes_again && sampler.now_ns - described_ns > DESCRIBED_FOR_NS) {
      madvise((void *)sampler.reported, PID_SET_BYTES, MADV_DONTNEED);
      described_ns = sampler.now_ns;
    }
    sampler.reports_left = REPORTS_A_NAP;
    signals_drain(take_sample, NULL);
    credit_ns += credit_ns < MOST_CREDIT_NS ? nap_ns / NS_PER_WAIT_NS : 0;
    if (gate_state == GATE_OPEN && !is_stopped())
      sample_waits(&credit_ns);
    else
      waits_skip(sampler.now_ns);
  }
  sampler.is_running = false;
  return NULL;
}

Term sampler_tend(ErlNifEnv *env, int argc, const Term argv[]) {
  ErlNifUInt64 count = 0;
  if (enif_get_uint64(env, argv[0], &count))
    frames_atom_limit = count;
  /* A reading is of no use if this thread was held up in the middle of it. */
  enum { LONGEST_READING_NS = 20000 };
  int64_t before_ns = clock_ns(CLOCK_MONOTONIC);
  int64_t own_ns = enif_monotonic_time(ERL_NIF_NSEC);
  if (clock_ns(CLOCK_MONOTONIC) - before_ns < LONGEST_READING_NS || sampler.clock_offset_ns == 0)
    sampler.clock_offset_ns = own_ns - before_ns;
  return enif_make_atom(env, sampler.lacks_waits ? "false" : "true");
}

static bool start_thread(void) {
  ErlNifThreadOpts *options = enif_thread_opts_create("beamline_sampler");
  if (!options)
    return false;
  options->suggested_stack_size = STACK_KILOWORDS;
  sampler.is_on = sampler.is_running = true;
  sampler.has_thread = enif_thread_create("beamline_sampler", &sampler.thread, run, NULL, options) == 0;
  sampler.is_running = sampler.has_thread;
  enif_thread_opts_destroy(options);
  return sampler.has_thread;
}

Term sampler_start(ErlNifEnv *env, int argc, const Term argv[]) {
  const Term *asked = elements_of(env, argv[0], 4);
  ErlNifUInt64 rate = 0;
  ErlNifUInt64 limit = 0;
  if (!is_started || sampler.writer || !stack_layout.bottom || !asked ||
      !enif_get_uint64(env, asked[0], &rate) || rate == 0 || !enif_get_uint64(env, asked[1], &limit))
    return enif_make_badarg(env);
  bool takes_everyone = asked[2] == enif_make_atom(env, "true");
  sampler.rate = rate;
  sampler.process_limit = limit;
  sampler.agent_process = (uintptr_t)layout_process(env, enif_make_pid(env, &settings.agent));
  sampler.describes_all = asked[3] != enif_make_atom(env, "awaited");
  sampler.describes_again = asked[3] == enif_make_atom(env, "again");
  sampler.selected = takes_everyone ? NULL : table_new(PID_SET_BYTES);
  sampler.reported = table_new(PID_SET_BYTES);
  sampler.message = enif_alloc_env();
  if ((sampler.writer = writer_new()))
    sampler.writer->env = enif_alloc_env();
  bool is_on = sampler.writer && sampler.reported && (takes_everyone || sampler.selected) &&
               signals_start_clocks((unsigned)rate) && start_thread();
  if (!is_on)
    sampler_turn_off();
  return enif_make_atom(env, is_on ? "true" : "false");
}

void sampler_see_traced(Term pid) {
  if (sampler.selected)
    pid_set_add(sampler.selected, pid);
}

Term sampler_select(ErlNifEnv *env, int argc, const Term argv[]) {
  if (is_started)
    sampler_see_traced(argv[0]);
  return atoms.ok;
}

Term sampler_take_busy(ErlNifEnv *env, int argc, const Term argv[]) {
  Term list = enif_make_list(env, 0);
  for (int i = 0; i < BUSY_PLACES; i++) {
    Term pid = atomic_exchange(&busy[i], 0);
    list = pid ? enif_make_list_cell(env, pid, list) : list;
  }
  return list;
}

void sampler_turn_off(void) {
  sampler.is_on = false;
  signals_stop();
}

bool sampler_is_at_rest(void) {
  return !sampler.is_running && signals_are_at_rest();
}

void sampler_release(void) {
  enum { PATIENCE_MS = 1000 };
  sampler_turn_off();
  if (sampler.has_thread)
    enif_thread_join(sampler.thread, NULL);
  for (int waited = 0; waited < PATIENCE_MS && !signals_are_at_rest(); waited++)
    nanosleep(&(struct timespec){0, SECOND_NS / 1000}, NULL);
  signals_release();
  waits_release();
  code_map_release();
  table_free((void *)sampler.selected, PID_SET_BYTES);
  table_free((void *)sampler.reported, PID_SET_BYTES);
  if (sampler.message)
    enif_free_env(sampler.message);
  if (sampler.writer)
    enif_free_env(sampler.writer->env);
  memset(&sampler, 0, sizeof sampler);
  stack_layout = (StackLayout){0};
}
