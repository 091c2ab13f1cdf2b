#include "core/record/tracer/stacks/clocks.h"

#include "core/record/tracer/stacks/peek.h"
#include "core/record/tracer/stacks/signals.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 3 * 1024, SECOND_NS = 1000000000, MOST_UNSPENT_PERIODS = 16 };

static Clock *clocks;
static _Atomic unsigned n_clocks;
static _Atomic int sent_signal; /* 0 once they have stopped */
static int64_t period_ns;

static const char *read_task_file(pid_t thread, const char *name, char *text, size_t size) {
  char path[64];
  enif_snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, name);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file >= 0 ? read(file, text, size - 1) : 0;
  if (file >= 0)
    close(file);
  text[length > 0 ? length : 0] = '\0';
  return text;
}

/* The number in a line of the thread's status, or 0. */
static uint64_t read_status(pid_t thread, const char *key, int base) {
  char text[4096];
  const char *line = strstr(read_task_file(thread, "status", text, sizeof text), key);
  return line ? strtoull(line + strlen(key), NULL, base) : 0;
}

/* The kernel's id of a thread's CPU clock. */
static clockid_t cpu_clock_of(pid_t thread) {
  return (clockid_t)(~(unsigned)thread << 3 | 6);
}

/* OTP 25 names them 1_scheduler, 1_dirty_cpu_sch and 1_dirty_io_sche, and later releases erts_sched_1,
 * erts_dcpus_1 and erts_dios_1. */
static void add_if_scheduler(pid_t thread) {
  char text[32];
  const char *name = read_task_file(thread, "comm", text, sizeof text);
  const char *old = name + strspn(name, "0123456789");
  bool is_dirty_cpu = (old > name && strstr(old, "_dirty_cpu") == old) || strstr(name, "erts_dcpus_") == name;
  bool is_dirty_io = (old > name && strstr(old, "_dirty_io") == old) || strstr(name, "erts_dios_") == name;
  bool is_normal = (old > name && strstr(old, "_scheduler") == old) || strstr(name, "erts_sched_") == name;
  if ((is_dirty_cpu || is_dirty_io || is_normal) && n_clocks < MOST_THREADS) {
    clocks[n_clocks] = (Clock){thread,
                               is_normal      ? NORMAL_SCHEDULER
                               : is_dirty_cpu ? DIRTY_CPU_SCHEDULER
                                              : DIRTY_IO_SCHEDULER,
                               -1, .sampled_cpu_ns = clock_ns(cpu_clock_of(thread))};
    n_clocks++;
  }
}

