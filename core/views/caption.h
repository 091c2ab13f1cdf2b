/* What both replays have: a line that says what the frame shows, lines of notes, and the playhead. */
#pragma once

#include "core/features/cluster/transfer-sums.h"
#include "core/views/view.h"

enum { BL_CAPTION_MARGIN = 12, BL_CAPTION_LINE = 18 };

/* BL_UNKNOWN while the replay has not started. */
static inline int64_t bl_viewport_playhead(const BlViewport *viewport) {
  return viewport->has_playhead ? viewport->playhead_ns : BL_UNKNOWN;
}

/* Line 0. `one` and `many` name what is counted. */
void bl_caption_paint_frame(BlPainter *painter, const BlViewport *viewport, const BlFrame *frame,
                            const char *one, const char *many);

void bl_caption_paint_title(BlPainter *painter, const BlViewport *viewport, const char *text);
void bl_caption_paint_note(BlPainter *painter, const BlViewport *viewport, int line, const char *text);

/* A swatch and its text. Returns where the next can start. */
double bl_caption_paint_key(BlPainter *painter, BlRect room, uint32_t rgb, const char *text);

void bl_caption_paint_playhead(BlPainter *painter, const BlViewport *viewport, const BlTimeAxis *axis,
                               double top, double height);
