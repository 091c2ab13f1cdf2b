#include "core/features/processes/outline.h"

#include "core/analysis/search.h"

/* A row that is still to be placed. */
typedef struct {
  BlOutlineRow row;
  bool is_shown;
} Pending;

typedef struct {
  const BlRecording *recording;
  const BlOutlineOptions *options;
  const BlActorList *actor_list;
  BlOutline *outline;
  bool is_tree;
  uint32_t *first_child; /* by parent id, into outline->children; the roots are the children of 0 */
  const BlIdSet *hidden; /* the VM's own, or NULL */
  GArray *stack;         /* Pending. A chain of spawns can be far deeper than the C stack. */
} Builder;

static uint32_t parent_of(const Builder *builder, uint32_t id) {
  uint32_t parent = builder->is_tree ? builder->actor_list->actors[id].parent : 0;
  return builder->actor_list->actors[parent].is_port || bl_id_set_has(builder->hidden, parent) ? 0 : parent;
}

/* Those that are listed, and in a tree their ancestors too. */
static BlIdSet *choose_actors(const Builder *builder, const GRegex *search) {
  BlIdSet *chosen = bl_id_set_new();
  for (uint32_t id = 1; id < builder->actor_list->limit; id++) {
    const BlActor *actor = &builder->actor_list->actors[id];
    if (actor->is_port != builder->options->lists_ports ||
        !bl_actor_lives_in(actor, builder->outline->figures->range) || !bl_search_matches(search, actor))
      continue;
    bl_id_set_put(builder->outline->listed_set, id, true);
    if (bl_id_set_has(builder->hidden, id)) {
      g_array_append_val(builder->outline->of_the_vm, id);
      continue;
    }
    for (uint32_t kin = id; kin && !bl_id_set_has(chosen, kin); kin = parent_of(builder, kin))
      bl_id_set_put(chosen, kin, true);
  }
  return chosen;
}

static void group_by_parent(Builder *builder, const BlIdSet *chosen) {
  uint32_t *first = builder->first_child;
  for (uint32_t id = 0; (id = bl_id_set_next(chosen, id));)
    first[parent_of(builder, id) + 2]++;
  for (uint32_t parent = 2; parent < builder->actor_list->limit + 2; parent++)
    first[parent] += first[parent - 1];
  for (uint32_t id = 0; (id = bl_id_set_next(chosen, id));)
    builder->outline->children[first[parent_of(builder, id) + 1]++] = id;
}

static const char *fold_key(const BlActorList *actor_list, uint32_t id) {
  const BlActor *actor = &actor_list->actors[id];
  return actor->name || actor->label ? NULL : actor->entry;
}

static int compare_fold_keys(gconstpointer a, gconstpointer b, gpointer actor_list) {
  const BlActor *actors = ((const BlActorList *)actor_list)->actors;
  int order = BL_COMPARE(actors[*(const uint32_t *)a].node, actors[*(const uint32_t *)b].node);
  return order ? order
               : g_strcmp0(fold_key(actor_list, *(const uint32_t *)a),
                           fold_key(actor_list, *(const uint32_t *)b));
}

static int compare_nodes(gconstpointer a, gconstpointer b, gpointer nodes) {
  return BL_COMPARE(((uint32_t *)nodes)[((const BlRanked *)a)->item],
                    ((uint32_t *)nodes)[((const BlRanked *)b)->item]);
}

static BlOutlineFold *new_fold(Builder *builder, const uint32_t *members, uint32_t count) {
  BlOutlineFold *fold = g_new(BlOutlineFold, 1);
  *fold = (BlOutlineFold){builder->actor_list->actors[members[0]], bl_figures_unknown(), 0, members,
                          .count = count};
  BlActor *all = &fold->actor;
  double lifetimes_ns = 0;
  for (uint32_t i = 0; i < count; i++) {
    const BlActor *member = &builder->actor_list->actors[members[i]];
    bl_figures_add(&fold->figures, bl_range_figures_get(builder->outline->figures, member->id));
    lifetimes_ns +=
        (double)bl_actor_lifetime_ns(member, builder->recording, builder->outline->figures->range);
    all->is_runnable_inferred |= member->is_runnable_inferred;
    all->start_ns = MIN(all->start_ns, member->start_ns);
    all->end_ns = all->end_ns < 0 || member->end_ns < 0 ? BL_UNKNOWN : MAX(all->end_ns, member->end_ns);
    if (member->exit_reason != all->exit_reason)
      all->exit_reason = NULL;
    if (g_strcmp0(member->parent_pid, all->parent_pid) != 0) {
      all->parent = 0;
      all->parent_pid = NULL;
    }
  }
  fold->lifetime_ns = lifetimes_ns < 0 ? BL_UNKNOWN : (int64_t)(lifetimes_ns / count);
  g_ptr_array_add(builder->outline->folds, fold);
  return fold;
}

BlRanked bl_outline_rank_row(const BlOutline *outline, const BlRecording *recording, const BlOutlineRow *row,
                             BlSortKey key, uint32_t item) {
  const BlRangeFigures *figures = outline->figures;
  if (row->fold)
    return bl_rank(key, figures->actor_list, &row->fold->actor, &row->fold->figures, row->fold->lifetime_ns,
                   item);
  const BlActor *actor = &figures->actor_list->actors[row->actor];
  return bl_rank(key, figures->actor_list, actor, bl_range_figures_get(figures, row->actor),
                 bl_actor_lifetime_ns(actor, recording, figures->range), item);
}

