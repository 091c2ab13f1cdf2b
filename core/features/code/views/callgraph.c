/* Who calls whom, from the top down. */
#include "core/analysis/search.h"
#include "core/features/code/pruning.h"
#include "core/features/code/views/views.h"
#include "core/views/diagram.h"

typedef struct {
  BlDiagram *diagram;
  const BlCallGraph *graph;
  int64_t whole;         /* that the shares are of */
  const char *of_whole;  /* its name */
  int64_t largest_total; /* among those that are shown */
  GHashTable *nodes;     /* a function → its index */
  BlReader *reader;
  const BlViewRequest *request;
  const BlProfileQuery *query;
  BlCodeOptions options;
} Drawing;

/* Of the processes that made calls. */
static int64_t add_up_lives(BlReader *reader, const BlActorList *actor_list, const BlProfileQuery *query) {
  g_autoptr(GArray) callers = bl_profile_dup_callers(reader, query);
  int64_t life_ns = 0;
  for (guint i = 0; i < callers->len && g_array_index(callers, uint32_t, i) < actor_list->limit; i++) {
    const BlActor *process = &actor_list->actors[g_array_index(callers, uint32_t, i)];
    life_ns = bl_add_weights(
        life_ns, MAX(bl_actor_lifetime_ns(process, bl_reader_get_recording(reader), query->range), 0));
  }
  return life_ns;
}

static double heat_of(const Drawing *drawing, const BlCallFigures *figures) {
  return MIN((double)figures->weights.of[BL_MEASURE_TOTAL] / (double)drawing->largest_total, 1);
}

static void add_node(Drawing *drawing, const BlCallFigures *figures, bool is_focus, bool is_match) {
  BlGraph *graph = drawing->diagram->graph;
  const BlProfile *profile = drawing->graph->profile;
  const BlCodeFunction *function = &drawing->graph->code->functions[figures->function];
  const int64_t *of = figures->weights.of;
  g_autofree char *tooltip =
      bl_weights_describe(profile, function, &figures->weights, drawing->whole, drawing->of_whole);
  BlGraphNode node = {
      .title = bl_graph_print(graph, "%s", function->title),
      .detail =
          profile->unit == BL_UNIT_CALLS
              ? bl_graph_print(graph, "%s", bl_format_plural(of[BL_MEASURE_CALLS], "call", "calls").text)
              : bl_graph_print(graph, "own %s · total %s · %s",
                               bl_profile_format(profile, of[BL_MEASURE_OWN]).text,
                               bl_profile_format(profile, of[BL_MEASURE_TOTAL]).text,
                               bl_format_share(of[BL_MEASURE_TOTAL], drawing->whole).text),
      .tooltip = bl_graph_print(graph, "%s", tooltip),
      .heat = function->kind == BL_FUNCTION_SUSPEND ? 0 : heat_of(drawing, figures),
      .is_prominent = is_focus,
      .is_match = is_match,
      .function = figures->function};
  g_hash_table_insert(drawing->nodes, GUINT_TO_POINTER(figures->function),
                      GUINT_TO_POINTER(graph->nodes->len));
  g_array_append_val(graph->nodes, node);
}

static void add_edge(Drawing *drawing, const BlCallFigures *call) {
  BlGraph *graph = drawing->diagram->graph;
  const BlProfile *profile = drawing->graph->profile;
  const BlCodeFunction *functions = drawing->graph->code->functions;
  BlCodeFunction both = {.module = "",
                         .title = bl_graph_print(graph, "%s → %s", functions[call->caller].title,
                                                 functions[call->function].title)};
  BlWeights weights = call->weights;
  weights.of[BL_MEASURE_OWN] = BL_UNKNOWN;
  g_autofree char *tooltip = bl_weights_describe(profile, &both, &weights, drawing->whole, drawing->of_whole);
  int64_t total = weights.of[BL_MEASURE_TOTAL];
  BlText label =
      profile->has_calls ? bl_format_count(weights.of[BL_MEASURE_CALLS]) : bl_profile_format(profile, total);
  BlGraphEdge edge = {
      .from = GPOINTER_TO_UINT(g_hash_table_lookup(drawing->nodes, GUINT_TO_POINTER(call->caller))),
      .to = GPOINTER_TO_UINT(g_hash_table_lookup(drawing->nodes, GUINT_TO_POINTER(call->function))),
      .label = profile->has_calls || total > 0
                   ? bl_graph_print(graph, "%s%s", label.text, profile->has_calls ? "×" : "")
                   : "recursive",
      .tooltip = bl_graph_print(graph, "%s", tooltip),
      .weight = heat_of(drawing, call)};
  g_array_append_val(graph->edges, edge);
}

