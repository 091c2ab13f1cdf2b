#include "core/ingest/clocks/burst-starts.h"

#include "core/ingest/clocks/offsets.h"

struct BlBurstStarts {
  int64_t origin_ns;
  int64_t latest_ns; /* that the next burst can start, if it has had no message yet; else BL_UNKNOWN */
  GArray *times;     /* int64_t */
};

BlBurstStarts *bl_burst_starts_new(const BlNode *node, int64_t since_ns) {
  int64_t latest_ns =
      MAX(MAX(since_ns, node->origin_ns) - node->origin_ns, node->facts.recorder ? BL_LONGEST_STOP_NS : 0);
  return g_memdup2(&(BlBurstStarts){node->origin_ns, latest_ns, g_array_new(FALSE, FALSE, sizeof(int64_t))},
                   sizeof(BlBurstStarts));
}

void bl_burst_starts_free(BlBurstStarts *starts) {
  g_array_unref(starts->times);
  g_free(starts);
}

void bl_burst_starts_see(BlBurstStarts *starts, const BlEvent *event) {
  int64_t time_ns = event->time_ns - starts->origin_ns;
  if (event->kind == BL_EVENT_RESUME) {
    starts->latest_ns = MAX(time_ns, 0) + (event->pause.is_for_budget ? BL_LONGEST_STOP_NS : 0);
  } else if (starts->latest_ns != BL_UNKNOWN && bl_event_is(event, BL_MESSAGE_KINDS)) {
    int64_t start_ns = MIN(time_ns, starts->latest_ns);
    g_array_append_val(starts->times, start_ns);
    starts->latest_ns = BL_UNKNOWN;
  }
}

int64_t bl_burst_starts_find(const BlBurstStarts *starts, int64_t time_ns) {
  guint count = bl_rows_count_before(starts->times, time_ns + 1);
  return count ? g_array_index(starts->times, int64_t, count - 1) : 0;
}
