#include "core/features/code/function-use.h"

#include "core/features/code/activations.h"

typedef struct {
  const BlCode *code;
  uint32_t function;
  bool is_graph;
  const bool *holds_it; /* by stack */
  GArray *uses;
} Search;

static void add_use(uint32_t process, uint32_t stack, const BlWeights *weights, gpointer data) {
  const Search *search = data;
  const BlCallNode *node = &search->code->nodes[stack];
  bool is_innermost = node->function == search->function;
  if (!process || !search->holds_it[stack] || (search->is_graph && node->depth > 1))
    return;
  GArray *uses = search->uses;
  if (uses->len == 0 || g_array_index(uses, BlFunctionUse, uses->len - 1).process != process)
    g_array_append_vals(uses, &(BlFunctionUse){.process = process}, 1);
  BlWeights part = is_innermost ? *weights : (BlWeights){0};
  if (!search->is_graph)
    part.of[BL_MEASURE_TOTAL] = weights->of[BL_MEASURE_OWN];
  bl_weights_add(&g_array_index(uses, BlFunctionUse, uses->len - 1).weights, &part);
}

static int compare_uses(gconstpointer first, gconstpointer second) {
  const BlFunctionUse *a = first;
  const BlFunctionUse *b = second;
  return BL_COMPARE(b->weights.of[BL_MEASURE_TOTAL], a->weights.of[BL_MEASURE_TOTAL]);
}

GArray *bl_function_find_uses(BlReader *reader, const BlProfileQuery *query, uint32_t function) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  g_autofree bool *holds_it = g_new0(bool, code->node_limit);
  for (uint32_t id = 1; id < code->node_limit; id++)
    holds_it[id] = code->nodes[id].function == function || holds_it[code->nodes[id].parent];
  const BlProfile *profile = bl_recording_profile(bl_reader_get_recording(reader), query->options.index);
  Search search = {code, function, profile->shape == BL_SHAPE_GRAPH, holds_it,
                   g_array_new(FALSE, FALSE, sizeof(BlFunctionUse))};
  bl_stack_weights_visit(reader, query, add_use, &search);
  g_array_sort(search.uses, compare_uses);
  return search.uses;
}

typedef struct {
  uint32_t function;
  BlSpan range;
  GArray *times;
} Timing;

static void time_call(const BlActivation *activation, gpointer data) {
  const Timing *timing = data;
  int64_t length_ns = bl_span_length(activation->span);
  if (activation->function == timing->function && activation->has_start && activation->has_end &&
      bl_span_contains(timing->range, activation->span.to_ns))
    g_array_append_val(timing->times, length_ns);
}

BlLatency bl_function_find_latency(BlReader *reader, const BlProfileQuery *query, uint32_t function) {
  g_autoptr(GArray) times = bl_times_new();
  Timing timing = {function, query->range, times};
  /* A call that ends at the range's first instant does not overlap the range. */
  BlProfileQuery wider = *query;
  wider.range.from_ns--;
  bl_activations_visit_all(reader, &wider, &(BlActivationVisitor){NULL, time_call, &timing});
  return bl_latency_of(times);
}
