#pragma once

#include "core/store/chunk-reader.h"
#include "core/store/workspace.h"

struct BlReader {
  BlWorkspace *workspace;
  BlDatabase *database;
  BlChunkReader *chunks;
  /* While it is borrowed. */
  GCancellable *cancellable;
  GStringChunk *texts;
  GHashTable *actors;
  GHashTable *function_names;
  GHashTable *labels;
};
