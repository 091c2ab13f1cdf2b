/* Time is int64_t nanoseconds. A span includes its start and leaves out its end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Stored times lie in [0, BL_TIME_MAX], so that the sum of two cannot overflow. */
#define BL_TIME_MAX (INT64_MAX / 2)

#define BL_MILLISECOND_NS INT64_C(1000000)
#define BL_SECOND_NS INT64_C(1000000000)

/* A time or a figure that was not recorded. */
#define BL_UNKNOWN INT64_C(-1)

typedef struct {
  int64_t from_ns;
  int64_t to_ns;
} BlSpan;

#define BL_SPAN_ALL ((BlSpan){0, BL_TIME_MAX})

static inline int64_t bl_span_length(BlSpan span) {
  return span.to_ns - span.from_ns;
}

static inline bool bl_span_equal(BlSpan a, BlSpan b) {
  return a.from_ns == b.from_ns && a.to_ns == b.to_ns;
}

static inline bool bl_span_contains(BlSpan span, int64_t time_ns) {
  return time_ns >= span.from_ns && time_ns < span.to_ns;
}

/* Empty, never reversed, when the two do not meet. */
static inline BlSpan bl_span_clip(BlSpan span, BlSpan bounds) {
  int64_t from_ns = MAX(span.from_ns, bounds.from_ns);
  int64_t to_ns = MIN(span.to_ns, bounds.to_ns);
  return (BlSpan){from_ns, MAX(from_ns, to_ns)};
}

/* The smallest that holds both. */
static inline BlSpan bl_span_join(BlSpan a, BlSpan b) {
  return (BlSpan){MIN(a.from_ns, b.from_ns), MAX(a.to_ns, b.to_ns)};
}

static inline BlSpan bl_span_shift(BlSpan span, int64_t by_ns) {
  return (BlSpan){span.from_ns + by_ns, span.to_ns + by_ns};
}

/* For showing it with what lies just around it. */
static inline BlSpan bl_span_with_margins(BlSpan span) {
  int64_t margin_ns = bl_span_length(span) / 20 + 1;
  return (BlSpan){span.from_ns - margin_ns, span.to_ns + margin_ns};
}

/* Moves the ends to round numbers, by less than a pixel of any screen that shows the span. */
static inline BlSpan bl_span_tidy(BlSpan span) {
  int64_t place_ns = 1;
  while (place_ns < bl_span_length(span) / 20000)
    place_ns *= 10;
  int64_t from_ns = span.from_ns / place_ns * place_ns;
  return (BlSpan){from_ns, from_ns + bl_span_length(span) / place_ns * place_ns};
}

/* A three-way comparison of numbers, for sorting. */
#define BL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* An instant at that very time is not. */
static inline bool bl_span_is_before(BlSpan span, int64_t time_ns) {
  return span.to_ns <= time_ns && span.from_ns < time_ns;
}

/* For an array in order of time, each of whose rows begins with its time: how many are from before this one.
 */
static inline guint bl_rows_count_before(GArray *rows, int64_t time_ns) {
  size_t size = g_array_get_element_size(rows);
  guint low = 0;
  for (guint high = rows->len; low < high;) {
    guint middle = low + (high - low) / 2;
    if (*(const int64_t *)(rows->data + middle * size) < time_ns)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
