#include "core/record/tracer/usage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

Term usage_cpu_ns(ErlNifEnv *env, int argc, const Term argv[]) {
  struct timespec time = {0};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return enif_make_int64(env, time.tv_sec * INT64_C(1000000000) + time.tv_nsec);
}

/* The second number in the file counts the resident pages. */
Term usage_resident_bytes(ErlNifEnv *env, int argc, const Term argv[]) {
  char text[128] = "";
  int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  bool is_read = descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0;
  if (descriptor >= 0)
    close(descriptor);
  const char *pages = is_read ? strchr(text, ' ') : NULL;
  return enif_make_int64(env, pages ? strtol(pages, NULL, 10) * sysconf(_SC_PAGESIZE) : 0);
}
