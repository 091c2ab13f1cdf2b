/* One request as rows on its own stretch of time: the spans inside it, and then each process on its path. */
#pragma once

#include "core/features/requests/blame.h"

typedef struct {
  BlSpan span;
  BlPathPart part;  /* BL_N_PARTS for a span */
  const char *text; /* on it; may be NULL */
} BlWaterfallBar;

typedef struct {
  const char *title;
  const char *remark; /* a pid, or how a span ended; may be NULL */
  uint32_t process;
  int depth;
  bool has_failed;
  int64_t total_ns;
  GArray *bars; /* BlWaterfallBar */
} BlWaterfallRow;

typedef struct {
  BlRequest request;
  BlBreakdown breakdown;
  GArray *rows;
  GArray *reasons; /* BlBlame, the largest first */
  BlPath *path;
  GStringChunk *texts;
} BlWaterfall;

BlWaterfall *bl_waterfall_new(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                              const BlRequest *request);
void bl_waterfall_free(BlWaterfall *waterfall);
