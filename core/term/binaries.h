/* Which binaries a send shares in place of copying them. The tracer NIF includes this, so it uses no GLib. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { BL_HEAP_BINARY_BYTES = 64 };

static inline bool bl_is_mostly_binaries(uint64_t binary_bytes, uint64_t message_bytes) {
  return binary_bytes > message_bytes - message_bytes / 4;
}
