#include "core/features/counters/counters.h"
#include "core/export/report.h"
#include "core/features/counters/series-plots.h"

#include <math.h>

static const BlColumn columns[] = {
    {"name", "Name", BL_CELL_NAME},
    {"source", "Source", BL_CELL_TEXT},
    {"samples", "Samples", BL_CELL_COUNT},
    {"min", "Least", BL_CELL_VALUE},
    {"max", "Greatest", BL_CELL_VALUE},
    {"mean", "Mean", BL_CELL_VALUE},
    {"unit", "Unit", BL_CELL_TEXT},
    {"derived", "From a trace", BL_CELL_FLAG},
    {0},
};

/* A log's mean is of its readings. A trace's is over time, since its values come at no fixed rate. */
static void add_series(BlTable *table, BlReader *reader, const BlSeries *series, const BlPlot *plot) {
  bool is_logged = series->kind == BL_SERIES_LOGGED;
  bool has_values = is_logged ? plot->samples > 0 : bl_column_has_value(&plot->whole);
  double mean = is_logged ? plot->sum / (double)MAX(plot->samples, 1) : bl_column_mean(&plot->whole);
  bl_table_add_row(
      table,
      (const BlCell[]){{.text = series->name},
                       {.text = bl_recording_source(bl_reader_get_recording(reader), series->source)->name},
                       {.number = plot->samples},
                       {.mean = has_values ? (is_logged ? plot->least : plot->whole.min) : NAN},
                       {.mean = has_values ? (is_logged ? plot->greatest : plot->whole.max) : NAN},
                       {.mean = has_values ? mean : NAN},
                       {.text = series->unit},
                       {.number = !is_logged}});
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  BlProfileQuery chosen = bl_report_dup_profile_query(query);
  g_autoptr(GArray) list = bl_counters_list(reader, chosen.processes);
  bl_profile_query_clear(&chosen);
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  for (guint i = 0; i < list->len && bl_span_length(query->range) > 0; i++)
    g_ptr_array_add(all, &g_array_index(list, BlSeries, i));
  /* A plot counts its last instant, and a range does not. */
  g_autoptr(GPtrArray) plots =
      bl_series_plot_all(reader, all, (BlSpan){query->range.from_ns, query->range.to_ns - 1}, 1);
  for (guint i = 0; i < all->len && bl_reader_is_ok(reader); i++)
    add_series(table, reader, all->pdata[i], plots->pdata[i]);
}

const BlReport bl_counters_report = {.name = "counters",
                                     .description =
                                         "each series of the logs and the trace; with --process, its heap",
                                     .columns = columns,
                                     .needs_actor_list = true,
                                     .fill = fill};
