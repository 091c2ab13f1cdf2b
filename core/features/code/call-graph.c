#include "core/features/code/call-graph.h"

#include <string.h>

typedef struct {
  BlCallGraph *graph;
  BlCallTree *pairs; /* a caller, and below it each callee */
  GArray *of_pair;   /* BlCallFigures, by node */
} Builder;

static void add_call(Builder *builder, uint32_t caller, uint32_t callee, const BlWeights *weights) {
  uint32_t pair = bl_call_tree_child(builder->pairs, bl_call_tree_child(builder->pairs, 0, caller), callee);
  if (pair >= builder->of_pair->len)
    g_array_set_size(builder->of_pair, pair + 1);
  BlCallFigures *call = &g_array_index(builder->of_pair, BlCallFigures, pair);
  call->caller = caller;
  call->function = callee;
  bl_weights_add(&call->weights, weights);
}

static bool is_listed(const BlStackWeights *weights, uint32_t stack) {
  return stack > 0 && (weights->options.shows_threads ||
                       bl_code_function_of(weights->code, stack)->kind != BL_FUNCTION_THREAD);
}

static void add_stack(Builder *builder, const BlStackWeights *weights, uint32_t stack) {
  const BlCallNode *node = &weights->code->nodes[stack];
  bool is_graph = weights->profile->shape == BL_SHAPE_GRAPH;
  BlWeights figures = weights->of_stack[stack];
  if (node->recursion > 0 && !is_graph)
    figures.of[BL_MEASURE_TOTAL] = 0;
  if (!is_graph || node->depth == 1)
    bl_weights_add(&builder->graph->of_function[node->function], &figures);
  if (is_listed(weights, node->parent))
    add_call(builder, weights->code->nodes[node->parent].function, node->function, &figures);
}

static int compare_figures(gconstpointer first, gconstpointer second, gpointer data) {
  const BlCallFigures *a = first;
  const BlCallFigures *b = second;
  const BlCodeFunction *functions = ((const BlCode *)data)->functions;
  for (BlMeasure measure = a->caller ? BL_MEASURE_TOTAL : BL_MEASURE_OWN; measure < BL_N_MEASURES; measure++)
    if (a->weights.of[measure] != b->weights.of[measure])
      return BL_COMPARE(b->weights.of[measure], a->weights.of[measure]);
  int order = strcmp(functions[a->function].name, functions[b->function].name);
  return order ? order : strcmp(functions[a->caller].name, functions[b->caller].name);
}

BlCallGraph *bl_call_graph_new(const BlStackWeights *weights) {
  const BlCode *code = weights->code;
  BlCallGraph *graph = g_atomic_rc_box_new(BlCallGraph);
  *graph = (BlCallGraph){bl_code_ref(weights->code),
                         weights->profile,
                         weights->of_stack[0].of[BL_MEASURE_TOTAL],
                         g_array_new(FALSE, FALSE, sizeof(BlCallFigures)),
                         g_array_new(FALSE, FALSE, sizeof(BlCallFigures)),
                         g_new0(BlWeights, code->function_limit)};
  g_autoptr(BlCallTree) pairs = bl_call_tree_new();
  g_autoptr(GArray) of_pair = g_array_new(FALSE, TRUE, sizeof(BlCallFigures));
  Builder builder = {graph, pairs, of_pair};
  for (uint32_t stack = 1; stack < code->node_limit; stack++)
    if (!bl_weights_are_empty(&weights->of_stack[stack]) && is_listed(weights, stack))
      add_stack(&builder, weights, stack);
  for (guint pair = 0; pair < of_pair->len; pair++)
    if (bl_call_figures_at(of_pair, pair)->caller)
      g_array_append_vals(graph->calls, bl_call_figures_at(of_pair, pair), 1);
  for (uint32_t id = 1; id < code->function_limit; id++)
    if (!bl_weights_are_empty(&graph->of_function[id]))
      g_array_append_vals(graph->functions, &(BlCallFigures){0, id, graph->of_function[id]}, 1);
  g_array_sort_with_data(graph->functions, compare_figures, graph->code);
  g_array_sort_with_data(graph->calls, compare_figures, graph->code);
  return graph;
}

BlCallGraph *bl_call_graph_find(BlReader *reader, const BlProfileQuery *query) {
  g_autoptr(BlStackWeights) weights = bl_stack_weights_new(reader, query);
  return bl_call_graph_new(weights);
}

static void clear_graph(gpointer data) {
  BlCallGraph *graph = data;
  bl_code_unref(graph->code);
  g_array_unref(graph->functions);
  g_array_unref(graph->calls);
  g_free(graph->of_function);
}

void bl_call_graph_unref(BlCallGraph *graph) {
  g_atomic_rc_box_release_full(graph, clear_graph);
}
