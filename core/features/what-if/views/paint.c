#include "core/features/what-if/views/scene.h"

#include "core/paint/plots.h"
#include "core/views/caption.h"

#include <math.h>

enum { FIGURE_WIDTH = 96, COLUMNS_PER_POINT = 4 };

static const BlTextStyle plain = {BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT};
static const BlTextStyle bold = {BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT};
static const BlTextStyle small = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};

/* Gives the room that is left on its line. */
static BlRect paint_heading(BlPainter *painter, BlRect box, const char *title) {
  BlRect line = {box.x, box.y, box.width, BL_WHAT_IF_HEADING};
  double width = bl_paint_text(painter, line, bold, title) + 10;
  return (BlRect){line.x + width, line.y, line.width - width, line.height};
}

static void paint_scale(BlPainter *painter, BlRect box, double high) {
  BlRect area = bl_what_if_plot_area(box);
  bl_paint_plot_scale(painter, &(BlTimeAxis){{0, 1}, area.x, area.width},
                      (BlRect){box.x, area.y, BL_WHAT_IF_SCALE, area.height}, &(BlPlotGroup){.high = high});
}

static void stroke(BlPainter *painter, BlColor color, double width) {
  cairo_set_line_width(painter->cr, width);
  cairo_set_line_join(painter->cr, CAIRO_LINE_JOIN_ROUND);
  bl_paint_set_color(painter, color, 1);
  cairo_stroke(painter->cr);
}

static void paint_dot(BlPainter *painter, double x, double y, double radius, BlColor color) {
  cairo_arc(painter->cr, x, y, radius, 0, 2 * G_PI);
  bl_paint_set_color(painter, color, 1);
  cairo_fill(painter->cr);
}

static double x_of(BlRect area, double schedulers) {
  return area.x + area.width * MIN(log2(schedulers) / (BL_WHAT_IF_POINTS - 1), 1);
}

static void paint_curve(const BlWhatIfScene *scene, BlPainter *painter) {
  BlRect area = bl_what_if_plot_area(scene->curve_box);
  double high = bl_round_up_nicely(MAX(scene->ceiling, scene->prediction.speedup) * 1.15);
  double foot = area.y + area.height, per_unit = area.height / high;
  paint_heading(painter, scene->curve_box, "Speed-up by the number of schedulers");
  paint_scale(painter, scene->curve_box, high);
  double ceiling_y = round(foot - scene->ceiling * per_unit) + 0.5;
  cairo_set_dash(painter->cr, (const double[]){4, 3}, 2, 0);
  cairo_move_to(painter->cr, area.x, ceiling_y);
  cairo_rel_line_to(painter->cr, area.width, 0);
  stroke(painter, BL_COLOR_DIM_TEXT, 1);
  cairo_set_dash(painter->cr, NULL, 0, 0);
  g_autofree char *ceiling = g_strdup_printf("Ceiling of %s, set by %s",
                                             bl_format_speedup(scene->ceiling).text, scene->ceiling_limit);
  bl_paint_text(painter, (BlRect){area.x + 4, ceiling_y - 20, area.width - 4, 16}, small, ceiling);
  for (int i = 0; i < BL_WHAT_IF_POINTS; i++)
    cairo_line_to(painter->cr, x_of(area, 1 << i), foot - scene->speedups[i] * per_unit);
  for (int i = BL_WHAT_IF_POINTS; i-- > 0;)
    cairo_line_to(painter->cr, x_of(area, 1 << i), foot - scene->least_speedups[i] * per_unit);
  bl_paint_set_color(painter, BL_COLOR_ACCENT, 0.2);
  cairo_fill(painter->cr);
  for (int i = 0; i < BL_WHAT_IF_POINTS; i++)
    cairo_line_to(painter->cr, x_of(area, 1 << i), foot - scene->speedups[i] * per_unit);
  stroke(painter, BL_COLOR_ACCENT, 2);
  for (int i = 0; i < BL_WHAT_IF_POINTS; i++) {
    paint_dot(painter, x_of(area, 1 << i), foot - scene->speedups[i] * per_unit, 2.5, BL_COLOR_ACCENT);
    bl_paint_text(painter, (BlRect){x_of(area, 1 << i) - 20, foot + 2, 40, BL_WHAT_IF_AXIS - 2},
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_CENTER},
                  bl_format_count(1 << i).text);
    cairo_new_path(painter->cr);
  }
  paint_dot(painter, x_of(area, scene->schedulers), foot - scene->prediction.speedup * per_unit, 5,
            BL_COLOR_TEXT);
}

static double average(const float running[COLUMNS_PER_POINT]) {
  double sum = 0;
  for (int i = 0; i < COLUMNS_PER_POINT; i++)
    sum += running[i];
  return sum / COLUMNS_PER_POINT;
}

