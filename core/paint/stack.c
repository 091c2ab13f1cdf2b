#include "core/paint/stack.h"

#include <math.h>

/* Wider than this, a stretched bitmap could reach beyond cairo's coordinates. */
enum { WIDEST_BITMAP_COLUMN = 8 };
enum { LEAST_IN_LANE = 3, MAX_LEVELS = BL_MAX_CHANNELS + 2 };

/* The columns in view, each as the height in pixels at which each layer ends. */
typedef struct {
  uint16_t (*levels)[MAX_LEVELS];
  BlColor colors[MAX_LEVELS];
  unsigned n_levels;
  int columns;
  int rows;
  double x; /* of the first column */
  double column_width;
} Skyline;

static double stacked_height(const BlSample *sample, const BlStackStyle *style) {
  double sum = 0;
  for (unsigned layer = 0; layer < style->count; layer++)
    sum += sample->mean[style->layers[layer].channel];
  return sum;
}

/* The lowest layer that holds anything gets a least height, so that a brief run is never lost. */
static void measure_column(const BlSample *sample, const BlStackStyle *style, double maximum, int rows,
                           int least, uint16_t *levels) {
  double full = maximum > 0 ? maximum : stacked_height(sample, style);
  double pixels_each = full > 0 ? rows / full : 0;
  double sum = 0;
  int level = 0;
  for (unsigned layer = 0; layer < style->count; layer++) {
    double mean = sample->mean[style->layers[layer].channel];
    sum += mean;
    if (mean > 0) {
      int at_least = level > 0 ? level : least;
      int exact = (int)(MIN(sum * pixels_each, rows) + 0.5);
      level = MIN(MAX(exact, at_least), rows);
    }
    levels[layer] = (uint16_t)level;
  }
  double peak = style->shows_peak ? MIN(sample->peak * pixels_each, rows) : 0;
  levels[style->count] = (uint16_t)MAX(level, peak + 0.5);
  levels[style->count + 1] = sample->mean[style->unknown] >= 0.5 ? (uint16_t)rows : levels[style->count];
}

static void paint_bitmap(BlPainter *painter, const Skyline *skyline, double top, double height) {
  cairo_surface_t *bitmap = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, skyline->columns, skyline->rows);
  uint32_t *pixels = (uint32_t *)(void *)cairo_image_surface_get_data(bitmap);
  size_t process_run = (size_t)cairo_image_surface_get_stride(bitmap) / sizeof *pixels;
  for (int column = 0; pixels && column < skyline->columns; column++) {
    int row = 0;
    for (unsigned level = 0; level < skyline->n_levels; level++) {
      uint32_t pixel = 0xff000000 | painter->theme->rgb[skyline->colors[level]];
      for (int end = skyline->levels[column][level]; row < end; row++)
        pixels[(size_t)(skyline->rows - 1 - row) * process_run + (size_t)column] = pixel;
    }
  }
  cairo_surface_mark_dirty(bitmap);
  cairo_translate(painter->cr, skyline->x, top);
  cairo_scale(painter->cr, skyline->column_width, height / skyline->rows);
  cairo_set_source_surface(painter->cr, bitmap, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(painter->cr), CAIRO_FILTER_NEAREST);
  cairo_rectangle(painter->cr, 0, 0, skyline->columns, skyline->rows);
  cairo_fill(painter->cr);
  cairo_surface_destroy(bitmap);
}

/* One outline for each colour, from the top layer down, each covering the one before. */
static void paint_paths(BlPainter *painter, const Skyline *skyline, const BlTimeAxis *axis, double top,
                        double height) {
  cairo_t *cr = painter->cr;
  double bottom = top + height;
  for (unsigned level = skyline->n_levels; level-- > 0;) {
    int previous = 0;
    for (int column = 0; column <= skyline->columns; column++) {
      const uint16_t *levels = column < skyline->columns ? skyline->levels[column] : NULL;
      int current = levels && (level == 0 || levels[level] > levels[level - 1]) ? levels[level] : 0;
      /* Where this layer is hidden, keeping the outline level saves two points. */
      if (current == previous || (levels && current == 0 && previous <= levels[level]))
        continue;
      double x =
          round(CLAMP(skyline->x + column * skyline->column_width, axis->x, axis->x + axis->width) * 4) / 4;
      cairo_line_to(cr, x, bottom - previous * height / skyline->rows);
      cairo_line_to(cr, x, bottom - current * height / skyline->rows);
      previous = current;
    }
    bl_paint_set_color(painter, skyline->colors[level], 1);
    cairo_fill(cr);
  }
}

void bl_paint_stack(BlPainter *painter, const BlTimeAxis *axis, double top, double height,
                    const BlCoverage *coverage, const BlStackStyle *style, double maximum) {
  double units_per_ns = axis->width / (double)bl_span_length(axis->range);
  double origin = (double)(coverage->span.from_ns - axis->range.from_ns) * units_per_ns;
  double column_width = (double)bl_span_length(coverage->span) * units_per_ns / coverage->columns;
  double first = MAX(floor(-origin / column_width), coverage->first);
  double end = MIN(ceil((axis->width - origin) / column_width), coverage->first + coverage->count);
  if (end <= first || (end - first) * column_width < 0.1)
    return;
  Skyline skyline = {.n_levels = style->count + (style->unknown ? 2 : style->shows_peak),
                     .columns = (int)(end - first),
                     .rows = (int)ceil(height * painter->scale),
                     .x = axis->x + origin + first * column_width,
                     .column_width = column_width};
  skyline.levels = g_malloc0_n((size_t)skyline.columns, sizeof *skyline.levels);
  for (unsigned layer = 0; layer < style->count; layer++)
    skyline.colors[layer] = style->layers[layer].color;
  skyline.colors[style->count] = BL_COLOR_PEAK;
  skyline.colors[style->count + 1] = BL_COLOR_ALIVE;
  const BlSample *samples = coverage->samples + ((uint32_t)first - coverage->first);
  for (int column = 0; column < skyline.columns; column++)
    measure_column(&samples[column], style, maximum, skyline.rows,
                   (int)ceil(painter->scale * (maximum > 0 ? 1 : LEAST_IN_LANE)), skyline.levels[column]);
  bl_paint_push_clip(painter, (BlRect){axis->x, top, axis->width, height});
  if (painter->is_vector || column_width > WIDEST_BITMAP_COLUMN)
    paint_paths(painter, &skyline, axis, top, height);
  else
    paint_bitmap(painter, &skyline, top, height);
  cairo_restore(painter->cr);
  g_free(skyline.levels);
}

double bl_stack_choose_maximum(const BlCoverage *coverage, const BlStackStyle *style, double least) {
  double highest = 0;
  double peak = 0;
  for (uint32_t i = 0; i < coverage->count; i++) {
    highest = MAX(highest, stacked_height(&coverage->samples[i], style));
    peak = MAX(peak, coverage->samples[i].peak);
  }
  /* A tall spike may run off the top, so that it does not flatten the means. */
  double needed = MAX(highest, style->shows_peak ? MIN(peak, 2.5 * highest) : 0) - 1e-3;
  if (needed <= least)
    return least;
  double step = bl_round_up_nicely(needed / 8);
  return ceil(needed / step) * step;
}

double bl_coverage_mean(const BlCoverage *coverage, unsigned channel) {
  double sum = 0;
  for (uint32_t i = 0; i < coverage->count; i++)
    sum += coverage->samples[i].mean[channel];
  return sum / coverage->columns;
}