static bool start_timer(Clock *clock, int signal_number) {
  struct sigevent event = {.sigev_value.sival_int = (int)(clock - clocks),
                           .sigev_signo = signal_number,
                           .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = clock->thread;
  struct timespec period = {period_ns / SECOND_NS, period_ns % SECOND_NS};
  return syscall(SYS_timer_create, cpu_clock_of(clock->thread), &event, &clock->timer) == 0 &&
         syscall(SYS_timer_settime, clock->timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
}

bool clocks_start(int signal_number, unsigned rate) {
  DIR *threads = clocks ? NULL : opendir("/proc/self/task");
  if (!threads)
    return false;
  clocks = table_new(MOST_THREADS * sizeof *clocks);
  for (const struct dirent *entry; clocks && (entry = readdir(threads));)
    add_if_scheduler((pid_t)strtol(entry->d_name, NULL, 10));
  closedir(threads);
  period_ns = SECOND_NS / rate;
  sent_signal = signal_number;
  bool has_all = n_clocks > 0;
  for (Clock *clock = clocks; has_all && clock < clocks + n_clocks; clock++)
    has_all = clock->kind == NORMAL_SCHEDULER || start_timer(clock, signal_number);
  return has_all;
}

/* Its clock stands still while the calling thread has its core, so then the kernel is asked for its state. */
static bool is_on_a_cpu(Clock *clock) {
  int64_t before_ns = clock->seen_cpu_ns;
  if ((clock->seen_cpu_ns = clock_ns(cpu_clock_of(clock->thread))) == before_ns)
    return false;
  if (clock_ns(cpu_clock_of(clock->thread)) > clock->seen_cpu_ns)
    return true;
  char text[64];
  return (!clock->scheduler || signals_peek_process(clock->scheduler)) &&
         strstr(read_task_file(clock->thread, "stat", text, sizeof text), ") R ");
}

/* Only one is ever on its way to a thread. */
static void send_signal(Clock *clock, int64_t weight_ns) {
  siginfo_t info = {.si_signo = sent_signal, .si_code = SI_QUEUE};
  info.si_value.sival_int = (int)(clock - clocks);
  if (info.si_signo && atomic_fetch_add(&clock->owed_ns, weight_ns) == 0 &&
      syscall(SYS_rt_tgsigqueueinfo, peek_pid, clock->thread, info.si_signo, &info) != 0)
    clock->owed_ns = 0;
}

/* With timer slack, this thread would wake together with a scheduler. And with the usual time slice, it would
 * wait for a busy scheduler to go to sleep. */
static void wake_promptly(void) {
  enum { SHORTEST_SLICE_NS = 100000 };
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
  } attributes = {0};
  prctl(PR_SET_TIMERSLACK, 1);
  /* A seccomp filter may kill the VM for even asking. */
  if (read_status(getpid(), "Seccomp:", 10) == 0 &&
      syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
      attributes.policy == SCHED_OTHER) {
    attributes.runtime_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
}

void clocks_run(int64_t length_ns) {
  static int64_t last_ns;
  static uint32_t random;
  if (last_ns == 0)
    wake_promptly();
  for (int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + length_ns; last_ns < until_ns && sent_signal;) {
    random = mix(random, (uint64_t)last_ns);
    nanosleep(&(struct timespec){0, period_ns / 2 + random % period_ns}, NULL);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t weight_ns = now_ns - last_ns < MOST_UNSPENT_PERIODS * period_ns ? now_ns - last_ns : period_ns;
    for (Clock *clock = clocks; clock < clocks + n_clocks; clock++)
      if (clock->kind == NORMAL_SCHEDULER && is_on_a_cpu(clock))
        send_signal(clock, weight_ns);
    last_ns = now_ns;
  }
}

Clock *clocks_find(const siginfo_t *info) {
  return (info->si_code == SI_TIMER || info->si_code == SI_QUEUE) &&
                 (unsigned)info->si_value.sival_int < n_clocks
             ? &clocks[info->si_value.sival_int]
             : NULL;
}

/* A thread that shares its core, or is throttled, gets less CPU time than wall time. */
int64_t clocks_weigh(Clock *clock, bool has_process) {
  int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  int64_t used_ns = cpu_ns - clock->sampled_cpu_ns;
  clock->sampled_cpu_ns = cpu_ns;
  if (clock->kind != NORMAL_SCHEDULER)
    return used_ns;
  int64_t owed_ns = atomic_exchange(&clock->owed_ns, 0);
  int64_t unspent_ns = clock->unspent_ns + used_ns;
  int64_t weight_ns = !has_process ? 0 : owed_ns < unspent_ns ? owed_ns : unspent_ns;
  unspent_ns -= weight_ns;
  clock->unspent_ns =
      unspent_ns < MOST_UNSPENT_PERIODS * period_ns ? unspent_ns : MOST_UNSPENT_PERIODS * period_ns;
  return weight_ns;
}

const Clock *clocks_get_all(unsigned *count) {
  *count = n_clocks;
  return clocks;
}

int64_t clocks_take_cost(void) {
  unsigned count = 0;
  Clock *all = (Clock *)clocks_get_all(&count);
  int64_t most_ns = 0;
  for (unsigned i = 0; i < count; i++) {
    int64_t cost_ns = atomic_exchange(&all[i].cost_ns, 0);
    most_ns = cost_ns > most_ns ? cost_ns : most_ns;
  }
  return most_ns;
}

void clocks_stop(void) {
  sent_signal = 0;
  for (Clock *clock = clocks; clock < clocks + n_clocks; clock++) {
    if (clock->timer >= 0)
      syscall(SYS_timer_delete, clock->timer);
    clock->timer = -1;
  }
}

/* A signal is blocked from when it is handed to a thread until its handler has returned. */
bool clocks_are_in_handler(int signal_number) {
  for (const Clock *clock = clocks; clock < clocks + n_clocks; clock++)
    if (read_status(clock->thread, "SigBlk:", 16) >> (signal_number - 1) & 1)
      return true;
  return false;
}

void clocks_release(void) {
  n_clocks = 0;
  table_free(clocks, MOST_THREADS * sizeof *clocks);
  clocks = NULL;
}
