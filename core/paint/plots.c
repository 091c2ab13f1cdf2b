#include "core/paint/plots.h"

#include "core/base/units.h"

#include <math.h>

uint32_t bl_palette_rgb(uint32_t index) {
  static const uint32_t colors[] = {0x3584e4, 0xe8800f, 0x26a269, 0xd6404f, 0x9b59c4,
                                    0x1aa7b8, 0xa5754f, 0xdb61ad, 0x9aa324, 0x7d8794};
  return colors[index % G_N_ELEMENTS(colors)];
}

/* The sum reached at least one part's greatest value with all the others at their least. */
static double find_sure_peak(const BlPlotGroup *group, uint32_t index) {
  double least = 0;
  double mean = 0;
  double spread = 0;
  for (guint i = 0; i < group->count; i++) {
    const BlPlotColumn *column = &group->plots[i]->of[index];
    if (!bl_column_has_value(column))
      continue;
    least += MAX(column->min, 0);
    mean += MAX(bl_column_mean(column), 0);
    spread = MAX(spread, MAX(column->max, 0) - MAX(column->min, 0));
  }
  return MAX(least + spread, mean);
}

static double round_outwards(double value) {
  double decade = value > 0 ? pow(10, floor(log10(MAX(value, 1e-30)))) : 1;
  return value > 0 ? ceil(value / decade - 1e-9) * decade : 0;
}

BlPlotGroup bl_plot_group(BlPlot *const *plots, guint count, bool is_stacked) {
  BlPlotGroup group = {plots, count, .is_stacked = is_stacked};
  for (guint i = 0; i < count; i++) {
    group.low = is_stacked ? 0 : MIN(group.low, plots[i]->whole.min);
    group.high = MAX(group.high, plots[i]->whole.max);
  }
  for (uint32_t index = 0; is_stacked && count > 0 && index < plots[0]->columns; index++)
    group.high = MAX(group.high, find_sure_peak(&group, index));
  group.low = -round_outwards(-group.low);
  group.high = group.high <= 0 && group.low == 0 ? 1 : round_outwards(group.high);
  return group;
}

static BlPlotColumn merge_column(const BlPlotGroup *group, uint32_t index) {
  BlPlotColumn merged = {INFINITY, -INFINITY, 0, 0};
  double least_sum = 0;
  for (guint i = 0; i < group->count; i++) {
    const BlPlotColumn *column = &group->plots[i]->of[index];
    if (!bl_column_has_value(column))
      continue;
    least_sum += column->min;
    merged = (BlPlotColumn){MIN(merged.min, column->min), MAX(merged.max, column->max),
                            merged.area + bl_column_mean(column), merged.time_ns + 1};
  }
  return group->is_stacked && bl_column_has_value(&merged)
             ? (BlPlotColumn){least_sum, find_sure_peak(group, index), merged.area, 1}
             : merged;
}

BlPlot *bl_plot_group_merge(const BlPlotGroup *group) {
  BlPlot *merged = bl_plot_new(group->plots[0]->span, group->plots[0]->columns);
  merged->has_gaps = group->plots[0]->has_gaps;
  for (uint32_t index = 0; index < merged->columns; index++) {
    merged->of[index] = merge_column(group, index);
    merged->whole.min = MIN(merged->whole.min, merged->of[index].min);
    merged->whole.max = MAX(merged->whole.max, merged->of[index].max);
  }
  return merged;
}

typedef struct {
  cairo_t *cr;
  const BlPlotGroup *group;
  double left, column_width;
  double bottom, per_unit;
  /* Bars that share a pixel become one, and so do like neighbours: most of a plot is flat. */
  BlRect bar;
  BlRect run;
} Sheet;

static double y_of(const Sheet *sheet, double value) {
  return sheet->bottom - (value - sheet->group->low) * sheet->per_unit;
}

static void end_run(Sheet *sheet) {
  if (sheet->run.width > 0)
    cairo_rectangle(sheet->cr, sheet->run.x, sheet->run.y, sheet->run.width, sheet->run.height);
  sheet->run = (BlRect){0};
}

static void end_bar(Sheet *sheet) {
  BlRect bar = sheet->bar;
  BlRect *run = &sheet->run;
  sheet->bar = (BlRect){0};
  if (run->width > 0 && bar.y == run->y && bar.height == run->height && bar.x == run->x + run->width) {
    run->width += bar.width;
    return;
  }
  end_run(sheet);
  *run = bar;
}

static void fill_bars(Sheet *sheet) {
  end_bar(sheet);
  end_run(sheet);
  cairo_fill(sheet->cr);
}

/* Whole pixels, which cairo fills far faster than a slanted path. */
static void add_bar(Sheet *sheet, uint32_t index, double from, double to, double least_height) {
  double left = floor(sheet->left + index * sheet->column_width);
  double right = floor(sheet->left + (index + 1) * sheet->column_width);
  double top = round(y_of(sheet, to) - least_height / 2);
  double height = MAX(round(y_of(sheet, from) + least_height / 2) - top, least_height);
  if (height <= 0)
    return;
  const BlRect *bar = &sheet->bar;
  if (bar->width > 0 && bar->x == left) {
    height = MAX(top + height, bar->y + bar->height) - MIN(top, bar->y);
    top = MIN(top, bar->y);
  } else {
    end_bar(sheet);
  }
  sheet->bar = (BlRect){left, top, MAX(right - left, 1), height};
}

