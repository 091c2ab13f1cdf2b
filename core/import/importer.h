/* An importer knows one format. It emits events and definitions, and never sees the workspace. */
#pragma once

#include "core/base/input.h"
#include "core/model/definitions.h"
#include "core/model/log.h"

/* The recorder puts this line, and the wall clock's nanoseconds, above what a --log command has printed. */
#define BL_LOG_TIME_MARK "#beamline-time "

typedef struct {
  BlInput *input;
  uint32_t source; /* goes into the addresses that this input spells */
  BlDefinitions *definitions;
  GPtrArray *warnings;
  GCancellable *cancellable;
  /* To be called in file order, from one thread at a time. */
  bool (*emit)(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error);
  gpointer sink;
  /* A log's importer fills this in, and emits nothing. Another may put counters here as well. */
  BlLog *log;
  int64_t interval_ns; /* between rows that have no time */
} BlImport;

typedef enum {
  BL_INPUT_EVENTS,
  BL_INPUT_LOG,
  BL_INPUT_LOOSE_LOG, /* Other files can look like it, so beside a trace it is read only if it is named. */
} BlInputKind;

typedef struct {
  const char *name;    /* for --format */
  const char *content; /* ends the sentence "It holds no…" */
  bool (*recognise)(const uint8_t *head, size_t size);
  bool (*import)(const BlImport *import, GError **error);
  BlInputKind kind;
  bool never_wraps; /* Its numbered files are no wrap set. */
} BlImporter;

/* Each returns NULL if there is none. */
const BlImporter *bl_importer_for_content(const uint8_t *head, size_t size);
const BlImporter *bl_importer_named(const char *name);

char *bl_importer_dup_names(void);
