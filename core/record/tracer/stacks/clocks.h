/* What signals each scheduler's thread while it uses the CPU.
 *
 * A dirty scheduler has a timer on its CPU time, which never interrupts a system call. But such a timer fires
 * only at the kernel's tick, and Erlang's timers keep step with that. So work that a timer starts would be
 * seen at every tick, or at none. The normal schedulers are therefore signalled by the sampler's thread, at
 * random moments at which they are on a CPU. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { NORMAL_SCHEDULER, DIRTY_CPU_SCHEDULER, DIRTY_IO_SCHEDULER } SchedulerKind;

typedef struct {
  pid_t thread;
  SchedulerKind kind;
  int timer;               /* -1 if it has none */
  int64_t seen_cpu_ns;     /* by the sampler's thread */
  _Atomic int64_t owed_ns; /* the wall time that the signal on its way stands for, or 0 */
  /* These are the handler's. */
  int64_t sampled_cpu_ns;
  int64_t unspent_ns;     /* CPU time that no sample has been given */
  uintptr_t last_process; /* the latest that a sample found running */
  _Atomic uintptr_t scheduler;
  _Atomic int64_t cost_ns;
} Clock;

/* False unless every such thread has got one. `rate` is for each second of CPU time. */
bool clocks_start(int signal_number, unsigned rate);

/* For the sampler's thread: sleeps for about so long, and signals the normal schedulers meanwhile. */
void clocks_run(int64_t length_ns);

/* For the handler: the clock that sent its signal, or NULL; and the CPU time that its sample stands for. */
Clock *clocks_find(const siginfo_t *info);
int64_t clocks_weigh(Clock *clock, bool has_process);

const Clock *clocks_get_all(unsigned *count);

/* The most that any thread has spent on signals since the last call. */
int64_t clocks_take_cost(void);

void clocks_stop(void);

/* Whether any of the threads has been handed the signal, and has yet to return from it. */
bool clocks_are_in_handler(int signal_number);
void clocks_release(void);