static void paint_band(BlPainter *painter, Sheet *sheet, const BlPlot *plot, uint32_t rgb) {
  for (uint32_t i = 0; i < plot->columns; i++)
    if (plot->of[i].min < plot->of[i].max)
      add_bar(sheet, i, plot->of[i].min, plot->of[i].max, 0);
  bl_paint_set_rgb(painter, rgb, MAX(0.4 / sheet->group->count, 0.13));
  fill_bars(sheet);
}

/* Many bands over one another would hide the lines, so they become one. */
static void paint_bands(BlPainter *painter, Sheet *sheet, uint32_t first_color) {
  enum { MOST_BANDS = 4 };
  const BlPlotGroup *group = sheet->group;
  if (group->count > MOST_BANDS) {
    g_autoptr(BlPlot) all = bl_plot_group_merge(group);
    paint_band(painter, sheet, all, painter->theme->rgb[BL_COLOR_DIM_TEXT]);
    return;
  }
  for (guint i = 0; i < group->count; i++)
    paint_band(painter, sheet, group->plots[i], bl_palette_rgb(first_color + i));
}

static void paint_line(BlPainter *painter, Sheet *sheet, const BlPlot *plot, uint32_t rgb) {
  for (uint32_t i = 0; i < plot->columns; i++) {
    double mean = bl_column_mean(&plot->of[i]);
    double before = i > 0 && bl_column_has_value(&plot->of[i - 1]) ? bl_column_mean(&plot->of[i - 1]) : mean;
    if (bl_column_has_value(&plot->of[i]))
      add_bar(sheet, i, MIN(mean, before), MAX(mean, before), sheet->group->count > 8 ? 1 : 2);
  }
  bl_paint_set_rgb(painter, rgb, 1);
  fill_bars(sheet);
}

static void paint_stacked(BlPainter *painter, Sheet *sheet, uint32_t first_color) {
  const BlPlotGroup *group = sheet->group;
  uint32_t columns = group->plots[0]->columns;
  g_autofree double *levels = g_new0(double, columns);
  for (uint32_t index = 0; index < columns; index++)
    add_bar(sheet, index, 0, find_sure_peak(group, index), 0);
  bl_paint_set_color(painter, BL_COLOR_DIM_TEXT, 0.3);
  fill_bars(sheet);
  for (guint i = 0; i < group->count; i++) {
    for (uint32_t index = 0; index < columns; index++) {
      double from = levels[index];
      levels[index] += MAX(bl_column_mean(&group->plots[i]->of[index]), 0);
      add_bar(sheet, index, from, levels[index], 0);
    }
    bl_paint_set_rgb(painter, bl_palette_rgb(first_color + i), 1);
    fill_bars(sheet);
  }
}

static void paint_gaps(BlPainter *painter, Sheet *sheet) {
  const BlPlotGroup *group = sheet->group;
  guint first = 0;
  while (first < group->count && !group->plots[first]->has_gaps)
    first++;
  for (uint32_t index = 0; first < group->count && index < group->plots[first]->columns; index++)
    if (!bl_column_has_value(&group->plots[first]->of[index]))
      add_bar(sheet, index, group->low, group->high, 0);
  bl_paint_set_color(painter, BL_COLOR_ALIVE, 0.45);
  fill_bars(sheet);
}

void bl_paint_plots(BlPainter *painter, const BlTimeAxis *axis, double top, double height,
                    const BlPlotGroup *group, uint32_t first_color) {
  const double widest = 1e6; /* beyond which cairo draws wrongly */
  if (group->count == 0)
    return;
  const BlPlot *first = group->plots[0];
  double per_ns = axis->width / (double)bl_span_length(axis->range);
  Sheet sheet = {painter->cr,
                 group,
                 axis->x + (double)(first->span.from_ns - axis->range.from_ns) * per_ns,
                 (double)bl_span_length(first->span) * per_ns / first->columns,
                 top + height,
                 .per_unit = height / (group->high - group->low)};
  if (fabs(sheet.left) + sheet.column_width * first->columns > widest)
    return;
  bl_paint_push_clip(painter, (BlRect){floor(axis->x), round(top) - 1, ceil(axis->width), round(height) + 2});
  paint_gaps(painter, &sheet);
  if (group->is_stacked)
    paint_stacked(painter, &sheet, first_color);
  else
    paint_bands(painter, &sheet, first_color);
  for (guint i = 0; !group->is_stacked && i < group->count; i++)
    paint_line(painter, &sheet, group->plots[i], bl_palette_rgb(first_color + i));
  cairo_restore(painter->cr);
}

void bl_paint_plot_scale(BlPainter *painter, const BlTimeAxis *axis, BlRect room, const BlPlotGroup *group) {
  int steps = room.height >= 60 ? 2 : 1;
  for (int step = 0; step <= steps; step++) {
    double y = round(room.y + room.height * (steps - step) / steps);
    double value = group->low + (group->high - group->low) * step / steps;
    bl_paint_rect(painter, (BlRect){axis->x - 3, y, axis->width + 3, 1},
                  step ? BL_COLOR_GRID : BL_COLOR_BORDER);
    bl_paint_text(painter,
                  (BlRect){room.x, y - 7 + (step == steps ? 2 : 0) - (step ? 0 : 3), room.width - 6, 14},
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT},
                  (group->is_of_bytes && value > 0 ? bl_format_bytes((int64_t)MIN(value, 1e18))
                                                   : bl_format_value(value))
                      .text);
  }
}
