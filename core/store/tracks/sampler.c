#include "core/store/tracks/sampler.h"

typedef struct {
  double mean[BL_MAX_CHANNELS];
  double step[BL_MAX_CHANNELS]; /* added to this column and all later ones, so a long piece costs no more */
  double peak;
} Column;

struct BlSampler {
  BlSpan span;
  uint32_t columns;
  double columns_per_ns;
  uint32_t first_used;
  uint32_t end_used;
  Column cells[];
};

BlCoverage *bl_coverage_ref(BlCoverage *coverage) {
  return g_atomic_rc_box_acquire(coverage);
}

void bl_coverage_unref(BlCoverage *coverage) {
  g_atomic_rc_box_release(coverage);
}

BlSampler *bl_sampler_new(BlSpan span, uint32_t columns) {
  g_assert(columns > 0 && bl_span_length(span) > 0);
  BlSampler *sampler = g_malloc0(sizeof(BlSampler) + columns * sizeof(Column));
  sampler->span = span;
  sampler->columns = sampler->first_used = columns;
  sampler->columns_per_ns = columns / (double)bl_span_length(span);
  return sampler;
}

void bl_sampler_free(BlSampler *sampler) {
  g_free(sampler);
}

BlSpan bl_sampler_get_span(const BlSampler *sampler) {
  return sampler->span;
}

int64_t bl_sampler_get_column_ns(const BlSampler *sampler) {
  return bl_span_length(sampler->span) / sampler->columns;
}

static uint32_t column_at(const BlSampler *sampler, double x) {
  return MIN((uint32_t)x, sampler->columns - 1);
}

static void mark_used(BlSampler *sampler, uint32_t first, uint32_t last) {
  sampler->first_used = MIN(sampler->first_used, first);
  sampler->end_used = MAX(sampler->end_used, last + 1);
}

static double area_unit(const BlRows *pieces) {
  return (double)(UINT64_C(1) << pieces->area_shift);
}

/* Pieces from `first` to before `end`, which lie wholly in one column. */
static void add_within(BlSampler *sampler, const BlRows *pieces, unsigned channels, uint32_t first,
                       uint32_t end, uint32_t column) {
  Column *cell = &sampler->cells[column];
  for (unsigned channel = 0; channel < channels; channel++) {
    uint64_t area = 0;
    for (uint32_t i = first; i < end; i++)
      area += pieces->columns[channel][i];
    cell->mean[channel] += (double)area * area_unit(pieces) * sampler->columns_per_ns;
  }
  uint64_t peak = 0;
  for (uint32_t i = first; i < end; i++)
    peak = MAX(peak, pieces->columns[channels][i]);
  cell->peak = MAX(cell->peak, (double)peak);
  mark_used(sampler, column, column);
}

static void spread(BlSampler *sampler, unsigned channel, double left, double right, double height) {
  uint32_t first = column_at(sampler, left);
  uint32_t last = column_at(sampler, right);
  sampler->cells[first].mean[channel] -= height * (left - first);
  sampler->cells[first].step[channel] += height;
  sampler->cells[last].step[channel] -= height;
  sampler->cells[last].mean[channel] += height * (right - last);
}

void bl_sampler_hold(BlSampler *sampler, BlSpan span, unsigned channel, double height) {
  span = bl_span_clip(span, sampler->span);
  if (bl_span_length(span) == 0 || !(height > 0))
    return;
  double left = (double)(span.from_ns - sampler->span.from_ns) * sampler->columns_per_ns;
  double right = (double)(span.to_ns - sampler->span.from_ns) * sampler->columns_per_ns;
  spread(sampler, channel, left, right, MIN(height, UINT32_MAX));
  mark_used(sampler, column_at(sampler, left), column_at(sampler, right));
}

