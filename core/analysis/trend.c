#include "core/analysis/trend.h"

enum { QUARTERS = 4, FEWEST_POINTS = 5 };

/* Of the whole growth: the least in each quarter but the first, and in the later half. An even one has 0.25
 * and 0.5. */
#define LEAST_QUARTER_SHARE 0.06
#define LEAST_HALF_SHARE 0.3

/* The least of a few points may still hold much garbage. So the growth has to pass the largest fall, times
 * the first figure divided by the number of points, and at most times the second. */
#define GARBAGE_POINTS 48.0
#define MOST_FALLS 3

GArray *bl_points_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(BlTimedValue));
}

/* Of the last point that is not after the time; or 0. */
static guint index_at(const GArray *points, int64_t time_ns) {
  guint low = 0;
  for (guint high = points->len; high - low > 1;) {
    guint middle = (low + high) / 2;
    *(g_array_index(points, BlTimedValue, middle).time_ns <= time_ns ? &low : &high) = middle;
  }
  return low;
}

int64_t bl_points_value_at(const GArray *points, int64_t time_ns) {
  return points && points->len > 0 ? g_array_index(points, BlTimedValue, index_at(points, time_ns)).value
                                   : BL_UNKNOWN;
}

int64_t bl_points_peak(const GArray *points) {
  int64_t peak = BL_UNKNOWN;
  for (guint i = 0; points && i < points->len; i++)
    peak = MAX(peak, g_array_index(points, BlTimedValue, i).value);
  return peak;
}

static int64_t find_least_from(const GArray *points, guint first) {
  int64_t least = INT64_MAX;
  for (guint i = first; i < points->len; i++)
    least = MIN(least, g_array_index(points, BlTimedValue, i).value);
  return least;
}

static int64_t find_largest_fall(const GArray *points, guint first) {
  int64_t peak = 0, fall = 0;
  for (guint i = first; i < points->len; i++) {
    int64_t value = g_array_index(points, BlTimedValue, i).value;
    peak = MAX(peak, value);
    fall = MAX(fall, peak - value);
  }
  return fall;
}

/* The last point is left out, since nothing after it shows how much of it is garbage. */
static bool passes_garbage(const GArray *points, guint first, const int64_t *floors) {
  double falls = MIN(GARBAGE_POINTS / (points->len - first), MOST_FALLS);
  return (double)(floors[QUARTERS - 1] - floors[0]) > falls * (double)find_largest_fall(points, first);
}

static BlTrend find_within(const GArray *points, BlSpan span) {
  int64_t floors[QUARTERS + 1];
  for (int i = 0; i <= QUARTERS; i++) {
    int64_t time_ns = i == QUARTERS ? span.to_ns : span.from_ns + bl_span_length(span) / QUARTERS * i;
    floors[i] = find_least_from(points, index_at(points, time_ns));
  }
  double growth = (double)(floors[QUARTERS] - floors[0]);
  int64_t late_growth = floors[QUARTERS] - floors[QUARTERS / 2];
  guint first = index_at(points, span.from_ns);
  bool is_steady = points->len - first >= FEWEST_POINTS && growth > 0 &&
                   (double)late_growth >= LEAST_HALF_SHARE * growth && passes_garbage(points, first, floors);
  for (int i = 1; i < QUARTERS; i++)
    is_steady &= (double)(floors[i + 1] - floors[i]) >= LEAST_QUARTER_SHARE * growth;
  return is_steady ? (BlTrend){span, floors[0], floors[QUARTERS]} : (BlTrend){0};
}

BlTrend bl_trend_find(const GArray *points) {
  if (!points || points->len < FEWEST_POINTS)
    return (BlTrend){0};
  BlSpan span = {g_array_index(points, BlTimedValue, 0).time_ns,
                 g_array_index(points, BlTimedValue, points->len - 1).time_ns};
  BlTrend whole = find_within(points, span);
  return whole.to ? whole : find_within(points, (BlSpan){span.to_ns - bl_span_length(span) / 2, span.to_ns});
}
