#include "core/ingest/chart-tracker.h"

void bl_chart_tracker_track(const BlChartTracker *tracker, const BlEvent *event) {
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(tracker->known, GUINT_TO_POINTER(event->size)));
  if (id == 0) {
    id = g_array_append_vals(tracker->charts, &(BlChartSource){tracker->node, event->size}, 1)->len;
    g_hash_table_insert(tracker->known, GUINT_TO_POINTER(event->size), GUINT_TO_POINTER(id));
  }
  const uint64_t values[BL_ARROWS_COLUMNS] = {[BL_ARROWS_FROM] = event->arrow.from,
                                              [BL_ARROWS_TO] = event->arrow.to,
                                              [BL_ARROWS_LABEL] = event->text};
  bl_track_writer_append(tracker->writer, (BlTrack){BL_STREAM_ARROWS, id, tracker->node},
                         (BlSpan){event->time_ns, event->time_ns}, values);
}
