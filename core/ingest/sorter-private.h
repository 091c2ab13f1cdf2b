/* What the sorter leaves for the merge: sorted runs in one spill file. */
#pragma once

#include "core/ingest/sorter.h"

/* Most events are not messages, and the spill leaves out the fields that only messages use. */
#define BL_MESSAGE_FIELD_BYTES (2 * sizeof(uint64_t))

static inline size_t bl_spilled_size(uint8_t kind) {
  return sizeof(BlEvent) - (kind >= BL_EVENT_SEND ? 0 : BL_MESSAGE_FIELD_BYTES);
}

typedef struct {
  uint32_t source;
  BlClock clock;
  int64_t first_ns;
  int64_t offset;
  int64_t size;
} BlRun;

BlMerge *bl_merge_new(int spill, const char *spill_folder, const GArray *runs);