static void push_siblings(Builder *builder, const uint32_t *ids, uint32_t count, bool may_fold,
                          uint32_t depth, bool is_shown) {
  g_autofree BlOutlineRow *rows = g_new(BlOutlineRow, count);
  g_autofree BlRanked *ranked = g_new(BlRanked, count);
  g_autofree uint32_t *nodes = g_new(uint32_t, count);
  uint32_t n_rows = 0;
  for (uint32_t first = 0, end = 0; first < count; first = end, n_rows++) {
    const char *key = may_fold ? fold_key(builder->actor_list, ids[first]) : NULL;
    nodes[n_rows] = builder->actor_list->actors[ids[first]].node;
    for (end = first + 1; key && end < count && fold_key(builder->actor_list, ids[end]) == key &&
                          builder->actor_list->actors[ids[end]].node == nodes[n_rows];)
      end++;
    rows[n_rows] = (BlOutlineRow){.actor = ids[first], .depth = depth};
    if (end - first > 1)
      rows[n_rows].fold = new_fold(builder, ids + first, end - first);
    ranked[n_rows] = bl_outline_rank_row(builder->outline, builder->recording, &rows[n_rows],
                                         builder->options->sort.key, n_rows);
  }
  bl_ranking_sort(ranked, n_rows, builder->options->sort.is_descending);
  if (builder->options->groups_by_node)
    g_qsort_with_data(ranked, (int)n_rows, sizeof *ranked, compare_nodes, nodes);
  while (n_rows-- > 0) {
    Pending pending = {rows[ranked[n_rows].item], is_shown};
    g_array_append_val(builder->stack, pending);
  }
}

static void push_children(Builder *builder, uint32_t parent, uint32_t depth, bool is_shown) {
  uint32_t *children = builder->outline->children + builder->first_child[parent];
  uint32_t count = builder->first_child[parent + 1] - builder->first_child[parent];
  if (builder->is_tree)
    g_qsort_with_data(children, (int)count, sizeof *children, compare_fold_keys,
                      (gpointer)builder->actor_list);
  push_siblings(builder, children, count, builder->is_tree, depth, is_shown);
}

static void place(Builder *builder, BlOutlineRow row, bool is_shown) {
  BlOutline *outline = builder->outline;
  row.can_open = row.fold || builder->first_child[row.actor + 1] > builder->first_child[row.actor];
  row.is_open = row.fold ? bl_id_set_has(builder->options->opened_folds, row.actor)
                         : !bl_id_set_has(builder->options->closed_branches, row.actor);
  if (is_shown)
    g_array_append_val(outline->rows, row);
  if (!row.fold && bl_id_set_has(outline->listed_set, row.actor))
    g_array_append_val(outline->listed, row.actor);
  if (row.fold)
    push_siblings(builder, row.fold->members, row.fold->count, false, row.depth + 1, is_shown && row.is_open);
  else if (row.can_open)
    push_children(builder, row.actor, row.depth + 1, is_shown && row.is_open);
}

static void push_vm(Builder *builder, bool is_all) {
  const GArray *members = builder->outline->of_the_vm;
  const uint32_t *ids = (const uint32_t *)members->data;
  if (is_all) {
    push_siblings(builder, ids, members->len, false, 0, true);
    return;
  }
  BlOutlineFold *fold = new_fold(builder, ids, members->len);
  fold->actor.name = BL_VM_FOLD_TITLE;
  fold->actor.entry = fold->actor.readable_entry = fold->actor.behaviour = NULL;
  g_array_append_vals(builder->stack, &(Pending){{.actor = ids[0], .fold = fold}, true}, 1);
}

BlOutline *bl_outline_new(const BlRecording *recording, BlRangeFigures *figures,
                          const BlOutlineOptions *options) {
  uint32_t limit = figures->actor_list->limit;
  BlOutline *outline = g_atomic_rc_box_new(BlOutline);
  *outline = (BlOutline){.figures = bl_range_figures_ref(figures),
                         .rows = g_array_new(FALSE, FALSE, sizeof(BlOutlineRow)),
                         .listed = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                         .listed_set = bl_id_set_new(),
                         .folds = g_ptr_array_new_with_free_func(g_free),
                         .children = g_new(uint32_t, limit),
                         .of_the_vm = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  g_autoptr(GRegex) search = bl_search_new(options->search);
  g_autofree uint32_t *first_child = g_new0(uint32_t, limit + 2);
  g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Pending));
  Builder builder = {recording,
                     options,
                     figures->actor_list,
                     outline,
                     options->is_tree && !search,
                     first_child,
                     search ? NULL : figures->actor_list->of_the_vm,
                     stack};
  g_autoptr(BlIdSet) chosen = choose_actors(&builder, search);
  group_by_parent(&builder, chosen);
  if (outline->of_the_vm->len > 0)
    push_vm(&builder, bl_id_set_count(chosen) == 0);
  push_children(&builder, 0, 0, true);
  while (stack->len > 0) {
    Pending next = g_array_index(stack, Pending, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    place(&builder, next.row, next.is_shown);
  }
  return outline;
}

static void clear_outline(gpointer data) {
  BlOutline *outline = data;
  bl_range_figures_unref(outline->figures);
  g_array_unref(outline->rows);
  g_array_unref(outline->listed);
  bl_id_set_unref(outline->listed_set);
  g_ptr_array_unref(outline->folds);
  g_free(outline->children);
  g_array_unref(outline->of_the_vm);
}

void bl_outline_unref(BlOutline *outline) {
  g_atomic_rc_box_release_full(outline, clear_outline);
}
