#include "core/views/caption.h"

#include "core/base/units.h"

#include <math.h>

static BlRect line_at(const BlViewport *viewport, int line) {
  return (BlRect){BL_CAPTION_MARGIN, 5 + line * BL_CAPTION_LINE, viewport->width - 2 * BL_CAPTION_MARGIN,
                  BL_CAPTION_LINE};
}

void bl_caption_paint_title(BlPainter *painter, const BlViewport *viewport, const char *text) {
  bl_paint_text(painter, line_at(viewport, 0), (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                text);
}

void bl_caption_paint_frame(BlPainter *painter, const BlViewport *viewport, const BlFrame *frame,
                            const char *one, const char *many) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (viewport->has_playhead)
    g_string_printf(text, "At %s: ",
                    bl_format_tick(viewport->playhead_ns, bl_span_length(viewport->range) / BL_REPLAY_STEPS,
                                   viewport->range.to_ns)
                        .text);
  int64_t window_ns = bl_span_length(frame->window);
  bool is_unseen = frame->paused_ns > 0 && frame->paused_ns >= window_ns && frame->sum.count == 0;
  g_string_append(text,
                  is_unseen ? "nothing was traced" : bl_format_plural(frame->sum.count, one, many).text);
  if (frame->sum.bytes > 0)
    g_string_append_printf(text, " (%s)", bl_format_bytes(frame->sum.bytes).text);
  if (viewport->has_playhead)
    g_string_append_printf(text, " in the last %s", bl_format_duration(window_ns).text);
  else
    g_string_append(text, " in the whole range");
  if (frame->paused_ns > 0 && !is_unseen)
    g_string_append_printf(text, ", of which %s was not traced",
                           bl_format_share(frame->paused_ns, window_ns).text);
  if (frame->flights->len > 0)
    g_string_append_printf(text, ", %s under way", bl_format_count(frame->flights->len).text);
  bl_caption_paint_title(painter, viewport, text->str);
}

void bl_caption_paint_note(BlPainter *painter, const BlViewport *viewport, int line, const char *text) {
  bl_paint_text(painter, line_at(viewport, line),
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, text);
}

double bl_caption_paint_key(BlPainter *painter, BlRect room, uint32_t rgb, const char *text) {
  if (room.width < 40)
    return room.x + room.width;
  bl_paint_rounded_path(painter, (BlRect){room.x, round(room.y + room.height / 2) - 5, 10, 10}, 2);
  bl_paint_set_rgb(painter, rgb, 1);
  cairo_fill(painter->cr);
  return room.x + 28 +
         bl_paint_text(painter, (BlRect){room.x + 14, room.y, room.width - 14, room.height},
                       (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, text);
}

void bl_caption_paint_playhead(BlPainter *painter, const BlViewport *viewport, const BlTimeAxis *axis,
                               double top, double height) {
  if (!viewport->has_playhead)
    return;
  double x = round(bl_time_axis_x(axis, viewport->playhead_ns));
  bl_paint_rect(painter, (BlRect){x - 1, top, 2, height}, BL_COLOR_PLAYHEAD);
  cairo_move_to(painter->cr, x - 6, top);
  cairo_line_to(painter->cr, x + 6, top);
  cairo_line_to(painter->cr, x, top + 8);
  cairo_fill(painter->cr);
}