static void add_notes(const Drawing *drawing, const BlRecording *recording, const BlProfileQuery *query,
                      const BlPrunedGraph *pruned, const BlCodeOptions *options) {
  BlDiagram *diagram = drawing->diagram;
  const BlCallGraph *graph = drawing->graph;
  g_autoptr(GString) scope = g_string_new(NULL);
  bl_profile_describe_scope(scope, recording, query, graph->total);
  bl_diagram_note(diagram, "%s.", scope->str);
  bl_diagram_note(diagram, "A box’s shade is its total, as a share %s. An arrow has %s.", drawing->of_whole,
                  graph->profile->has_calls ? "its calls" : "the weight below it");
  BlText share = bl_format_amount(100 * options->threshold);
  if (graph->functions->len == 0)
    bl_diagram_note(diagram, "%s", bl_profile_explain_nothing(query));
  else if (options->function && pruned->functions->len == 0)
    bl_diagram_note(diagram, "The function in focus has no call or sample here.");
  else if (options->function)
    bl_diagram_note(diagram, "Showing %s, with its callers and callees from %s%% of it%s.",
                    graph->code->functions[options->function].title, share.text,
                    pruned->functions->len < pruned->candidates ? ", but only the heaviest" : "");
  else if (pruned->functions->len < graph->functions->len)
    bl_diagram_note(diagram, "Showing %s of %s functions: %s.", bl_format_count(pruned->functions->len).text,
                    bl_format_count(graph->functions->len).text,
                    pruned->functions->len < pruned->candidates
                        ? "those with the most own weight, and their callers"
                        : bl_graph_print(diagram->graph, "those with a total of %s%% or more", share.text));
  if (bl_profile_caveat(recording, graph->profile))
    bl_diagram_note(diagram, "%s", bl_profile_caveat(recording, graph->profile));
}

static BlDiagram *draw(guint boxes, gpointer data) {
  Drawing *drawing = data;
  const BlCallGraph *graph = drawing->graph;
  const BlCodeOptions *options = &drawing->options;
  g_auto(BlPrunedGraph) pruned = bl_call_graph_prune(graph, options->threshold, options->function, boxes);
  g_autoptr(GRegex) search = bl_search_new(drawing->request->search);
  drawing->diagram = bl_diagram_new();
  drawing->largest_total = 1;
  for (guint i = 0; i < pruned.functions->len; i++) {
    const BlCallFigures *figures = bl_call_figures_at(pruned.functions, i);
    drawing->largest_total = MAX(drawing->largest_total, figures->weights.of[BL_MEASURE_TOTAL]);
    add_node(drawing, figures, figures->function == options->function,
             search && bl_search_matches_function(search, &graph->code->functions[figures->function]));
  }
  for (guint i = 0; i < pruned.calls->len; i++)
    add_edge(drawing, bl_call_figures_at(pruned.calls, i));
  drawing->diagram->has_arrowheads = drawing->diagram->graph->is_top_down = true;
  add_notes(drawing, bl_reader_get_recording(drawing->reader), drawing->query, &pruned, options);
  bl_diagram_finish(drawing->diagram, drawing->reader, drawing->request);
  return drawing->diagram;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  BlProfileQuery query = bl_view_request_query(request, bl_reader_get_recording(reader));
  g_autoptr(BlCallGraph) graph = bl_call_graph_find(reader, &query);
  BlCodeOptions options = *BL_VIEW_OPTIONS(BlCodeOptions, request);
  options.function = options.function < graph->code->function_limit ? options.function : 0;
  g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
  Drawing drawing = {NULL, graph, graph->total, "of all", 1, nodes, reader, request, &query, options};
  if (graph->profile->shape == BL_SHAPE_TRACE && graph->profile->unit == BL_UNIT_NS) {
    drawing.whole = add_up_lives(reader, request->figures->actor_list, &query);
    drawing.of_whole =
        bl_id_set_count(query.processes) == 1 ? "of the process’s life" : "of the processes’ lives";
  }
  return &bl_diagram_fit(request, BL_MOST_PRUNED, draw, &drawing)->base;
}

static const BlFlag flags[] = {
    {"function", "M:F/A", "focus on it", NULL},
    {"threshold", "PERCENT", "hide functions with a smaller share (1)", bl_flag_check_percent},
    BL_SEARCH_FLAG,
    {0},
};

const BlView bl_callgraph_view = {
    .name = "callgraph",
    .title = "Callgraph",
    .description = "who called whom, with each function's own and total time",
    .flags = flags,
    .read_flags = bl_code_options_read,
    .needs_figures = true,
    .is_diagram = true,
    .need = BL_NEEDS_CALLERS,
    .build = build,
};
