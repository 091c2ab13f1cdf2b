#pragma once

#include "core/store/catalog/code.h"
#include "core/store/tracks/chunk-reader.h"

struct BlWorkspace {
  BlRecording *recording;
  BlChunkBase base;
  GAsyncQueue *idle_readers;
  char *disposable_path;
  char *home;        /* the user's file that it is, or was made from; or NULL */
  char *fingerprint; /* of what was recorded */
  GMutex code_lock;
  BlCode *code; /* NULL until it is asked for */
};

/* Takes the base's connection. No reader has read a chunk yet. */
void bl_workspace_set_base(BlWorkspace *workspace, BlChunkBase base);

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
