#include "core/features/code/pruning.h"

enum { MOST_FUNCTIONS = 60, MOST_NEIGHBOURS = 12, MOST_CALLS = 100, SLIGHTEST_PART = 50 };

static int64_t total_of(const BlCallFigures *figures) {
  return figures->weights.of[BL_MEASURE_TOTAL];
}

static int compare_totals(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(total_of(b), total_of(a));
}

static guint choose_heaviest(const GArray *by_total, double least, BlIdSet *chosen) {
  guint count = 0;
  for (; count < by_total->len && (double)total_of(bl_call_figures_at(by_total, count)) >= least; count++)
    bl_id_set_put(chosen, bl_call_figures_at(by_total, count)->function, count < MOST_FUNCTIONS);
  return count;
}

/* Returns how many more there are. */
static guint choose_neighbours(const BlCallGraph *graph, uint32_t focus, bool are_callers, double least,
                               BlIdSet *chosen) {
  guint count = 0;
  for (guint i = 0; i < graph->calls->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    uint32_t other = are_callers ? call->caller : call->function;
    /* A recursive call has no total of its own, and is not small for that. */
    bool is_small = total_of(call) > 0 && (double)total_of(call) < least;
    if ((are_callers ? call->function : call->caller) == focus && other != focus && !is_small &&
        count++ < MOST_NEIGHBOURS)
      bl_id_set_put(chosen, other, true);
  }
  return count - MIN(count, MOST_NEIGHBOURS);
}

static void choose_path(const BlCallGraph *graph, uint32_t focus, BlIdSet *chosen) {
  g_autoptr(BlIdSet) path = bl_id_set_new();
  for (uint32_t function = focus; function && bl_id_set_count(path) < MOST_FUNCTIONS;) {
    bl_id_set_put(path, function, true);
    bl_id_set_put(chosen, function, true);
    uint32_t caller = 0;
    for (guint i = 0; !caller && i < graph->calls->len; i++) {
      const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
      caller = call->function == function && !bl_id_set_has(path, call->caller) ? call->caller : 0;
    }
    function = caller;
  }
}

/* Each function keeps its heaviest caller, unless that stands for too little of it to mean anything. The
 * other calls follow by weight. */
static void choose_calls(const BlCallGraph *graph, const BlIdSet *chosen, uint32_t focus, double least,
                         GArray *calls) {
  g_autoptr(BlIdSet) reached = bl_id_set_new();
  guint spare = MOST_CALLS - MIN(bl_id_set_count(chosen), MOST_CALLS);
  for (guint i = 0; i < graph->calls->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    if (!bl_id_set_has(chosen, call->caller) || !bl_id_set_has(chosen, call->function))
      continue;
    bool is_first =
        call->caller != call->function && !bl_id_set_has(reached, call->function) &&
        total_of(call) >= graph->of_function[call->function].of[BL_MEASURE_TOTAL] / SLIGHTEST_PART;
    bool is_needed = is_first || call->caller == focus || call->function == focus;
    bool is_wanted = !focus && spare > 0 && (total_of(call) == 0 || (double)total_of(call) >= least);
    if (is_first)
      bl_id_set_put(reached, call->function, true);
    spare -= is_wanted && !is_needed;
    if (is_needed || is_wanted)
      g_array_append_vals(calls, call, 1);
  }
}

BlPrunedGraph bl_call_graph_prune(const BlCallGraph *graph, double threshold, uint32_t focus) {
  BlPrunedGraph pruned = {g_array_new(FALSE, FALSE, sizeof(BlCallFigures)),
                          g_array_new(FALSE, FALSE, sizeof(BlCallFigures)), 0};
  g_autoptr(BlIdSet) chosen = bl_id_set_new();
  g_autoptr(GArray) by_total = g_array_copy(graph->functions);
  g_array_sort(by_total, compare_totals);
  double least = threshold * (double)(focus ? graph->of_function[focus].of[BL_MEASURE_TOTAL] : graph->total);
  if (focus) {
    pruned.candidates = choose_neighbours(graph, focus, true, least, chosen) +
                        choose_neighbours(graph, focus, false, least, chosen);
    choose_path(graph, focus, chosen);
    pruned.candidates += bl_id_set_count(chosen);
  } else {
    pruned.candidates = choose_heaviest(by_total, least, chosen);
  }
  g_autoptr(BlIdSet) listed = bl_id_set_new();
  for (guint i = 0; i < by_total->len; i++) {
    const BlCallFigures *function = bl_call_figures_at(by_total, i);
    bl_id_set_put(listed, function->function, bl_id_set_has(chosen, function->function));
    g_array_append_vals(pruned.functions, function, bl_id_set_has(chosen, function->function));
  }
  choose_calls(graph, listed, focus, least / 2, pruned.calls);
  return pruned;
}

void bl_pruned_graph_clear(BlPrunedGraph *pruned) {
  g_array_unref(pruned->functions);
  g_array_unref(pruned->calls);
}
