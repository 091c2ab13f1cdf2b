#include "core/features/code/pruning.h"

enum { MOST_NEIGHBOURS = 12, MOST_CALLS = 100, SLIGHTEST_PART = 50, CALLERS_REACHED = 12 };

/* Of a function's claim to a box, its heaviest caller has this much. */
#define CALLERS_SHARE 0.6

static int64_t total_of(const BlCallFigures *figures) {
  return figures->weights.of[BL_MEASURE_TOTAL];
}

static int compare_totals(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(total_of(b), total_of(a));
}

static int compare_claims(gconstpointer a, gconstpointer b, gpointer data) {
  const double *claims = data;
  return BL_COMPARE(claims[((const BlCallFigures *)b)->function],
                    claims[((const BlCallFigures *)a)->function]);
}

/* By their totals, the first few would be those that every stack begins with. */
static guint choose_heaviest(const BlCallGraph *graph, const GArray *by_total, double least, guint most,
                             BlIdSet *chosen) {
  g_autoptr(GArray) heavy = g_array_new(FALSE, FALSE, sizeof(BlCallFigures));
  g_autofree double *claims = g_new0(double, graph->code->function_limit);
  while (heavy->len < by_total->len && (double)total_of(bl_call_figures_at(by_total, heavy->len)) >= least) {
    const BlCallFigures *function = bl_call_figures_at(by_total, heavy->len);
    claims[function->function] = (double)MAX(function->weights.of[BL_MEASURE_OWN], 0);
    g_array_append_vals(heavy, function, 1);
  }
  for (int step = 0; heavy->len > most && step < CALLERS_REACHED; step++) {
    for (guint i = 0; i < graph->calls->len; i++) {
      const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
      claims[call->caller] =
          MAX(claims[call->caller], CALLERS_SHARE * MIN(claims[call->function], (double)total_of(call)));
    }
  }
  g_array_sort_with_data(heavy, compare_claims, claims);
  for (guint i = 0; i < MIN(heavy->len, most); i++)
    bl_id_set_put(chosen, bl_call_figures_at(heavy, i)->function, true);
  return heavy->len;
}

/* Returns how many more there are. */
static guint choose_neighbours(const BlCallGraph *graph, uint32_t focus, bool are_callers, double least,
                               guint most, BlIdSet *chosen) {
  guint count = 0;
  for (guint i = 0; i < graph->calls->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    uint32_t other = are_callers ? call->caller : call->function;
    /* A recursive call has no total of its own, and is not small for that. */
    bool is_small = total_of(call) > 0 && (double)total_of(call) < least;
    if ((are_callers ? call->function : call->caller) == focus && other != focus && !is_small &&
        count++ < most)
      bl_id_set_put(chosen, other, true);
  }
  return count - MIN(count, most);
}

static void choose_path(const BlCallGraph *graph, uint32_t focus, guint most, BlIdSet *chosen) {
  g_autoptr(BlIdSet) path = bl_id_set_new();
  for (uint32_t function = focus; function && bl_id_set_count(path) < most;) {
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
                         guint most, GArray *calls) {
  g_autoptr(BlIdSet) reached = bl_id_set_new();
  guint spare = most * MOST_CALLS / BL_MOST_PRUNED - MIN(bl_id_set_count(chosen), most);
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

BlPrunedGraph bl_call_graph_prune(const BlCallGraph *graph, double threshold, uint32_t focus, guint most) {
  BlPrunedGraph pruned = {g_array_new(FALSE, FALSE, sizeof(BlCallFigures)),
                          g_array_new(FALSE, FALSE, sizeof(BlCallFigures)), 0};
  g_autoptr(BlIdSet) chosen = bl_id_set_new();
  g_autoptr(GArray) by_total = g_array_copy(graph->functions);
  g_array_sort(by_total, compare_totals);
  double least = threshold * (double)(focus ? graph->of_function[focus].of[BL_MEASURE_TOTAL] : graph->total);
  if (focus) {
    guint neighbours = CLAMP(most / 3, 1, MOST_NEIGHBOURS);
    pruned.candidates = choose_neighbours(graph, focus, true, least, neighbours, chosen) +
                        choose_neighbours(graph, focus, false, least, neighbours, chosen);
    choose_path(graph, focus, most - 2 * neighbours + 1, chosen);
    pruned.candidates += bl_id_set_count(chosen);
  } else {
    pruned.candidates = choose_heaviest(graph, by_total, least, most, chosen);
  }
  g_autoptr(BlIdSet) listed = bl_id_set_new();
  for (guint i = 0; i < by_total->len; i++) {
    const BlCallFigures *function = bl_call_figures_at(by_total, i);
    bl_id_set_put(listed, function->function, bl_id_set_has(chosen, function->function));
    g_array_append_vals(pruned.functions, function, bl_id_set_has(chosen, function->function));
  }
  choose_calls(graph, listed, focus, least / 2, most, pruned.calls);
  return pruned;
}

void bl_pruned_graph_clear(BlPrunedGraph *pruned) {
  g_array_unref(pruned->functions);
  g_array_unref(pruned->calls);
}
