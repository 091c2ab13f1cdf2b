/* Appends terms in the external format, so that what was read as text can be labelled as any other term is.
 */
#pragma once

#include "core/term/term.h"

static inline void bl_put_byte(GByteArray *bytes, uint8_t byte) {
  g_byte_array_append(bytes, &byte, 1);
}

static inline void bl_set_u32(uint8_t *place, uint32_t value) {
  uint32_t big_endian = GUINT32_TO_BE(value);
  memcpy(place, &big_endian, sizeof big_endian);
}

static inline void bl_put_u32(GByteArray *bytes, uint32_t value) {
  g_byte_array_set_size(bytes, bytes->len + 4);
  bl_set_u32(bytes->data + bytes->len - 4, value);
}

/* It is cut to what an atom can hold. */
static inline void bl_put_atom(GByteArray *bytes, const char *text, size_t length) {
  bl_put_byte(bytes, BL_TAG_ATOM);
  bl_put_byte(bytes, (uint8_t)MIN(length, UINT8_MAX));
  g_byte_array_append(bytes, (const uint8_t *)text, (guint)MIN(length, UINT8_MAX));
}

static inline void bl_put_word(GByteArray *bytes, const char *atom) {
  bl_put_atom(bytes, atom, strlen(atom));
}

static inline void bl_put_integer(GByteArray *bytes, int64_t value) {
  uint64_t magnitude = GUINT64_TO_LE(value < 0 ? -(uint64_t)value : (uint64_t)value);
  if (value == (uint8_t)value) {
    g_byte_array_append(bytes, (uint8_t[]){BL_TAG_BYTE, (uint8_t)value}, 2);
  } else if (value == (int32_t)value) {
    bl_put_byte(bytes, BL_TAG_INTEGER);
    bl_put_u32(bytes, (uint32_t)value);
  } else {
    g_byte_array_append(bytes, (uint8_t[]){BL_TAG_BIG, sizeof magnitude, value < 0}, 3);
    g_byte_array_append(bytes, (const uint8_t *)&magnitude, sizeof magnitude);
  }
}

static inline void bl_put_binary(GByteArray *bytes, const void *data, size_t size) {
  bl_put_byte(bytes, BL_TAG_BINARY);
  bl_put_u32(bytes, (uint32_t)size);
  g_byte_array_append(bytes, data, (guint)size);
}
