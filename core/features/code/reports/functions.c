/* The figures of each function, and of each call from one to another. */
#include "core/export/report.h"
#include "core/features/code/call-graph.h"

static BlCell time_cell(const BlProfile *profile, const BlWeights *weights, BlMeasure measure) {
  return (BlCell){.number =
                      profile->unit == BL_UNIT_NS ? bl_known_weight(profile, weights, measure) : BL_UNKNOWN};
}

static BlCell amount_cell(const BlProfile *profile, const BlWeights *weights, BlMeasure measure) {
  return (BlCell){.mean = bl_profile_value(profile, bl_known_weight(profile, weights, measure))};
}

static BlCallGraph *find_graph(BlReader *reader, const BlReportQuery *query) {
  BlProfileQuery wanted = bl_report_dup_profile_query(query);
  BlCallGraph *graph = bl_call_graph_find(reader, &wanted);
  bl_profile_query_clear(&wanted);
  return graph;
}

static const BlColumn function_columns[] = {
    {"module", NULL, BL_CELL_TEXT},          {"function", NULL, BL_CELL_TEXT},
    {"arity", NULL, BL_CELL_NUMBER},         {"kind", NULL, BL_CELL_TEXT},
    {"calls", "Calls", BL_CELL_COUNT},       {"own_ns", "Own", BL_CELL_DURATION},
    {"total_ns", "Total", BL_CELL_DURATION}, {"own", "Own", BL_CELL_AMOUNT},
    {"total", "Total", BL_CELL_AMOUNT},      {"unit", NULL, BL_CELL_TEXT},
    {"name", "Function", BL_CELL_NAME},      {0},
};

static void fill_functions(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(BlCallGraph) graph = find_graph(reader, query);
  const BlProfile *profile = graph->profile;
  for (guint i = 0; i < graph->functions->len && bl_reader_is_ok(reader); i++) {
    const BlCallFigures *figures = bl_call_figures_at(graph->functions, i);
    const BlCodeFunction *function = &graph->code->functions[figures->function];
    const BlCell cells[] = {
        {.text = *function->module ? function->module : NULL},
        {.text = function->function},
        {.number = function->arity},
        {.text = bl_function_kind_names[function->kind]},
        {.number = bl_known_weight(profile, &figures->weights, BL_MEASURE_CALLS)},
        time_cell(profile, &figures->weights, BL_MEASURE_OWN),
        time_cell(profile, &figures->weights, BL_MEASURE_TOTAL),
        amount_cell(profile, &figures->weights, BL_MEASURE_OWN),
        amount_cell(profile, &figures->weights, BL_MEASURE_TOTAL),
        {.text = bl_unit_names[profile->unit]},
        {.text = function->name},
    };
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_functions_report = {.name = "functions",
                                      .description = "calls, own and total time of each function",
                                      .columns = function_columns,
                                      .fill = fill_functions,
                                      .need = BL_NEEDS_FUNCTIONS};

static const BlColumn call_columns[] = {
    {"calls", "Calls", BL_CELL_COUNT},
    {"total_ns", "Total", BL_CELL_DURATION},
    {"total", "Total", BL_CELL_AMOUNT},
    {"unit", NULL, BL_CELL_TEXT},
    {"caller", "Caller", BL_CELL_NAME},
    {"callee", "Callee", BL_CELL_NAME},
    {0},
};

static void fill_calls(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(BlCallGraph) graph = find_graph(reader, query);
  const BlProfile *profile = graph->profile;
  for (guint i = 0; i < graph->calls->len && bl_reader_is_ok(reader); i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    const BlCell cells[] = {
        {.number = bl_known_weight(profile, &call->weights, BL_MEASURE_CALLS)},
        time_cell(profile, &call->weights, BL_MEASURE_TOTAL),
        amount_cell(profile, &call->weights, BL_MEASURE_TOTAL),
        {.text = bl_unit_names[profile->unit]},
        {.text = graph->code->functions[call->caller].name},
        {.text = graph->code->functions[call->function].name},
    };
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_calls_report = {.name = "calls",
                                  .description = "how often each function called another, and what that took",
                                  .columns = call_columns,
                                  .fill = fill_calls,
                                  .need = BL_NEEDS_FUNCTIONS};
