#include "core/record/tracer/stacks/signals.h"

#include "core/record/tracer/gate.h"
#include "core/record/tracer/stacks/clocks.h"
#include "core/record/tracer/stacks/peek.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

/* The kernel's frame takes up to 3.5 kB of it, and the handler under 1 kB. */
enum { SMALLEST_SIGNAL_STACK = 6000 };

/* There is room for the samples of a tenth of a second. */
enum { FEWEST_SAMPLES = 64, MOST_SAMPLES = 2048, DRAINS_A_SECOND = 10 };

/* The top of the stack has moved by less than this since it was stored, as a rule. */
enum { SLACK_BYTES = 1024 };

/* What the kernel takes to deliver a signal, and the most that a sample can take without losing its core. */
enum { DELIVERY_NS = 5000, LONGEST_SAMPLE_NS = 200000 };

enum { SAMPLE_FREE, SAMPLE_FILLING, SAMPLE_READY };

/* The handler has little stack, so it reads a Process into this. */
typedef struct {
  Sample sample;
  uintptr_t words[MOST_PROCESS_WORDS];
} Slot;

static Slot *slots;
static unsigned n_slots;
static int signal_number; /* It stays until the release. */
static _Atomic bool is_on;
static _Atomic unsigned handlers_under_way;

int64_t clock_ns(int clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static Registers registers_of(const ucontext_t *context) {
#ifdef __x86_64__
  const greg_t *all = context->uc_mcontext.gregs;
  return (Registers){(uintptr_t)all[REG_RIP], (uintptr_t)all[REG_RSP], (uintptr_t)all[REG_RBP]};
#else
  return (Registers){0};
#endif
}

static Slot *take_slot(void) {
  for (Slot *slot = slots; slot < slots + n_slots; slot++)
    if (atomic_load_explicit(&slot->sample.use, memory_order_relaxed) == SAMPLE_FREE &&
        atomic_compare_exchange_strong(&slot->sample.use, &(unsigned){SAMPLE_FREE}, SAMPLE_FILLING))
      return slot;
  return NULL;
}

/* In C code it is not yet known where the Erlang stack ends, so a little more of it is copied. */
static bool fill(Slot *slot, uintptr_t process, Registers registers) {
  ProcessCopy *copy = &slot->sample.process;
  NativeStack *native = &slot->sample.native;
  if (!peek(process, slot->words, stack_layout.words * sizeof(uintptr_t)) || !copy_fields(copy, slot->words))
    return false;
  native->registers = registers;
  native->count = 0;
  if (copy_holds(copy, registers.rsp)) {
    copy_stack(copy, registers.rsp);
    return true;
  }
  native->count = peek_some(registers.rsp, native->words, sizeof native->words) / sizeof(uintptr_t);
  copy_stack(copy, copy->top - copy->heap > SLACK_BYTES ? copy->top - SLACK_BYTES : copy->heap);
  return true;
}

uintptr_t signals_peek_process(uintptr_t scheduler) {
  return peek_word(scheduler + stack_layout.running_process * sizeof(uintptr_t));
}

static bool is_in_run_queue(uintptr_t process) {
  uint32_t state = 0;
  return process && peek(process + layout.state * sizeof state, &state, sizeof state) &&
         (state & (STATE_ACTIVE | STATE_RUNNING | STATE_SUSPENDED | STATE_FREE | STATE_EXITING |
                   STATE_DIRTY_MASK)) == STATE_ACTIVE;
}

/* A scheduler with no process is mostly spinning, which is nobody's time. But if the process that it was last
 * seen with is in a run queue, it is switching, and a BIF that yields often spends half of its time so. The
 * self-test's clock has no thread. */
static void take_sample(Clock *clock, const ucontext_t *context) {
  int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
  uintptr_t scheduler = peek_word(thread_pointer() + (uintptr_t)stack_layout.scheduler_slot);
  uintptr_t process = scheduler ? signals_peek_process(scheduler) : 0;
  bool is_switching = !process && clock->kind == NORMAL_SCHEDULER && is_in_run_queue(clock->last_process);
  process = is_switching ? clock->last_process : process;
  clock->last_process = process ? process : clock->last_process;
  bool is_wanted = clock->thread == 0 || (gate_state == GATE_OPEN && !is_stopped());
  Slot *slot = process && is_wanted ? take_slot() : NULL;
  int64_t cpu_ns = clocks_weigh(clock, process);
  if (slot) {
    slot->sample.time_ns = start_ns;
    slot->sample.cpu_ns = cpu_ns;
    slot->sample.is_switching = is_switching;
    slot->sample.use = fill(slot, process, registers_of(context)) ? SAMPLE_READY : SAMPLE_FREE;
  }
  int64_t own_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
  clock->cost_ns += DELIVERY_NS + (own_ns < LONGEST_SAMPLE_NS ? own_ns : LONGEST_SAMPLE_NS);
  atomic_store_explicit(&clock->scheduler, scheduler, memory_order_relaxed);
}

static void handle(int number, siginfo_t *info, void *context) {
  int error = errno;
  handlers_under_way++;
  Clock own = {0};
  Clock *clock = !is_on ? NULL : info->si_code == SI_TKILL ? &own : clocks_find(info);
  if (clock)
    take_sample(clock, context);
  handlers_under_way--;
  errno = error;
}

bool signals_have_a_stack(void) {
  stack_t stack;
  return sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE) &&
         stack.ss_size >= SMALLEST_SIGNAL_STACK;
}

