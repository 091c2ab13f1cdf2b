/* Times, counts and sizes as people read and type them. Nothing here depends on the locale. */
#pragma once

#include "core/base/span.h"

/* Returned by value, so that a figure can be formatted inside a printf call. */
typedef struct {
  char text[48];
} BlText;

#define BL_DASH "–"

/* Each gives a dash for a negative value, which stands for "not recorded". */
BlText bl_format_duration(int64_t duration_ns); /* three significant digits: "1.25 ms" */
BlText bl_format_exact(int64_t duration_ns);    /* every digit that is not 0: "1.250301 ms" */
BlText bl_format_count(int64_t count);          /* "18,204" */
BlText bl_format_bytes(int64_t bytes);          /* "92 B", "1.2 MB" */
BlText bl_format_share(int64_t part, int64_t whole);
BlText bl_format_mean(double mean);
BlText bl_format_amount(double amount); /* as a count if it is whole, and else "14.2375" */

BlText bl_format_value(double value);       /* of a counter, which can be negative */
BlText bl_format_offset(int64_t offset_ns); /* exact, with a sign: "+1.5 s" */

/* In the unit that is given, except that "B" becomes "93.3 MB". */
BlText bl_format_quantity(double value, const char *unit);

/* A time, with as many digits as matter in a view of so long a range: "47.76 s". */
BlText bl_format_instant(int64_t time_ns, int64_t range_ns);

BlText bl_format_bytes_change(int64_t bytes); /* "+1.2 MB", "0 B" */

/* "1 process", "2 processes" */
BlText bl_format_plural(int64_t count, const char *one, const char *many);
BlText bl_format_mean_of(double mean, const char *one, const char *many);

/* A time on an axis that reaches `largest_ns`, with the digits that a step of `step_ns` needs. */
BlText bl_format_tick(int64_t time_ns, int64_t step_ns, int64_t largest_ns);

static inline BlText bl_format_ratio(double ratio) {
  return bl_format_share((int64_t)(ratio * 1e9), BL_SECOND_NS);
}