static void paint_load(const BlWhatIfScene *scene, BlPainter *painter) {
  static const struct {
    BlColor color;
    const char *text;
  } keys[] = {{BL_COLOR_RUNNING, "Ran"}, {BL_COLOR_RUNNABLE, "Queued"}, {BL_COLOR_TEXT, "Would run"}};
  BlRect box = scene->load_box, area = bl_what_if_plot_area(box);
  BlRect room = paint_heading(painter, box, "Concurrency");
  BlTimeAxis axis = {scene->time, area.x, area.width};
  const BlReplay *replay = &scene->prediction.replay;
  double foot = area.y + area.height;
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    room.x = bl_caption_paint_key(painter, room, painter->theme->rgb[keys[i].color], keys[i].text);
    room.width = box.x + box.width - room.x;
  }
  paint_scale(painter, box, scene->load_maximum);
  bl_time_axis_paint(&axis, painter, (BlRect){box.x, foot + 4, box.width, BL_WHAT_IF_AXIS}, foot);
  bl_paint_stack(painter, &axis, area.y, area.height, scene->load, scene->load_style, scene->load_maximum);
  cairo_move_to(painter->cr, area.x, foot);
  for (int64_t i = 0; i < BL_REPLAY_COLUMNS && i * replay->column_ns < replay->end_ns; i += COLUMNS_PER_POINT)
    cairo_line_to(painter->cr, bl_time_axis_x(&axis, scene->time.from_ns + i * replay->column_ns),
                  foot - area.height * average(&replay->running[i]) / scene->load_maximum);
  cairo_line_to(painter->cr, bl_time_axis_x(&axis, scene->time.from_ns + replay->end_ns), foot);
  stroke(painter, BL_COLOR_TEXT, 1.5);
}

/* The cells are the change, the speed-up, the p99 or NULL, and the limit. */
static void paint_cells(BlPainter *painter, BlRect row, const char *const cells[4], bool is_heading) {
  BlTextStyle figure = {is_heading ? BL_FONT_SMALL : BL_FONT_NORMAL,
                        is_heading ? BL_COLOR_DIM_TEXT : BL_COLOR_TEXT, PANGO_ALIGN_RIGHT};
  double texts = row.width - (cells[2] ? 2 : 1) * FIGURE_WIDTH - 24;
  BlRect cell = {row.x + (is_heading ? 0 : 5), row.y, texts * 0.58 - (is_heading ? 0 : 5), row.height};
  bl_paint_name(painter, cell, is_heading ? bold : plain, cells[0]);
  for (int i = 1; i < (cells[2] ? 3 : 2); i++)
    bl_paint_text(painter, cell = (BlRect){cell.x + cell.width, row.y, FIGURE_WIDTH, row.height}, figure,
                  cells[i]);
  bl_paint_name(painter, (BlRect){cell.x + cell.width + 24, row.y, texts * 0.42, row.height},
                is_heading ? small : plain, cells[3]);
}

static void paint_best(const BlWhatIfScene *scene, BlPainter *painter) {
  if (!scene->baseline)
    return;
  bool has_requests = scene->baseline->replay.latency.count > 0;
  BlRect heading = {scene->table_box.x, scene->table_box.y, scene->table_box.width, BL_WHAT_IF_HEADING};
  paint_cells(painter, heading,
              (const char *[]){"The changes that gain most", "Speed-up", has_requests ? "p99" : NULL,
                               "Then the limit"},
              true);
  const BlPrediction *best = (const BlPrediction *)scene->best->data;
  for (guint i = 0; i < scene->best->len; i++) {
    BlRect row = bl_what_if_row(scene, i);
    g_autofree char *change = bl_what_if_describe(&best[i].what_if);
    g_autofree char *limit = bl_prediction_dup_limit(&best[i]);
    double share = CLAMP((best[i].least_speedup - 1) / MAX(best[0].least_speedup - 1, 1), 0, 1);
    bl_paint_rounded_path(painter,
                          (BlRect){row.x, row.y + 1, MAX(row.width * 0.45 * share, 2), row.height - 2}, 3);
    bl_paint_set_color(painter, BL_COLOR_RUNNING, 0.28);
    cairo_fill(painter->cr);
    BlText p99 =
        bl_format_duration(bl_prediction_is_range(&best[i]) ? BL_UNKNOWN : best[i].replay.latency.p99_ns);
    paint_cells(painter, row,
                (const char *[]){change, bl_format_speedups(best[i].least_speedup, best[i].speedup).text,
                                 has_requests ? p99.text : NULL, limit},
                false);
  }
}

void bl_what_if_paint(const BlScene *base, BlPainter *painter, const BlViewport *viewport) {
  const BlWhatIfScene *scene = (const BlWhatIfScene *)base;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  cairo_save(painter->cr);
  cairo_translate(painter->cr, 0, -round(viewport->scroll_y));
  bl_paint_lines(
      painter, scene->verdict_box,
      (BlTextStyle){BL_FONT_TITLE, scene->baseline ? BL_COLOR_TEXT : BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT},
      scene->verdict);
  if (scene->is_predicted) {
    paint_curve(scene, painter);
    paint_load(scene, painter);
  }
  if (scene->best) {
    paint_best(scene, painter);
    bl_paint_lines(painter, scene->note_box, small, scene->note);
  }
  cairo_restore(painter->cr);
}
