/* Whether an amount keeps growing. Garbage makes memory rise and fall, so what counts at any time is the
 * least that it ever is from then on. */
#pragma once

#include "core/base/span.h"

typedef struct {
  int64_t time_ns;
  int64_t value;
} BlTimedValue;

/* An array of BlTimedValue, in order of time. Each value holds until the next. */
GArray *bl_points_new(void);

static inline void bl_points_add(GArray *points, int64_t time_ns, int64_t value) {
  g_array_append_vals(points, &(BlTimedValue){time_ns, value}, 1);
}

/* Before the first point it is as it was then. BL_UNKNOWN if there is none, or `points` is NULL. */
int64_t bl_points_value_at(const GArray *points, int64_t time_ns);

static inline int64_t bl_points_last(const GArray *points) {
  return bl_points_value_at(points, BL_TIME_MAX);
}

int64_t bl_points_peak(const GArray *points);

typedef struct {
  BlSpan span;
  int64_t from;
  int64_t to; /* 0, like the rest, unless it keeps growing */
} BlTrend;

/* Over all the points, or else over the later half of their time. It has to be growing still at the end, so a
 * step, a burst and a cache that levels off are no trend. */
BlTrend bl_trend_find(const GArray *points);

static inline int64_t bl_trend_growth(BlTrend trend) {
  return trend.to - trend.from;
}

static inline double bl_trend_per_second(BlTrend trend) {
  return (double)bl_trend_growth(trend) * 1e9 / (double)MAX(bl_span_length(trend.span), 1);
}
