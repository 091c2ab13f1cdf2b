#include "core/record/frames.h"

#include "core/import/spool/format.h"

enum { FULL_FRAME_BYTES = 1 << 20 };

GBytes *bl_frame_new(uint8_t type, BlTerm head, BlTerm rest) {
  size_t size = 1 + head.size + rest.size;
  uint8_t *bytes = g_malloc(sizeof(uint32_t) + size);
  memcpy(bytes, &(uint32_t){GUINT32_TO_BE((uint32_t)size)}, sizeof(uint32_t));
  bytes[sizeof(uint32_t)] = type;
  memcpy(bytes + sizeof(uint32_t) + 1, head.bytes, head.size);
  if (rest.size > 0)
    memcpy(bytes + sizeof(uint32_t) + 1 + head.size, rest.bytes, rest.size);
  return g_bytes_new_take(bytes, sizeof(uint32_t) + size);
}

GBytes *bl_frame_new_timed(uint8_t type, int64_t time_ns, BlTerm rest) {
  int64_t time = GINT64_TO_BE(time_ns);
  return bl_frame_new(type, (BlTerm){(const uint8_t *)&time, sizeof time}, rest);
}

void bl_framer_add(BlFramer *framer, BlTerm record) {
  if (!framer->records)
    framer->records = g_byte_array_new();
  framer->count++;
  if (g_byte_array_append(framer->records, record.bytes, (guint)record.size)->len >= FULL_FRAME_BYTES)
    bl_framer_flush(framer);
}

void bl_framer_flush(BlFramer *framer) {
  g_autoptr(GByteArray) records = g_steal_pointer(&framer->records);
  if (!records)
    return;
  uint8_t head[2 + sizeof(uint32_t)] = {BL_TERM_VERSION, BL_TAG_LIST};
  memcpy(head + 2, &(uint32_t){GUINT32_TO_BE(framer->count)}, sizeof(uint32_t));
  g_byte_array_append(records, &(uint8_t){BL_TAG_NIL}, 1);
  g_ptr_array_add(framer->frames, bl_frame_new(BL_FRAME_RECORDS, (BlTerm){head, sizeof head},
                                               (BlTerm){records->data, records->len}));
  framer->count = 0;
}