/* One piece, of which the part from `left` to `right` is in view. */
static void add_across(BlSampler *sampler, const BlRows *pieces, unsigned channels, uint32_t i, double left,
                       double right) {
  uint32_t first = column_at(sampler, left);
  uint32_t last = column_at(sampler, right);
  double length_ns = (double)(pieces->times[i + 1] - pieces->times[i]);
  for (unsigned channel = 0; channel < channels; channel++)
    if (pieces->columns[channel][i] != 0)
      spread(sampler, channel, left, right,
             (double)pieces->columns[channel][i] * area_unit(pieces) / length_ns);
  double peak = (double)pieces->columns[channels][i];
  for (uint32_t column = first; peak > 0 && column <= last && column < right; column++)
    sampler->cells[column].peak = MAX(sampler->cells[column].peak, peak);
  mark_used(sampler, first, last);
}

void bl_sampler_add(BlSampler *sampler, const BlRows *pieces, unsigned channels, int64_t shift_ns) {
  BlSpan view = bl_span_shift(sampler->span, -shift_ns);
  const int64_t *times = pieces->times;
  for (uint32_t i = 0, end = 0; i < pieces->count && times[i] < view.to_ns; i = MAX(end, i + 1)) {
    BlSpan visible = bl_span_clip((BlSpan){times[i], times[i + 1]}, view);
    if (bl_span_length(visible) == 0)
      continue;
    double left = (double)(visible.from_ns - view.from_ns) * sampler->columns_per_ns;
    uint32_t column = column_at(sampler, left);
    int64_t edge_ns = view.from_ns + (int64_t)((column + 1) / sampler->columns_per_ns);
    for (end = i;
         times[i] >= view.from_ns && end < pieces->count && times[end + 1] <= MIN(edge_ns, view.to_ns);)
      end++;
    if (end > i)
      add_within(sampler, pieces, channels, i, end, column);
    else
      add_across(sampler, pieces, channels, i, left,
                 (double)(visible.to_ns - view.from_ns) * sampler->columns_per_ns);
  }
}

void bl_sampler_count(BlSampler *sampler, int64_t time_ns, double count) {
  uint32_t column = column_at(sampler, (double)(time_ns - sampler->span.from_ns) * sampler->columns_per_ns);
  sampler->cells[column].mean[0] += count;
  mark_used(sampler, column, column);
}

void bl_sampler_merge(BlSampler *sampler, const BlSampler *other) {
  g_assert(bl_span_equal(sampler->span, other->span) && sampler->columns == other->columns);
  for (uint32_t i = other->first_used; i < other->end_used; i++) {
    Column *cell = &sampler->cells[i];
    for (unsigned channel = 0; channel < BL_MAX_CHANNELS; channel++) {
      cell->mean[channel] += other->cells[i].mean[channel];
      cell->step[channel] += other->cells[i].step[channel];
    }
    cell->peak = MAX(cell->peak, other->cells[i].peak);
    mark_used(sampler, i, i);
  }
}

BlCoverage *bl_sampler_take(BlSampler *sampler) {
  const double rounding_error = 1e-11;
  uint32_t first = MIN(sampler->first_used, sampler->end_used);
  uint32_t count = sampler->end_used - first;
  BlCoverage *coverage = g_atomic_rc_box_alloc(sizeof(BlCoverage) + count * sizeof(BlSample));
  *coverage = (BlCoverage){sampler->span, sampler->columns, first, count};
  double level[BL_MAX_CHANNELS] = {0};
  for (uint32_t i = 0; i < count; i++) {
    Column *cell = &sampler->cells[first + i];
    for (unsigned channel = 0; channel < BL_MAX_CHANNELS; channel++) {
      level[channel] += cell->step[channel];
      double mean = level[channel] + cell->mean[channel];
      coverage->samples[i].mean[channel] = mean > rounding_error ? (float)mean : 0;
    }
    coverage->samples[i].peak = (float)cell->peak;
    *cell = (Column){0};
  }
  sampler->first_used = sampler->columns;
  sampler->end_used = 0;
  return coverage;
}
