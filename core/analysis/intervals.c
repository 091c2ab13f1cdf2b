#include "core/analysis/intervals.h"

BlIntervals *bl_intervals_new(void) {
  BlIntervals *intervals = g_new(BlIntervals, 1);
  *intervals = (BlIntervals){bl_id_set_new(),
                             .spans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  return intervals;
}

void bl_intervals_free(BlIntervals *intervals) {
  bl_id_set_unref(intervals->processes);
  g_hash_table_unref(intervals->spans);
  g_free(intervals);
}

void bl_intervals_add(BlIntervals *intervals, uint32_t process, BlSpan span) {
  GArray *spans = g_hash_table_lookup(intervals->spans, GUINT_TO_POINTER(process));
  intervals->extent = g_hash_table_size(intervals->spans) > 0 ? bl_span_join(intervals->extent, span) : span;
  if (!spans)
    g_hash_table_insert(intervals->spans, GUINT_TO_POINTER(process),
                        spans = g_array_new(FALSE, FALSE, sizeof(BlSpan)));
  bl_id_set_put(intervals->processes, process, process != 0);
  g_array_append_val(spans, span);
}

static int compare_starts(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlSpan *)a)->from_ns, ((const BlSpan *)b)->from_ns);
}

static void merge(gpointer process, gpointer data, gpointer unused) {
  GArray *spans = data;
  g_array_sort(spans, compare_starts);
  BlSpan *all = (BlSpan *)spans->data;
  guint last = 0;
  for (guint i = 1; i < spans->len; i++) {
    if (all[i].from_ns <= all[last].to_ns)
      all[last] = bl_span_join(all[last], all[i]);
    else
      all[++last] = all[i];
  }
  g_array_set_size(spans, last + 1);
}

void bl_intervals_settle(BlIntervals *intervals) {
  g_hash_table_foreach(intervals->spans, merge, NULL);
}

bool bl_intervals_have(const BlIntervals *intervals, uint32_t process, int64_t time_ns) {
  GArray *spans = g_hash_table_lookup(intervals->spans, GUINT_TO_POINTER(process));
  guint count = spans ? bl_rows_count_before(spans, time_ns + 1) : 0;
  return count > 0 && time_ns < g_array_index(spans, BlSpan, count - 1).to_ns;
}
