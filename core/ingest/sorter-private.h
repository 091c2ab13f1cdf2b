/* What the sorter leaves for the merge: sorted runs in one spill file. */
#pragma once

#include "core/base/varint.h"
#include "core/ingest/sorter.h"

#include <string.h>

/* An event in a run is its step in time, its kind and its marks, a byte that says which fields follow, and
 * those fields. That is a quarter of its size in memory, and fresh pages of a file are dear. */
#define BL_SPILLED_MAX_BYTES (2 + 7 * BL_VARINT_MAX_BYTES + 2 * sizeof(uint64_t))

enum {
  BL_SPILLS_PEER = 1,
  BL_SPILLS_FUNCTION = 2,
  BL_SPILLS_TEXT_AND_SIZE = 4,
  BL_SPILLS_HASH = 8,
  BL_SPILLS_REFERENCE = 16,
  BL_SPILLED_ROLE_SHIFT = 5,
};

G_STATIC_ASSERT(BL_N_ROLES <= 256 >> BL_SPILLED_ROLE_SHIFT && BL_N_EVENT_KINDS <= 256 >> 2);

static inline uint8_t *bl_spill_event(uint8_t *out, const BlEvent *event, int64_t previous_ns) {
  out = bl_varint_put(out, (uint64_t)(event->time_ns - previous_ns));
  uint8_t *fields = out + 1;
  out[0] = (uint8_t)(event->kind << 2 | event->is_shared << 1 | event->is_cut);
  out[1] = (event->peer ? BL_SPILLS_PEER : 0) | (event->function ? BL_SPILLS_FUNCTION : 0) |
           (event->text | event->size ? BL_SPILLS_TEXT_AND_SIZE : 0) | (event->hash ? BL_SPILLS_HASH : 0) |
           (event->reference ? BL_SPILLS_REFERENCE : 0) | event->role << BL_SPILLED_ROLE_SHIFT;
  out = bl_varint_put(bl_varint_put(out + 2, event->subject),
                      (uint64_t)(uint16_t)(event->scheduler + 1) << 1 | event->is_unread);
  if (*fields & BL_SPILLS_PEER)
    out = bl_varint_put(out, event->peer);
  if (*fields & BL_SPILLS_FUNCTION)
    out = bl_varint_put(out, event->function);
  if (*fields & BL_SPILLS_TEXT_AND_SIZE)
    out = bl_varint_put(bl_varint_put(out, event->text), event->size);
  if (*fields & BL_SPILLS_HASH)
    out = mempcpy(out, &event->hash, sizeof event->hash);
  if (*fields & BL_SPILLS_REFERENCE)
    out = mempcpy(out, &event->reference, sizeof event->reference);
  return out;
}

static inline uint64_t bl_unspill_number(const uint8_t **at) {
  uint64_t value = 0;
  *at = bl_varint_get(*at, *at + BL_VARINT_MAX_BYTES, &value);
  return value;
}

static inline uint64_t bl_unspill_hash(const uint8_t **at) {
  uint64_t hash = 0;
  memcpy(&hash, *at, sizeof hash);
  *at += sizeof hash;
  return hash;
}

/* From after its step, and without its time and clock. */
static inline const uint8_t *bl_unspill_event(const uint8_t *at, BlEvent *event) {
  uint8_t fields = at[1];
  event->kind = at[0] >> 2;
  event->is_shared = at[0] >> 1 & 1;
  event->is_cut = at[0] & 1;
  event->role = fields >> BL_SPILLED_ROLE_SHIFT;
  at += 2;
  event->subject = (uint32_t)bl_unspill_number(&at);
  uint64_t scheduler_and_mark = bl_unspill_number(&at);
  event->scheduler = (uint16_t)((scheduler_and_mark >> 1) - 1);
  event->is_unread = scheduler_and_mark & 1;
  event->peer = fields & BL_SPILLS_PEER ? (uint32_t)bl_unspill_number(&at) : 0;
  event->function = fields & BL_SPILLS_FUNCTION ? (uint32_t)bl_unspill_number(&at) : 0;
  event->text = fields & BL_SPILLS_TEXT_AND_SIZE ? (uint32_t)bl_unspill_number(&at) : 0;
  event->size = fields & BL_SPILLS_TEXT_AND_SIZE ? (uint32_t)bl_unspill_number(&at) : 0;
  event->hash = fields & BL_SPILLS_HASH ? bl_unspill_hash(&at) : 0;
  event->reference = fields & BL_SPILLS_REFERENCE ? bl_unspill_hash(&at) : 0;
  return at;
}

typedef struct {
  uint32_t source;
  BlClock clock;
  int64_t first_ns;
  int64_t offset;
  int64_t size;
} BlRun;

BlMerge *bl_merge_new(int spill, const char *spill_folder, const GArray *runs);
