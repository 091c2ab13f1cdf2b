#include "core/record/tracer/stacks/clocks.h"

#include "core/record/tracer/stacks/signals.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A timer on CPU time fires only at the kernel's tick, which is this fast on most. */
enum { TICKS_A_SECOND = 250 };

enum { MOST_THREADS = 3 * 1024, SECOND_NS = 1000000000 };

static Clock *clocks;
static _Atomic unsigned n_clocks;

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
  bool is_other = (old > name && (strstr(old, "_scheduler") == old || strstr(old, "_dirty_io") == old)) ||
                  strstr(name, "erts_sched_") == name || strstr(name, "erts_dios_") == name;
  if ((is_dirty_cpu || is_other) && n_clocks < MOST_THREADS) {
    clocks[n_clocks] = (Clock){thread, is_dirty_cpu, -1, -1, clock_ns(cpu_clock_of(thread)), 0};
    n_clocks++;
  }
}

static bool start_timer(Clock *clock, int signal_number, long period_ns) {
  struct sigevent event = {.sigev_value.sival_int = (int)(clock - clocks),
                           .sigev_signo = signal_number,
                           .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = clock->thread;
  struct timespec period = {period_ns / SECOND_NS, period_ns % SECOND_NS};
  return syscall(SYS_timer_create, cpu_clock_of(clock->thread), &event, &clock->timer) == 0 &&
         syscall(SYS_timer_settime, clock->timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
}

/* It leaves out the kernel, so that it never interrupts a system call. It sends one signal and then waits to
 * be rewound, so that they cannot pile up. */
static bool start_perf_clock(Clock *clock, int signal_number, long period_ns) {
  struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                       .size = sizeof attributes,
                                       .config = PERF_COUNT_SW_TASK_CLOCK,
                                       .sample_period = (uint64_t)period_ns,
                                       .disabled = 1,
                                       .exclude_kernel = 1};
  int file = (int)syscall(SYS_perf_event_open, &attributes, clock->thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (file < 0)
    return false;
  if (fcntl(file, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, clock->thread}) != 0 ||
      fcntl(file, F_SETSIG, signal_number) != 0 || fcntl(file, F_SETFL, O_ASYNC) != 0) {
    close(file);
    return false;
  }
  clock->file = file;
  clocks_rewind(clock);
  return true;
}

bool clocks_start(int signal_number, unsigned rate) {
  DIR *threads = clocks ? NULL : opendir("/proc/self/task");
  if (!threads)
    return false;
  clocks = table_new(MOST_THREADS * sizeof *clocks);
  for (const struct dirent *entry; clocks && (entry = readdir(threads));)
    add_if_scheduler((pid_t)strtol(entry->d_name, NULL, 10));
  closedir(threads);
  /* A seccomp filter may kill the VM for even asking for perf's clock. */
  bool wants_perf = rate > TICKS_A_SECOND && read_status(getpid(), "Seccomp:", 10) == 0;
  bool has_all = n_clocks > 0;
  for (Clock *clock = clocks; has_all && clock < clocks + n_clocks; clock++)
    has_all = (wants_perf && start_perf_clock(clock, signal_number, SECOND_NS / rate)) ||
              start_timer(clock, signal_number, SECOND_NS / rate);
  return has_all;
}

Clock *clocks_find(const siginfo_t *info) {
  if (info->si_code == SI_TIMER)
    return (unsigned)info->si_value.sival_int < n_clocks ? &clocks[info->si_value.sival_int] : NULL;
  for (unsigned i = 0; info->si_code > 0 && i < n_clocks; i++)
    if (clocks[i].file == info->si_fd)
      return &clocks[i];
  return NULL;
}

void clocks_rewind(const Clock *clock) {
  if (clock->file >= 0)
    syscall(SYS_ioctl, clock->file, PERF_EVENT_IOC_REFRESH, 1);
}

const Clock *clocks_get_all(unsigned *count) {
  *count = n_clocks;
  return clocks;
}

/* A file is closed only at the release, since a handler may be about to rewind it. */
void clocks_stop(void) {
  for (Clock *clock = clocks; clock < clocks + n_clocks; clock++) {
    if (clock->timer >= 0)
      syscall(SYS_timer_delete, clock->timer);
    if (clock->file >= 0)
      (void)fcntl(clock->file, F_SETFL, 0);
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
  for (const Clock *clock = clocks; clock < clocks + n_clocks; clock++)
    if (clock->file >= 0)
      close(clock->file);
  n_clocks = 0;
  table_free(clocks, MOST_THREADS * sizeof *clocks);
  clocks = NULL;
}
