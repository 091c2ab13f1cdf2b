#include "core/views/lanes/lane-scene.h"

#include "core/base/units.h"
#include "core/paint/frames.h"
#include "core/paint/shares.h"
#include "core/views/lanes/bands.h"

#include <math.h>

enum {
  BAR_INSET = 3,
  GRAPH_INSET = 7,
  SCALE_WIDTH = 46,
  GAP = 8,
  NARROWEST_MARK_LABEL = 48,
  SHARE_WIDTH = 56
};

typedef struct {
  const BlLaneScene *scene;
  BlPainter *painter;
  const BlViewport *viewport;
  BlTimeAxis axis;
} Canvas;

static const BlTextStyle small_left = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};
static const BlTextStyle small_right = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT};

/* With its base on `y`; it points down for a positive `size`. */
static void add_triangle(cairo_t *cr, double x, double y, double size) {
  cairo_move_to(cr, x - size * 0.7, y);
  cairo_line_to(cr, x + size * 0.7, y);
  cairo_line_to(cr, x, y + size);
  cairo_close_path(cr);
}

static void paint_legend(const Canvas *canvas) {
  BlPainter *painter = canvas->painter;
  const GArray *legend = canvas->scene->legend;
  double width = 0;
  for (guint i = 0; i < legend->len; i++)
    width += 30 + bl_text_width(painter, BL_FONT_SMALL, g_array_index(legend, BlLegendItem, i).text);
  double x = MAX(BL_MARGIN, canvas->viewport->width - width);
  for (guint i = 0; i < legend->len; i++) {
    const BlLegendItem *item = &g_array_index(legend, BlLegendItem, i);
    if (item->swatch == BL_SWATCH_SQUARE)
      bl_paint_rounded_path(painter, (BlRect){x, 8, 10, 10}, 2);
    else
      add_triangle(painter->cr, x + 5, item->swatch == BL_SWATCH_SEND ? 16 : 10,
                   item->swatch == BL_SWATCH_SEND ? -6 : 6);
    bl_paint_set_color(painter, item->color, 1);
    cairo_fill(painter->cr);
    BlRect box = {x + 14, 0, canvas->viewport->width - x - 14, BL_LEGEND_HEIGHT};
    x += 30 + bl_paint_text(painter, box, (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                            item->text);
  }
}

static void paint_guide(const Canvas *canvas, const BlSceneRow *row, double bottom, double height) {
  BlPainter *painter = canvas->painter;
  double y = round(bottom - height * row->guide / row->maximum);
  cairo_save(painter->cr);
  cairo_set_dash(painter->cr, (const double[]){4, 3}, 2, 0);
  cairo_set_line_width(painter->cr, 1);
  bl_paint_set_color(painter, BL_COLOR_TEXT, 0.6);
  cairo_move_to(painter->cr, canvas->axis.x, y - 0.5);
  cairo_rel_line_to(painter->cr, canvas->axis.width, 0);
  /* Its key stands under the graph's title, where it hides no data. */
  BlRect key = {BL_MARGIN + 24, bottom - height + 29, canvas->axis.x - BL_MARGIN - 24 - SCALE_WIDTH, 18};
  cairo_move_to(painter->cr, BL_MARGIN, round(key.y + key.height / 2) + 0.5);
  cairo_rel_line_to(painter->cr, 18, 0);
  cairo_stroke(painter->cr);
  cairo_restore(painter->cr);
  bl_paint_text(painter, key, small_left, row->guide_label);
}

static void paint_graph(const Canvas *canvas, const BlSceneRow *row, double top) {
  BlPainter *painter = canvas->painter;
  double height = row->height - 2 * GRAPH_INSET;
  double bottom = top + GRAPH_INSET + height;
  BlRect label = {BL_MARGIN, top + 2, canvas->axis.x - BL_MARGIN - SCALE_WIDTH, 18};
  bl_paint_text(painter, label, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, row->title);
  label.y += 17;
  bl_paint_text(painter, label, small_left, row->detail);
  if (row->plot) {
    BlPlotGroup group = bl_plot_group(&row->plot, 1, false);
    group.is_of_bytes = row->is_of_bytes;
    bl_paint_plot_scale(painter, &canvas->axis, (BlRect){0, top + GRAPH_INSET, canvas->axis.x, height},
                        &group);
    bl_paint_plots(painter, &canvas->axis, top + GRAPH_INSET, height, &group, 0);
    return;
  }
  int steps = height >= 60 && fmod(row->maximum, 2) == 0 ? 2 : 1;
  for (int step = 0; step <= steps; step++) {
    double y = round(bottom - height * step / steps);
    bl_paint_rect(painter, (BlRect){canvas->axis.x - 3, y, canvas->axis.width + 3, 1},
                  step ? BL_COLOR_GRID : BL_COLOR_BORDER);
    bl_paint_text(painter,
                  (BlRect){canvas->axis.x - SCALE_WIDTH - 6, y - 7 + (step ? 2 : -3), SCALE_WIDTH, 14},
                  small_right, bl_format_count((int64_t)(row->maximum * step / steps)).text);
  }
  if (row->coverage)
    bl_paint_stack(painter, &canvas->axis, top + GRAPH_INSET, height, row->coverage, row->style,
                   row->maximum);
  if (row->guide > 0 && row->guide <= row->maximum)
    paint_guide(canvas, row, bottom, height);
}

static void paint_disclosure(BlPainter *painter, double x, double y, bool is_open) {
  cairo_save(painter->cr);
  cairo_translate(painter->cr, x, y);
  cairo_rotate(painter->cr, is_open ? 0 : -G_PI_2);
  add_triangle(painter->cr, 0, -3, 6);
  bl_paint_set_color(painter, BL_COLOR_DIM_TEXT, 1);
  cairo_fill(painter->cr);
  cairo_restore(painter->cr);
}

static void paint_tick_box(BlPainter *painter, double top, bool is_ticked) {
  cairo_t *cr = painter->cr;
  bl_paint_rounded_path(painter, (BlRect){BL_MARGIN + 0.5, top + 4.5, 13, 13}, 3);
  bl_paint_set_color(painter, is_ticked ? BL_COLOR_ACCENT : BL_COLOR_DIM_TEXT, is_ticked ? 1 : 0.55);
  cairo_set_line_width(cr, 1);
  if (is_ticked)
    cairo_fill_preserve(cr);
  cairo_stroke(cr);
  if (!is_ticked)
    return;
  cairo_move_to(cr, BL_MARGIN + 3.5, top + 11);
  cairo_rel_line_to(cr, 2.5, 3);
  cairo_rel_line_to(cr, 4.5, -6);
  bl_paint_set_color(painter, BL_COLOR_ON_DARK, 1);
  cairo_set_line_width(cr, 1.6);
  cairo_stroke(cr);
}

static void paint_label(const Canvas *canvas, const BlSceneRow *row, double top) {
  BlPainter *painter = canvas->painter;
  const BlViewport *viewport = canvas->viewport;
  bool is_actor = row->hit.kind == BL_HIT_ACTOR;
  double left = viewport->is_exported ? BL_MARGIN : BL_TICK_BOX_WIDTH;
  if (is_actor && !viewport->is_exported)
    paint_tick_box(painter, top, bl_id_set_has(viewport->selection, row->hit.id));
  else if ((row->hit.kind == BL_HIT_FOLD || row->hit.kind == BL_HIT_SECTION) && !viewport->is_exported)
    paint_disclosure(painter, BL_MARGIN + 7, top + row->height / 2, row->is_open);
  if (row->has_stack && !viewport->is_exported)
    paint_disclosure(painter, left + 4, top + row->height / 2, row->is_open);
  if (is_actor && canvas->scene->has_openers && !viewport->is_exported)
    left += BL_OPENER_WIDTH;
  if (row->hit.kind == BL_HIT_LINK || row->hit.kind == BL_HIT_FUNCTION)
    left = BL_MARGIN;
  double right = row->kind == BL_ROW_LANE ? canvas->axis.x - GAP : viewport->width - BL_MARGIN;
  BlRect box = {left, top, right - left, row->height};
  if (row->kind == BL_ROW_HEADING) {
    double width =
        bl_paint_text(painter, box, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, row->title);
    bl_paint_text(painter, (BlRect){left + width + GAP, top, box.width - width - GAP, box.height}, small_left,
                  row->detail);
    return;
  }
  if (row->detail)
    box.width -=
        GAP + bl_paint_text(painter, (BlRect){left + box.width * 0.4, top, box.width * 0.6, box.height},
                            small_right, row->detail);
  BlTextStyle style = {is_actor && row->hit.id == viewport->focus ? BL_FONT_BOLD : BL_FONT_NORMAL,
                       row->kind == BL_ROW_REMARK || row->hit.kind == BL_HIT_FOLD ? BL_COLOR_DIM_TEXT
                                                                                  : BL_COLOR_TEXT,
                       PANGO_ALIGN_LEFT};
  (row->kind == BL_ROW_LANE ? bl_paint_name : bl_paint_text)(painter, box, style, row->title);
}

static void paint_marks(const Canvas *canvas, const BlSceneRow *row, double top) {
  const BlTimeAxis *axis = &canvas->axis;
  for (guint i = 0; i < row->marks->len; i++) {
    const BlMark *mark = &g_array_index(row->marks, BlMark, i);
    double left = MAX(bl_time_axis_x(axis, mark->span.from_ns), axis->x);
    double right = MIN(bl_time_axis_x(axis, mark->span.to_ns), axis->x + axis->width);
    if (right - left < NARROWEST_MARK_LABEL)
      continue;
    BlRect box = {left + 6, top, right - left - 12, row->height};
    bool is_shortened = mark->text && g_str_has_prefix(mark->text, BL_WAITING_FOR) &&
                        bl_text_width(canvas->painter, BL_FONT_SMALL, mark->text) > box.width;
    bl_paint_text(canvas->painter, box, (BlTextStyle){BL_FONT_SMALL, mark->text_color, PANGO_ALIGN_CENTER},
                  is_shortened ? mark->text + strlen(BL_WAITING_FOR) : mark->text);
  }
}

/* A lone call shows however short it is. */
static void paint_bars(const Canvas *canvas, const BlSceneRow *row, double top) {
  const BlTimeAxis *axis = &canvas->axis;
  double narrowest = row->hit.kind == BL_HIT_FUNCTION ? 2 : 0;
  for (guint i = 0; i < row->bars->len; i++) {
    const BlChartBar *bar = &g_array_index(row->bars, BlChartBar, i);
    if (bar->span.to_ns < axis->range.from_ns || bar->span.from_ns > axis->range.to_ns)
      continue;
    double left = MAX(bl_time_axis_x(axis, bar->span.from_ns), axis->x);
    double right = MIN(bl_time_axis_x(axis, bar->span.to_ns), axis->x + axis->width);
    double inset = narrowest > 0 ? BAR_INSET : 1;
    bl_paint_frame(canvas->painter,
                   (BlRect){left, top + inset, MAX(right - left, narrowest), row->height - 2 * inset + 1},
                   &canvas->scene->code->functions[bar->function], &(BlFrameColors){0},
                   bar->function == canvas->viewport->function ? BL_FRAME_INSPECTED : BL_FRAME_PLAIN);
  }
}

/* A send points up from the lane's foot, and a receive down from its top. */
static void paint_messages(const Canvas *canvas, const BlSceneRow *row, double top) {
  for (guint i = 0; i < row->messages->len; i++) {
    const BlMessageTick *tick = &g_array_index(row->messages, BlMessageTick, i);
    if (tick->time_ns >= canvas->axis.range.from_ns && tick->time_ns <= canvas->axis.range.to_ns)
      add_triangle(canvas->painter->cr, round(bl_time_axis_x(&canvas->axis, tick->time_ns)),
                   tick->is_receive ? top + 2 : top + row->height - 2, tick->is_receive ? 5 : -5);
  }
  bl_paint_set_color(canvas->painter, BL_COLOR_TEXT, 1);
  cairo_fill(canvas->painter->cr);
}

static BlRect share_cell(const Canvas *canvas, int column, double top, double height) {
  return (BlRect){canvas->viewport->width - BL_MARGIN - (3 - column) * SHARE_WIDTH, top, SHARE_WIDTH, height};
}

static void paint_share_headings(const Canvas *canvas) {
  static const char *const headings[] = {"Running", "Runnable", "Waiting"};
  double left = canvas->axis.x + canvas->axis.width + 2 * GAP;
  double top = canvas->scene->base.pinned_height - 18;
  bl_paint_text(canvas->painter, (BlRect){left, top - 17, canvas->viewport->width - left, 18},
                (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, "Share of the range");
  for (int column = 0; column < 3 && share_cell(canvas, 0, 0, 0).x - left > SHARE_WIDTH; column++)
    bl_paint_text(canvas->painter, share_cell(canvas, column, top, 16), small_right,
                  column == 0 && canvas->scene->has_only_active ? "Active" : headings[column]);
}

static void paint_shares(const Canvas *canvas, const BlSceneRow *row, double top) {
  int64_t range_ns = bl_span_length(canvas->scene->range);
  const int64_t times_ns[] = {
      row->shares.of[canvas->scene->has_only_active ? BL_FIGURE_ACTIVE_NS : BL_FIGURE_RUNNING_NS],
      row->shares.of[BL_FIGURE_RUNNABLE_NS], row->shares.of[BL_FIGURE_WAITING_NS]};
  double left = canvas->axis.x + canvas->axis.width + 2 * GAP;
  bool has_room_for_numbers = share_cell(canvas, 0, 0, 0).x - left > SHARE_WIDTH;
  double right = share_cell(canvas, has_room_for_numbers ? 0 : 3, 0, 0).x;
  bl_paint_shares(canvas->painter,
                  (BlRect){left, top + BAR_INSET + 1, right - left, row->height - 2 * BAR_INSET - 2},
                  &row->shares, range_ns);
  for (int column = 0; has_room_for_numbers && column < 3; column++)
    bl_paint_text(canvas->painter, share_cell(canvas, column, top, row->height),
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_RIGHT},
                  bl_format_share(times_ns[column], range_ns).text);
}

static void paint_row(const Canvas *canvas, const BlSceneRow *row, double top) {
  const BlViewport *viewport = canvas->viewport;
  /* Where every lane is a chosen one, marking them all would say nothing. */
  if (row->hit.kind == BL_HIT_ACTOR &&
      (canvas->scene->has_shares ? row->hit.id == viewport->focus
                                 : bl_id_set_has(viewport->selection, row->hit.id)))
    bl_paint_rect(canvas->painter, (BlRect){0, top, viewport->width, row->height}, BL_COLOR_SELECTED_ROW);
  if (row->kind == BL_ROW_HEADING || row->kind == BL_ROW_REMARK)
    bl_paint_rect(canvas->painter, (BlRect){0, top, viewport->width, row->height},
                  row->kind == BL_ROW_HEADING ? BL_COLOR_GRID : BL_COLOR_BACKGROUND);
  paint_label(canvas, row, top);
  if (row->coverage)
    bl_paint_stack(canvas->painter, &canvas->axis, top + BAR_INSET, row->height - 2 * BAR_INSET,
                   row->coverage, row->style, row->maximum);
  if (row->marks)
    paint_marks(canvas, row, top);
  if (row->bars)
    paint_bars(canvas, row, top);
  if (row->messages)
    paint_messages(canvas, row, top);
  if (row->has_shares)
    paint_shares(canvas, row, top);
}

static void paint_pinned(const Canvas *canvas) {
  const BlLaneScene *scene = canvas->scene;
  double width = canvas->viewport->width;
  double graphs_top = bl_lane_scene_graphs_top(scene);
  paint_legend(canvas);
  for (guint i = 0; i < scene->notes->len; i++)
    bl_paint_text(canvas->painter,
                  (BlRect){BL_MARGIN, bl_lane_scene_notes_top(scene) + i * BL_NOTE_HEIGHT,
                           width - 2 * BL_MARGIN, BL_NOTE_HEIGHT},
                  small_left, scene->notes->pdata[i]);
  double left = canvas->axis.x - SCALE_WIDTH;
  bl_time_axis_paint(&canvas->axis, canvas->painter,
                     (BlRect){left, graphs_top - BL_AXIS_HEIGHT, width - left, BL_AXIS_HEIGHT},
                     canvas->viewport->height);
  for (guint i = 0; i < scene->pinned->len; i++) {
    const BlSceneRow *row = &g_array_index(scene->pinned, BlSceneRow, i);
    if (row->bands)
      bl_bands_paint(row, canvas->painter, &canvas->axis, graphs_top + row->top);
    else
      paint_graph(canvas, row, graphs_top + row->top);
  }
  if (scene->has_shares)
    paint_share_headings(canvas);
  bl_paint_rect(canvas->painter, (BlRect){0, scene->base.pinned_height - 1, width, 1}, BL_COLOR_BORDER);
}

void bl_lane_scene_paint(const BlScene *base, BlPainter *painter, const BlViewport *viewport) {
  const BlLaneScene *scene = (const BlLaneScene *)base;
  Canvas canvas = {scene, painter, viewport, bl_lane_scene_axis(base, viewport)};
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  paint_pinned(&canvas);
  bl_paint_push_clip(
      painter, (BlRect){0, base->pinned_height, viewport->width, viewport->height - base->pinned_height});
  for (guint i = 0; i < scene->scrolling->len; i++) {
    const BlSceneRow *row = &g_array_index(scene->scrolling, BlSceneRow, i);
    double top = base->pinned_height + row->top - round(viewport->scroll_y);
    if (top + row->height > base->pinned_height && top < viewport->height)
      paint_row(&canvas, row, top);
  }
  bl_lane_scene_paint_arrows(scene, painter, viewport);
  bl_bands_paint_path(scene, painter, viewport);
  cairo_restore(painter->cr);
}
