/* Reads this VM's memory through the kernel, which fails where a load would fault. A signal handler may use
 * it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Set once, before any read. */
extern pid_t peek_pid;

static inline struct iovec peek_range(uintptr_t address, size_t size) {
  return (struct iovec){(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
}

/* Gives how many bytes it read, of ranges that follow each other in `copy`. It stops at the first fault. */
static inline size_t peek_ranges(const struct iovec *ranges, size_t count, void *copy, size_t size) {
  long bytes =
      syscall(SYS_process_vm_readv, (long)peek_pid, &(struct iovec){copy, size}, 1L, ranges, count, 0L);
  return bytes > 0 ? (size_t)bytes : 0;
}

static inline size_t peek_some(uintptr_t address, void *copy, size_t size) {
  struct iovec range = peek_range(address, size);
  return peek_ranges(&range, 1, copy, size);
}

static inline bool peek(uintptr_t address, void *copy, size_t size) {
  return peek_some(address, copy, size) == size;
}

/* 0 if it cannot be read. */
static inline uintptr_t peek_word(uintptr_t address) {
  uintptr_t word = 0;
  return peek(address, &word, sizeof word) ? word : 0;
}
