/* What the sorter leaves for the merge: sorted runs in one spill file. */
#pragma once

#include "core/base/varint.h"
#include "core/ingest/sort/sorter.h"

#include <string.h>

/* An event in a run is its step in time, its kind, a byte that says which members follow, and those members.
 * That is a quarter of its size in memory, and fresh pages of a file are dear. */
#define BL_SPILLED_MAX_BYTES (2 + 7 * BL_VARINT_MAX_BYTES + 2 * sizeof(uint64_t))

enum {
  BL_SPILLS_PEER = 1,
  BL_SPILLS_FUNCTION = 2,
  BL_SPILLS_TEXT = 4,
  BL_SPILLS_FIRST = 8,
  BL_SPILLS_SECOND = 16,
  BL_SPILLS_THIRD = 32,
};

static inline uint8_t *bl_spill_word(uint8_t *out, uint64_t word) {
  return mempcpy(out, &word, sizeof word);
}

static inline uint8_t *bl_spill_event(uint8_t *out, const BlEvent *event, int64_t previous_ns) {
  out = bl_varint_put(out, (uint64_t)(event->time_ns - previous_ns));
  uint8_t fields = (event->peer ? BL_SPILLS_PEER : 0) | (event->function ? BL_SPILLS_FUNCTION : 0) |
                   (event->text ? BL_SPILLS_TEXT : 0) | (event->words.first ? BL_SPILLS_FIRST : 0) |
                   (event->words.second ? BL_SPILLS_SECOND : 0) | (event->words.third ? BL_SPILLS_THIRD : 0);
  out[0] = event->kind;
  out[1] = fields;
  out = bl_varint_put(bl_varint_put(out + 2, event->subject), (uint16_t)(event->scheduler + 1));
  if (fields & BL_SPILLS_PEER)
    out = bl_varint_put(out, event->peer);
  if (fields & BL_SPILLS_FUNCTION)
    out = bl_varint_put(out, event->function);
  if (fields & BL_SPILLS_TEXT)
    out = bl_varint_put(out, event->text);
  if (fields & BL_SPILLS_FIRST)
    out = bl_varint_put(out, event->words.first);
  if (fields & BL_SPILLS_SECOND)
    out = bl_spill_word(out, event->words.second);
  if (fields & BL_SPILLS_THIRD)
    out = bl_spill_word(out, event->words.third);
  return out;
}

static inline uint64_t bl_unspill_number(const uint8_t **at) {
  uint64_t value = 0;
  *at = bl_varint_get(*at, *at + BL_VARINT_MAX_BYTES, &value);
  return value;
}

static inline uint64_t bl_unspill_word(const uint8_t **at) {
  uint64_t word = 0;
  memcpy(&word, *at, sizeof word);
  *at += sizeof word;
  return word;
}

/* From after its step, and without its time and clock. */
static inline const uint8_t *bl_unspill_event(const uint8_t *at, BlEvent *event) {
  uint8_t fields = at[1];
  event->kind = at[0];
  at += 2;
  event->subject = (uint32_t)bl_unspill_number(&at);
  event->scheduler = (uint16_t)(bl_unspill_number(&at) - 1);
  event->peer = fields & BL_SPILLS_PEER ? (uint32_t)bl_unspill_number(&at) : 0;
  event->function = fields & BL_SPILLS_FUNCTION ? (uint32_t)bl_unspill_number(&at) : 0;
  event->text = fields & BL_SPILLS_TEXT ? (uint32_t)bl_unspill_number(&at) : 0;
  event->words.first = fields & BL_SPILLS_FIRST ? (uint32_t)bl_unspill_number(&at) : 0;
  event->words.second = fields & BL_SPILLS_SECOND ? bl_unspill_word(&at) : 0;
  event->words.third = fields & BL_SPILLS_THIRD ? bl_unspill_word(&at) : 0;
  return at;
}

typedef struct {
  uint32_t source;
  BlClock clock;
  int64_t first_ns;
  int64_t last_ns;
  int64_t wanted_ns; /* Its events before this time are passed over. */
  GBytes *memory;    /* NULL for one in the spill file */
  int64_t offset;
  int64_t size;
} BlRun;

/* It borrows the runs' memory. */
BlMerge *bl_merge_new(int spill, const char *spill_folder, const GArray *runs, int64_t until_ns);
