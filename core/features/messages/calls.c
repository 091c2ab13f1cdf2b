#include "core/features/messages/calls.h"

#include "core/features/messages/streams.h"
#include "core/features/messages/traffic.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  BlSpan range;
  GHashTable *latencies; /* label → GArray of int64_t */
  GHashTable *callers;
  /* Of the calls that overlap the range, as int64_t. The ends are in order. */
  GArray *starts;
  GArray *ends;
} Search;

static bool add_call(const BlRow *row, gpointer data) {
  Search *search = data;
  int64_t latency_ns = bl_span_length(bl_row_span(row));
  int64_t start_ns = row->span.to_ns - latency_ns;
  if (start_ns >= search->range.to_ns)
    return true;
  g_array_append_val(search->starts, start_ns);
  if (!row->values[BL_CALLS_IS_ANSWERED] || row->span.to_ns >= search->range.to_ns)
    return true;
  g_array_append_val(search->ends, row->span.to_ns);
  gpointer label = GUINT_TO_POINTER(row->values[BL_CALLS_LABEL]);
  if (!g_hash_table_contains(search->latencies, label))
    g_hash_table_insert(search->latencies, label, bl_times_new());
  g_array_append_val(g_hash_table_lookup(search->latencies, label), latency_ns);
  bl_tallies_add(search->callers, (uint32_t)row->values[BL_CALLS_CALLER], 0);
  return true;
}

static void summarise_label(gpointer label, gpointer times, gpointer by_label) {
  BlLatency latency = bl_latency_of(times);
  latency.label = GPOINTER_TO_UINT(label);
  g_array_append_val((GArray *)by_label, latency);
}

static int compare_latencies(gconstpointer first, gconstpointer second) {
  const BlLatency *a = first;
  const BlLatency *b = second;
  return a->count != b->count ? BL_COMPARE(b->count, a->count) : BL_COMPARE(b->total_ns, a->total_ns);
}

static guint count_until(const GArray *times, guint counted, int64_t time_ns) {
  while (counted < times->len && g_array_index(times, int64_t, counted) <= time_ns)
    counted++;
  return counted;
}

/* The count can only rise where a column or a call starts. */
static void count_outstanding(BlCalls *calls, GArray *starts, const GArray *ends) {
  bl_times_sort(starts);
  double column_ns = (double)bl_span_length(calls->range) / BL_OUTSTANDING_COLUMNS;
  guint started = 0;
  guint ended = 0;
  for (int column = 0; column < BL_OUTSTANDING_COLUMNS; column++) {
    int64_t time_ns = calls->range.from_ns + (int64_t)(column * column_ns);
    int64_t edge_ns = calls->range.from_ns + (int64_t)((column + 1) * column_ns);
    do {
      started = count_until(starts, started, time_ns);
      ended = count_until(ends, ended, time_ns);
      calls->outstanding[column] = MAX(calls->outstanding[column], started - ended);
      time_ns = started < starts->len ? g_array_index(starts, int64_t, started) : edge_ns;
    } while (time_ns < edge_ns);
    calls->most_outstanding = MAX(calls->most_outstanding, calls->outstanding[column]);
  }
}

BlCalls *bl_calls_find(BlReader *reader, const BlActor *callee, BlSpan range) {
  g_autoptr(GHashTable) latencies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  g_autoptr(GHashTable) callers = bl_tallies_new();
  g_autoptr(GArray) starts = bl_times_new();
  g_autoptr(GArray) ends = bl_times_new();
  bl_track_visit(reader, bl_actor_track(callee, &bl_calls_stream), (BlSpan){range.from_ns, BL_TIME_MAX},
                 add_call, &(Search){range, latencies, callers, starts, ends});
  BlCalls *calls = g_new0(BlCalls, 1);
  calls->range = bl_span_clip(range, bl_recording_axis(bl_reader_get_recording(reader)));
  calls->callers = bl_tallies_dup_sorted(callers);
  calls->by_label = g_array_new(FALSE, FALSE, sizeof(BlLatency));
  g_hash_table_foreach(latencies, summarise_label, calls->by_label);
  g_array_sort(calls->by_label, compare_latencies);
  count_outstanding(calls, starts, ends);
  return calls;
}

void bl_calls_free(BlCalls *calls) {
  g_array_unref(calls->by_label);
  g_array_unref(calls->callers);
  g_free(calls);
}
