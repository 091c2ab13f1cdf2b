#include "core/analysis/latency.h"

#include "core/base/sort.h"

GArray *bl_times_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(int64_t));
}

void bl_times_sort(GArray *times) {
  bl_sort_numbers(times);
}

static int64_t percentile(const GArray *sorted, uint64_t percent) {
  return sorted->len > 0 ? g_array_index(sorted, int64_t, (sorted->len * percent + 99) / 100 - 1)
                         : BL_UNKNOWN;
}

BlLatency bl_latency_of(GArray *times) {
  bl_times_sort(times);
  BlLatency latency = {.count = times->len,
                       .p50_ns = percentile(times, 50),
                       .p90_ns = percentile(times, 90),
                       .p99_ns = percentile(times, 99),
                       .max_ns = percentile(times, 100)};
  for (guint i = 0; i < times->len; i++) {
    int64_t time_ns = MIN(g_array_index(times, int64_t, i), BL_TIME_MAX);
    latency.total_ns = MIN(latency.total_ns + time_ns, BL_TIME_MAX);
    latency.buckets[63 - __builtin_clzll((uint64_t)time_ns | 1)]++;
  }
  return latency;
}