/* Programs count up from the first, and some tools take the last few. */
static int find_unused_signal(void) {
  for (int number = SIGRTMAX - 5; number > SIGRTMIN; number--) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
      return number;
  }
  return 0;
}

bool signals_open(unsigned rate) {
  uint64_t wanted = (uint64_t)rate * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / DRAINS_A_SECOND;
  if (slots)
    return false;
  n_slots = wanted < FEWEST_SAMPLES ? FEWEST_SAMPLES
            : wanted > MOST_SAMPLES ? MOST_SAMPLES
                                    : (unsigned)wanted;
  slots = table_new(n_slots * sizeof *slots);
  signal_number = slots ? find_unused_signal() : 0;
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  /* The stack has no room for a second handler on top of this one. */
  sigfillset(&action.sa_mask);
  is_on = signal_number && sigaction(signal_number, &action, NULL) == 0;
  return is_on;
}

void signals_raise(void) {
  if (is_on)
    syscall(SYS_tgkill, peek_pid, syscall(SYS_gettid), signal_number);
}

bool signals_start_clocks(unsigned rate) {
  return is_on && clocks_start(signal_number, rate);
}

void signals_drain(void (*take)(const Sample *sample, void *data), void *data) {
  for (Slot *slot = slots; slot < slots + n_slots; slot++) {
    if (slot->sample.use == SAMPLE_READY) {
      take(&slot->sample, data);
      slot->sample.use = SAMPLE_FREE;
    }
  }
}

bool signals_is_on_dirty_cpu(uintptr_t process) {
  unsigned count = 0;
  const Clock *clocks = clocks_get_all(&count);
  for (const Clock *clock = clocks; clock < clocks + count; clock++)
    if (clock->kind == DIRTY_CPU_SCHEDULER && clock->scheduler &&
        signals_peek_process(clock->scheduler) == process)
      return true;
  return false;
}

/* Ignoring a signal drops any that is pending. A handler that has been installed over ours stays. */
void signals_stop(void) {
  struct sigaction action;
  if (!atomic_exchange(&is_on, false))
    return;
  clocks_stop();
  if (sigaction(signal_number, NULL, &action) == 0 && action.sa_sigaction == handle)
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

bool signals_are_at_rest(void) {
  return !is_on && handlers_under_way == 0 && !(signal_number && clocks_are_in_handler(signal_number));
}

void signals_release(void) {
  struct sigaction action;
  clocks_release();
  if (signal_number && sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  table_free(slots, n_slots * sizeof *slots);
  slots = NULL;
  n_slots = 0;
  signal_number = 0;
}
