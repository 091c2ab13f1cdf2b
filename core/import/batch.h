/* Collects an importer's events, and emits them many at a time. Its first error sticks. */
#pragma once

#include "core/import/importer.h"

typedef struct {
  const BlImport *import;
  GArray *events;
  GError *error;
} BlBatch;

BlBatch bl_batch_begin(const BlImport *import);
void bl_batch_add(BlBatch *batch, BlEvent event);

/* Emits what it holds. */
void bl_batch_flush(BlBatch *batch);

/* Emits the rest, and clears it. */
bool bl_batch_end(BlBatch *batch, GError **error);
