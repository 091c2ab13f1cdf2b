#include "core/features/code/flame-tree.h"

#include <string.h>

enum { FINEST_INVERTED_PART = 50000 };

typedef struct {
  BlCallTree *tree;
  GArray *weights; /* BlWeights, by node */
} Draft;

static Draft new_draft(void) {
  return (Draft){bl_call_tree_new(), g_array_set_size(g_array_new(FALSE, TRUE, sizeof(BlWeights)), 1)};
}

static int64_t *weights_of(const Draft *draft, uint32_t node) {
  if (node >= draft->weights->len)
    g_array_set_size(draft->weights, node + 1);
  return g_array_index(draft->weights, BlWeights, node).of;
}

static void add(const Draft *draft, uint32_t node, BlMeasure measure, int64_t weight) {
  int64_t *sum = &weights_of(draft, node)[measure];
  *sum = bl_add_weights(*sum, weight);
}

static uint32_t place(BlCallTree *tree, uint32_t parent, uint32_t function, bool keeps_recursion) {
  uint32_t node = bl_call_tree_find(tree, parent, function);
  if (!node && !keeps_recursion)
    node = bl_call_nodes_find_function(tree->nodes, parent, function);
  return node ? node : bl_call_tree_child(tree, parent, function);
}

/* By stack: whether it or one below it has anything. Calls too short to measure have no weight. */
static bool *find_used(const BlStackWeights *weights) {
  bool *is_used = g_new0(bool, weights->code->node_limit);
  for (uint32_t id = weights->code->node_limit; id-- > 0;) {
    is_used[id] |= !bl_weights_are_empty(&weights->of_stack[id]);
    is_used[weights->code->nodes[id].parent] |= is_used[id];
  }
  return is_used;
}

/* For each function, the one that stands for it. */
static uint32_t *choose_stand_ins(const BlCode *code, bool merges_namesakes) {
  uint32_t *stand_ins = g_new(uint32_t, code->function_limit);
  g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
  for (uint32_t id = 1; id < code->function_limit; id++) {
    uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, code->functions[id].name));
    stand_ins[id] = first ? first : id;
    if (merges_namesakes && !first)
      g_hash_table_insert(firsts, (gpointer)code->functions[id].name, GUINT_TO_POINTER(id));
  }
  return stand_ins;
}

static Draft fold(const BlStackWeights *weights, BlFlameShape shape) {
  const BlCode *code = weights->code;
  g_autofree uint32_t *stand_ins = choose_stand_ins(code, shape.merges_namesakes);
  Draft draft = new_draft();
  g_autofree uint32_t *placed = g_new0(uint32_t, code->node_limit);
  g_autofree bool *is_used = find_used(weights);
  for (uint32_t id = 0; id < code->node_limit; id++) {
    const BlWeights *own = &weights->of_stack[id];
    if (!is_used[id])
      continue;
    bool is_merged =
        bl_code_function_of(code, id)->kind == BL_FUNCTION_THREAD && !weights->options.shows_threads;
    if (id > 0 && !is_merged)
      placed[id] = place(draft.tree, placed[code->nodes[id].parent], stand_ins[code->nodes[id].function],
                         shape.keeps_recursion);
    add(&draft, placed[id], BL_MEASURE_OWN, own->of[BL_MEASURE_OWN]);
    add(&draft, placed[id], BL_MEASURE_CALLS, own->of[BL_MEASURE_CALLS]);
  }
  for (uint32_t node = draft.tree->limit; node-- > 0;) {
    add(&draft, node, BL_MEASURE_TOTAL, weights_of(&draft, node)[BL_MEASURE_OWN]);
    if (node > 0)
      add(&draft, draft.tree->nodes[node].parent, BL_MEASURE_TOTAL,
          weights_of(&draft, node)[BL_MEASURE_TOTAL]);
  }
  return draft;
}

/* One stack, part of the way from its innermost frame out. */
typedef struct {
  uint32_t from;
  uint32_t to;
  int64_t weight;
} Climb;

static Draft invert(Draft upright) {
  Draft draft = new_draft();
  int64_t all = weights_of(&upright, 0)[BL_MEASURE_TOTAL];
  g_autofree Climb *climbs = g_new(Climb, upright.tree->limit);
  size_t count = 0;
  for (uint32_t node = 1; node < upright.tree->limit; node++)
    if (weights_of(&upright, node)[BL_MEASURE_OWN] > 0)
      climbs[count++] = (Climb){node, 0, weights_of(&upright, node)[BL_MEASURE_OWN]};
  add(&draft, 0, BL_MEASURE_TOTAL, all);
  while (count > 0) {
    for (Climb *climb = climbs; climb < climbs + count; climb++) {
      const BlCallNode *frame = &upright.tree->nodes[climb->from];
      *climb =
          (Climb){frame->parent, bl_call_tree_child(draft.tree, climb->to, frame->function), climb->weight};
      add(&draft, climb->to, BL_MEASURE_TOTAL, climb->weight);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
      if (climbs[i].from && weights_of(&draft, climbs[i].to)[BL_MEASURE_TOTAL] >= all / FINEST_INVERTED_PART)
        climbs[kept++] = climbs[i];
    count = kept;
  }
  bl_call_tree_free(upright.tree);
  g_array_unref(upright.weights);
  return draft;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer flame) {
  return strcmp(bl_flame_function(flame, *(const uint32_t *)a)->name,
                bl_flame_function(flame, *(const uint32_t *)b)->name);
}

static int compare_totals(gconstpointer a, gconstpointer b, gpointer flame) {
  int order =
      BL_COMPARE(bl_flame_total(flame, *(const uint32_t *)b), bl_flame_total(flame, *(const uint32_t *)a));
  return order ? order : compare_names(a, b, flame);
}

static void list_children(BlFlameTree *flame, GCompareDataFunc compare) {
  const BlCallTree *tree = flame->tree;
  uint32_t *first = flame->first_child = g_new0(uint32_t, tree->limit + 2);
  flame->children = g_new(uint32_t, tree->limit);
  for (uint32_t node = 1; node < tree->limit; node++)
    first[tree->nodes[node].parent + 2]++;
  for (uint32_t node = 1; node < tree->limit; node++)
    first[node + 1] += first[node];
  for (uint32_t node = 1; node < tree->limit; node++)
    flame->children[first[tree->nodes[node].parent + 1]++] = node;
  for (uint32_t node = 0; node < tree->limit; node++)
    qsort_r(flame->children + first[node], first[node + 1] - first[node], sizeof(uint32_t), compare, flame);
}

BlFlameTree *bl_flame_tree_new(const BlStackWeights *weights, BlFlameShape shape) {
  Draft draft = fold(weights, shape);
  if (shape.is_inverted)
    draft = invert(draft);
  BlFlameTree *flame = g_atomic_rc_box_new(BlFlameTree);
  *flame = (BlFlameTree){.code = bl_code_ref(weights->code),
                         .tree = draft.tree,
                         .of_node = (BlWeights *)g_array_free(draft.weights, FALSE)};
  list_children(flame, shape.is_inverted ? compare_totals : compare_names);
  return flame;
}

static void clear_flame(gpointer data) {
  BlFlameTree *flame = data;
  bl_code_unref(flame->code);
  bl_call_tree_free(flame->tree);
  g_free(flame->of_node);
  g_free(flame->children);
  g_free(flame->first_child);
}

void bl_flame_tree_unref(BlFlameTree *flame) {
  g_atomic_rc_box_release_full(flame, clear_flame);
}
