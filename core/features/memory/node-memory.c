#include "core/features/memory/node-memory.h"

#include "core/features/counters/streams.h"
#include "core/store/tracks/tracks.h"

static const struct {
  BlMetric metric;
  const char *subject;
} sources[BL_N_MEMORY_FIGURES] = {
    [BL_MEMORY_PROCESSES] = {BL_METRIC_MEMORY, "processes"},
    [BL_MEMORY_BINARIES] = {BL_METRIC_MEMORY, "binary"},
    [BL_MEMORY_TABLES] = {BL_METRIC_MEMORY, "ets"},
    [BL_MEMORY_PERSISTENT_TERMS] = {BL_METRIC_MEMORY, "persistent_term"},
    [BL_MEMORY_CODE] = {BL_METRIC_MEMORY, "code"},
    [BL_MEMORY_ATOMS] = {BL_METRIC_MEMORY, "atom"},
    [BL_MEMORY_TOTAL] = {BL_METRIC_MEMORY, "total"},
    [BL_MEMORY_RESIDENT] = {BL_METRIC_RESIDENT_MEMORY, NULL},
    [BL_MEMORY_LIMIT] = {BL_METRIC_MEMORY_LIMIT, NULL},
    [BL_COUNT_PROCESSES] = {BL_METRIC_PROCESSES, NULL},
    [BL_LIMIT_PROCESSES] = {BL_METRIC_PROCESS_LIMIT, NULL},
    [BL_COUNT_PORTS] = {BL_METRIC_PORTS, NULL},
    [BL_LIMIT_PORTS] = {BL_METRIC_PORT_LIMIT, NULL},
    [BL_COUNT_ATOMS] = {BL_METRIC_ATOMS, NULL},
    [BL_LIMIT_ATOMS] = {BL_METRIC_ATOM_LIMIT, NULL},
};

static bool add_reading(const BlRow *row, gpointer points) {
  /* The bound keeps sums from overflowing, whatever a damaged workspace holds. */
  double value = bl_real_decode(row->values[0]);
  if (value >= 0 && value < 1e15)
    bl_points_add(points, row->span.from_ns, (int64_t)value);
  return true;
}

static bool is_source_of(const BlSeries *series, BlMemoryFigure figure) {
  return series->metric && series->metric == sources[figure].metric &&
         (!sources[figure].subject || g_strcmp0(series->subject, sources[figure].subject) == 0);
}

static void derive_rest(BlNodeMemory *memory) {
  for (guint i = 0; i < memory->of[BL_MEMORY_TOTAL]->len; i++) {
    BlTimedValue rest = g_array_index(memory->of[BL_MEMORY_TOTAL], BlTimedValue, i);
    for (BlMemoryFigure part = 0; part < BL_MEMORY_REST; part++)
      rest.value -= MAX(bl_points_value_at(memory->of[part], rest.time_ns), 0);
    bl_points_add(memory->of[BL_MEMORY_REST], rest.time_ns, MAX(rest.value, 0));
  }
}

BlNodeMemory bl_node_memory_read(BlReader *reader, uint32_t node, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlNodeMemory memory = {0};
  for (BlMemoryFigure figure = 0; figure < BL_N_MEMORY_FIGURES; figure++) {
    memory.of[figure] = bl_points_new();
    for (guint i = 0; i < recording->series->len && !memory.series[figure]; i++) {
      const BlSeries *series = &g_array_index(recording->series, BlSeries, i);
      if (!is_source_of(series, figure) ||
          bl_recording_find_own_node(recording, bl_recording_source(recording, series->source)) != node)
        continue;
      memory.series[figure] = i + 1;
      bl_track_visit(reader, (BlTrack){&bl_readings_stream, series->owner, series->source}, range,
                     add_reading, memory.of[figure]);
    }
  }
  derive_rest(&memory);
  return memory;
}

void bl_node_memory_clear(BlNodeMemory *memory) {
  for (BlMemoryFigure figure = 0; figure < BL_N_MEMORY_FIGURES; figure++)
    g_array_unref(memory->of[figure]);
}

bool bl_recording_has_memory(const BlRecording *recording) {
  for (guint i = 0; i < recording->series->len; i++)
    if (is_source_of(&g_array_index(recording->series, BlSeries, i), BL_MEMORY_TOTAL))
      return true;
  return false;
}

BlPlot *bl_memory_plot(const GArray *points, const BlNode *node, BlSpan range, uint32_t columns) {
  BlPlot *plot = bl_plot_new(range, columns);
  const BlTimedValue *all = (const BlTimedValue *)points->data;
  for (guint i = 0; i < points->len; i++) {
    int64_t until_ns = i + 1 < points->len ? all[i + 1].time_ns : node->shift_ns + node->duration_ns;
    bl_plot_add(plot, (BlSpan){all[i].time_ns, MAX(until_ns, all[i].time_ns)}, (double)all[i].value);
  }
  return plot;
}
