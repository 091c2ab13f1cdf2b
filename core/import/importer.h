/* An importer knows one format. It emits events and definitions, and never sees the workspace. */
#pragma once

#include "core/base/input.h"
#include "core/model/definitions.h"
#include "core/model/event.h"

typedef struct {
  BlInput *input;
  uint32_t source; /* goes into the addresses that this input spells */
  BlDefinitions *definitions;
  GPtrArray *warnings;
  GCancellable *cancellable;
  /* To be called in file order, from one thread at a time. */
  bool (*emit)(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error);
  gpointer sink;
} BlImport;

typedef struct {
  const char *name;    /* for --format */
  const char *content; /* ends the sentence "It holds no…" */
  bool (*recognise)(const uint8_t *head, size_t size);
  bool (*import)(const BlImport *import, GError **error);
} BlImporter;

/* Each returns NULL if there is none. */
const BlImporter *bl_importer_for_content(const uint8_t *head, size_t size);
const BlImporter *bl_importer_named(const char *name);

char *bl_importer_dup_names(void);
