/* A clock on the CPU time of each scheduler's thread, dirty ones included, which signals that thread. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  pid_t thread;
  bool is_dirty_cpu;
  int timer; /* -1 if it has none */
  int file;  /* of perf's clock; likewise */
  /* These are the handler's. */
  int64_t sampled_cpu_ns;
  _Atomic uintptr_t scheduler;
} Clock;

/* False unless every such thread has got one. `rate` is for each second of CPU time. */
bool clocks_start(int signal_number, unsigned rate);

/* For the handler: the clock that sent its signal, or NULL; and then, to have it send the next. */
Clock *clocks_find(const siginfo_t *info);
void clocks_rewind(const Clock *clock);

const Clock *clocks_get_all(unsigned *count);

void clocks_stop(void);

/* Whether any of the threads has been handed the signal, and has yet to return from it. */
bool clocks_are_in_handler(int signal_number);
void clocks_release(void);
