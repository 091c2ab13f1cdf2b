#include "core/export/report.h"
#include "core/features/what-if/views/views.h"

typedef struct {
  BlBaseline *baseline;
  GArray *predictions; /* BlPrediction */
} Prepared;

static const BlColumn columns[] = {
    {"change", "Change", BL_CELL_TEXT},
    {"speedup", "Speed-up", BL_CELL_MEAN},
    {"duration_ns", "Duration", BL_CELL_DURATION},
    {"limit", "Then the limit", BL_CELL_NAME},
    {"p50_ns", "p50", BL_CELL_DURATION},
    {"p99_ns", "p99", BL_CELL_DURATION},
    {"options", NULL, BL_CELL_TEXT},
    {"replay_error", NULL, BL_CELL_VALUE},
    {"least_speedup", NULL, BL_CELL_MEAN},
    {"most_speedup", NULL, BL_CELL_MEAN},
    {0},
};

static void release(gpointer data) {
  Prepared *prepared = data;
  bl_baseline_unref(prepared->baseline);
  g_array_unref(prepared->predictions);
  g_free(prepared);
}

static gpointer prepare(BlReader *reader, const BlReportQuery *query, GError **error) {
  BlWhatIf what_if;
  if (!bl_what_if_read_flags(query->flags, &what_if, error))
    return NULL;
  g_autoptr(BlBaseline) baseline = bl_baseline_new(reader, query->actor_list, query->range);
  BlPrediction prediction;
  if (!bl_baseline_check(baseline, reader, error) ||
      !bl_predict(baseline, reader, &what_if, &prediction, error))
    return NULL;
  GArray *predictions = what_if.count
                            ? g_array_append_val(g_array_new(FALSE, FALSE, sizeof prediction), prediction)
                            : bl_predict_best_changes(baseline, reader);
  return g_memdup2(&(Prepared){g_steal_pointer(&baseline), predictions}, sizeof(Prepared));
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const Prepared *prepared = query->prepared;
  for (guint i = 0; i < prepared->predictions->len; i++) {
    const BlPrediction *prediction = &g_array_index(prepared->predictions, BlPrediction, i);
    g_autofree char *change = bl_what_if_describe(&prediction->what_if);
    g_autofree char *options = bl_what_if_dup_options(&prediction->what_if);
    bool is_range = bl_prediction_is_range(prediction);
    const BlCell cells[] = {{.text = change},
                            {.mean = is_range ? -1 : prediction->speedup},
                            {.number = is_range ? BL_UNKNOWN : prediction->duration_ns},
                            {.text = prediction->limit},
                            {.number = is_range ? BL_UNKNOWN : prediction->replay.latency.p50_ns},
                            {.number = is_range ? BL_UNKNOWN : prediction->replay.latency.p99_ns},
                            {.text = options},
                            {.mean = prepared->baseline->error},
                            {.mean = prediction->least_speedup},
                            {.mean = prediction->speedup}};
    bl_table_add_row(table, cells);
  }
}

static void tell(FILE *stream, BlReader *reader, const BlReportQuery *query) {
  const Prepared *prepared = query->prepared;
  const BlBaseline *baseline = prepared->baseline;
  for (guint i = 0; i < prepared->predictions->len; i++) {
    const BlPrediction *prediction = &g_array_index(prepared->predictions, BlPrediction, i);
    g_autofree char *sentence = bl_prediction_describe(prediction, baseline);
    if (i == 0 || bl_prediction_is_range(prediction)) {
      bl_write_line(stream, "%s", sentence);
      fputc('\n', stream);
    }
  }
  g_autoptr(BlTable) table = bl_table_new(stream, BL_TABLE_TEXT, columns, false);
  fill(table, reader, query);
  bl_table_finish(table);
  fputc('\n', stream);
  if (baseline->replay.latency.count > 0)
    bl_write_line(stream, "The latencies are those of %s. With no change, the p50 is %s and the p99 is %s.",
                  baseline->script->route, bl_format_duration(baseline->replay.latency.p50_ns).text,
                  bl_format_duration(baseline->replay.latency.p99_ns).text);
  g_autofree char *check = bl_baseline_describe(baseline);
  bl_write_line(stream, "%s %s", check, BL_NOT_MODELLED);
}

const BlReport bl_what_if_report = {.name = "what-if",
                                    .description =
                                        "what a change would gain, or the changes that would gain most",
                                    .columns = columns,
                                    .needs_actor_list = true,
                                    .fill = fill,
                                    .flags = bl_what_if_flags,
                                    .prepare = prepare,
                                    .release = release,
                                    .tell = tell};
