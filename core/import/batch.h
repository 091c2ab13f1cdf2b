/* Collects an importer's events, and emits them many at a time. Its first error sticks. */
#pragma once

#include "core/import/importer.h"

enum { BL_BATCH_EVENTS = 8192 };

typedef struct {
  const BlImport *import;
  BlEvent *events;
  size_t count;
  GError *error;
} BlBatch;

BlBatch bl_batch_begin(const BlImport *import);

/* Emits what it holds. */
void bl_batch_flush(BlBatch *batch);

static inline void bl_batch_add(BlBatch *batch, BlEvent event) {
  batch->events[batch->count++] = event;
  if (batch->count == BL_BATCH_EVENTS)
    bl_batch_flush(batch);
}

/* Emits the rest, and clears it. */
bool bl_batch_end(BlBatch *batch, GError **error);
