/* Gathers OpenTelemetry's spans into a log, from either encoding. Only their names, times, parents and
 * status are read: attributes hold the program's values. */
#pragma once

#include "core/import/importer.h"

enum { BL_OTLP_STATUS_ERROR = 2 };

typedef struct {
  /* Hashes of the ids; 0 for none. */
  uint64_t trace;
  uint64_t id;
  uint64_t parent;
  const char *name; /* not terminated, and not yet checked */
  size_t name_length;
  uint64_t start_ns;
  uint64_t end_ns;
  bool has_failed;
} BlOtlpSpan;

typedef struct BlOtlpSpans BlOtlpSpans;

BlOtlpSpans *bl_otlp_spans_new(const BlImport *import);
void bl_otlp_spans_free(BlOtlpSpans *spans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlOtlpSpans, bl_otlp_spans_free)

void bl_otlp_spans_add(BlOtlpSpans *spans, BlOtlpSpan span);

/* `damage` says why the file could not be read to its end, or is NULL. That is an error if no span came
 * before it, and else a warning. */
bool bl_otlp_spans_finish(BlOtlpSpans *spans, const char *damage, GError **error);
