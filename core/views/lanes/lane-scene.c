#include "core/views/lanes/lane-scene.h"

#include "core/views/lanes/bands.h"

#include <math.h>

enum { NEAR_UNITS = 4, RIGHT_MARGIN = 16 };

BlTimeAxis bl_lane_scene_axis(const BlScene *base, const BlViewport *viewport) {
  double labels =
      floor(((const BlLaneScene *)base)->has_long_titles ? CLAMP(viewport->width * 0.44, 120, 480)
                                                         : CLAMP(viewport->width * 0.33, 120, 320));
  double shares = ((const BlLaneScene *)base)->has_shares ? floor(CLAMP(viewport->width * 0.3, 120, 320)) : 0;
  return (BlTimeAxis){viewport->range, labels, MAX(viewport->width - labels - shares - RIGHT_MARGIN, 16)};
}

double bl_lane_scene_notes_top(const BlLaneScene *scene) {
  return scene->has_legend ? BL_LEGEND_HEIGHT : 4;
}

double bl_lane_scene_graphs_top(const BlLaneScene *scene) {
  return bl_lane_scene_notes_top(scene) + scene->notes->len * BL_NOTE_HEIGHT + BL_AXIS_HEIGHT;
}

static const BlSceneRow *row_at(const BlLaneScene *scene, const BlViewport *viewport, double y) {
  bool is_pinned = y < scene->base.pinned_height;
  const GArray *rows = is_pinned ? scene->pinned : scene->scrolling;
  y -= is_pinned ? bl_lane_scene_graphs_top(scene) : scene->base.pinned_height - viewport->scroll_y;
  for (guint i = 0; i < rows->len; i++) {
    const BlSceneRow *row = &g_array_index(rows, BlSceneRow, i);
    if (y >= row->top && y < row->top + row->height)
      return row;
  }
  return NULL;
}

const BlChartBar *bl_scene_row_find_bar(const BlSceneRow *row, int64_t time_ns) {
  for (guint i = 0; row->bars && i < row->bars->len; i++)
    if (bl_span_contains(g_array_index(row->bars, BlChartBar, i).span, time_ns))
      return &g_array_index(row->bars, BlChartBar, i);
  return NULL;
}

static BlHit hit(const BlScene *base, const BlViewport *viewport, double x, double y) {
  const BlSceneRow *row = row_at((const BlLaneScene *)base, viewport, y);
  if (!row)
    return (BlHit){0};
  BlTimeAxis axis = bl_lane_scene_axis(base, viewport);
  if (bl_bands_find(row, &axis, x))
    return bl_bands_find(row, &axis, x)->hit;
  for (guint i = 0; row->marks && x >= axis.x && i < row->marks->len; i++) {
    const BlMark *mark = &g_array_index(row->marks, BlMark, i);
    if (mark->actor && bl_span_contains(mark->span, bl_time_axis_time(&axis, x)))
      return (BlHit){.kind = BL_HIT_LINK, .id = mark->actor};
  }
  const BlChartBar *bar = x >= axis.x ? bl_scene_row_find_bar(row, bl_time_axis_time(&axis, x)) : NULL;
  if (bar)
    return (BlHit){.kind = BL_HIT_FUNCTION, .id = bar->function};
  BlHit found = row->hit;
  if (row->has_stack && x >= BL_TICK_BOX_WIDTH - 4 && x < BL_TICK_BOX_WIDTH + BL_OPENER_WIDTH)
    found.kind = BL_HIT_STACK;
  if (found.kind == BL_HIT_ACTOR && x < BL_TICK_BOX_WIDTH)
    found.kind = BL_HIT_TICK_BOX;
  if (x >= axis.x && x < axis.x + axis.width)
    found.time = bl_time_axis_between(&axis, floor(x), floor(x) + 1);
  return found;
}

static char *describe(const BlScene *base, BlReader *reader, const BlViewport *viewport, double x, double y) {
  const BlLaneScene *scene = (const BlLaneScene *)base;
  double note = floor((y - bl_lane_scene_notes_top(scene)) / BL_NOTE_HEIGHT);
  if (note >= 0 && note < scene->notes->len)
    return g_strconcat("About this recording\n", scene->notes->pdata[(guint)note], NULL);
  const BlSceneRow *row = row_at(scene, viewport, y);
  BlTimeAxis axis = bl_lane_scene_axis(base, viewport);
  if (row && bl_bands_find(row, &axis, x))
    return g_strdup(bl_bands_find(row, &axis, x)->tooltip);
  if (!row || !row->describe)
    return NULL;
  GString *text = g_string_new(NULL);
  if (x >= axis.x && x < axis.x + axis.width) {
    BlSpan near = bl_time_axis_between(&axis, x - NEAR_UNITS, x + NEAR_UNITS);
    row->describe(text, reader, row, bl_time_axis_between(&axis, floor(x), floor(x) + 1),
                  bl_range_for_figures(bl_reader_get_recording(reader), near));
  } else {
    row->describe(text, reader, row, viewport->range, (BlSpan){0, 0});
  }
  return g_string_free(text, text->len == 0);
}

static void clear_row(gpointer data) {
  BlSceneRow *row = data;
  g_clear_pointer(&row->coverage, bl_coverage_unref);
  g_clear_pointer(&row->plot, bl_plot_unref);
  g_clear_pointer(&row->marks, g_array_unref);
  g_clear_pointer(&row->messages, g_array_unref);
  g_clear_pointer(&row->members, g_array_unref);
  g_clear_pointer(&row->bars, g_array_unref);
  g_clear_pointer(&row->bands, g_array_unref);
}

static void clear(BlScene *base) {
  BlLaneScene *scene = (BlLaneScene *)base;
  g_array_unref(scene->legend);
  g_ptr_array_unref(scene->notes);
  g_array_unref(scene->pinned);
  g_array_unref(scene->scrolling);
  g_string_chunk_free(scene->texts);
  g_clear_pointer(&scene->code, bl_code_unref);
  g_clear_pointer(&scene->kept, scene->release_kept);
}

static const BlSceneClass lane_scene_class = {
    bl_lane_scene_paint, bl_lane_scene_axis, hit, describe, clear, NULL};

static GArray *new_rows(void) {
  GArray *rows = g_array_new(FALSE, TRUE, sizeof(BlSceneRow));
  g_array_set_clear_func(rows, clear_row);
  return rows;
}

BlLaneScene *bl_lane_scene_new(BlSpan range, bool has_shares) {
  BlLaneScene *scene = (BlLaneScene *)bl_scene_new(&lane_scene_class, sizeof(BlLaneScene));
  scene->base.row_height = BL_ROW_HEIGHT;
  scene->range = range;
  scene->has_shares = has_shares;
  scene->legend = g_array_new(FALSE, FALSE, sizeof(BlLegendItem));
  scene->notes = g_ptr_array_new();
  scene->pinned = new_rows();
  scene->scrolling = new_rows();
  scene->texts = g_string_chunk_new(4096);
  return scene;
}

const BlLaneScene *bl_lane_scene_cast(const BlScene *scene) {
  return scene && scene->class == &lane_scene_class ? (const BlLaneScene *)scene : NULL;
}
