/* Unsigned integers in seven-bit groups, least significant first. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define BL_VARINT_MAX_BYTES ((size_t)10)

static inline uint8_t *bl_varint_put(uint8_t *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *out++ = (uint8_t)(value | 0x80);
  *out++ = (uint8_t)value;
  return out;
}

/* Returns the byte after the number, or NULL if it is cut short or too long. */
static inline const uint8_t *bl_varint_get(const uint8_t *at, const uint8_t *end, uint64_t *value) {
  if (G_LIKELY(at < end && *at < 0x80)) {
    *value = *at;
    return at + 1;
  }
  uint64_t sum = 0;
  for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
    uint8_t byte = *at++;
    sum |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      *value = sum;
      return at;
    }
  }
  return NULL;
}
