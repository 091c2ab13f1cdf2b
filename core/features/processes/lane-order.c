#include "core/features/processes/lane-order.h"

#include "core/analysis/search.h"
#include "core/features/code/stack-chart.h"

enum { SMALLEST_CROWD = 25, SHOWN_OF_A_CROWD = 3, COLUMNS_PROBED = 2000 };

typedef struct {
  uint32_t first_id;
  GArray *members; /* uint32_t, in order */
  BlFigures sum;
  int64_t samples;
} Crowd;

typedef struct {
  const BlRecording *recording;
  const BlRangeFigures *figures;
  const BlLaneOptions *options;
  GPtrArray *crowds; /* for each node, a table: entry point → Crowd */
  BlLaneOrder *order;
} Builder;

static void free_crowd(gpointer crowd) {
  g_array_unref(((Crowd *)crowd)->members);
  g_free(crowd);
}

static void free_fold(gpointer fold) {
  g_array_unref(((BlLaneFold *)fold)->members);
  g_free(fold);
}

static BlLaneOrder *new_order(void) {
  BlLaneOrder *order = g_atomic_rc_box_new0(BlLaneOrder);
  order->processes.lanes = g_array_new(FALSE, FALSE, sizeof(BlLane));
  order->ports.lanes = g_array_new(FALSE, FALSE, sizeof(BlLane));
  order->listed_processes = bl_id_set_new();
  order->folds = g_ptr_array_new_with_free_func(free_fold);
  return order;
}

static Crowd *crowd_of(Builder *builder, const BlActor *actor) {
  if (!builder->options->folds_crowds || !actor->entry || actor->name || actor->label)
    return NULL;
  Crowd *crowd = g_hash_table_lookup(builder->crowds->pdata[actor->node], actor->entry);
  if (!crowd) {
    crowd = g_new(Crowd, 1);
    *crowd = (Crowd){actor->id, g_array_new(FALSE, FALSE, sizeof(uint32_t)), bl_figures_unknown(), 0};
    g_hash_table_insert(builder->crowds->pdata[actor->node], (gpointer)actor->entry, crowd);
  }
  return crowd;
}

static int64_t samples_of(const Builder *builder, uint32_t id) {
  return builder->figures->samples ? builder->figures->samples[id] : 0;
}

static BlRanked rank(const Builder *builder, const BlActor *actor, const BlFigures *figures,
                     int64_t samples) {
  if (builder->figures->samples && builder->options->sort.key == BL_SORT_BUSY)
    return (BlRanked){.number = samples, .item = actor->id};
  return bl_rank(builder->options->sort.key, builder->figures->actor_list, actor, figures,
                 bl_actor_lifetime_ns(actor, builder->recording, builder->figures->range), actor->id);
}

static size_t rank_actors(Builder *builder, BlRanked *ranked) {
  const BlLaneOptions *options = builder->options;
  const BlActorList *actor_list = builder->figures->actor_list;
  g_autoptr(GRegex) search = bl_search_new(options->search);
  size_t count = 0;
  for (uint32_t id = 1; id < actor_list->limit; id++) {
    const BlActor *actor = &actor_list->actors[id];
    crowd_of(builder, actor); /* Its key is its first member in any range. */
    bool is_wanted =
        options->only ? bl_id_set_has(options->only, id) : bl_actor_lives_in(actor, builder->figures->range);
    if (!is_wanted || !bl_search_matches(search, actor))
      continue;
    bl_id_set_put(builder->order->listed_processes, id, !actor->is_port);
    ranked[count++] =
        rank(builder, actor, bl_range_figures_get(builder->figures, id), samples_of(builder, id));
  }
  bl_ranking_sort(ranked, count, options->sort.is_descending);
  return count;
}

static Crowd *large_crowd_of(Builder *builder, const BlActor *actor) {
  Crowd *crowd = crowd_of(builder, actor);
  return crowd && crowd->members->len >= SMALLEST_CROWD ? crowd : NULL;
}

/* Leaves only the first of each large crowd in the ranking, to stand for all of it. */
static size_t gather_crowds(Builder *builder, BlRanked *ranked, size_t count) {
  const BlActor *actors = builder->figures->actor_list->actors;
  for (size_t i = 0; i < count; i++) {
    Crowd *crowd = crowd_of(builder, &actors[ranked[i].item]);
    if (crowd) {
      g_array_append_val(crowd->members, ranked[i].item);
      crowd->samples = MIN(crowd->samples + samples_of(builder, ranked[i].item), BL_TIME_MAX);
      bl_figures_add(&crowd->sum, bl_range_figures_get(builder->figures, ranked[i].item));
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    const Crowd *crowd = large_crowd_of(builder, &actors[ranked[i].item]);
    if (!crowd)
      ranked[kept++] = ranked[i];
    else if (g_array_index(crowd->members, uint32_t, 0) == ranked[i].item)
      ranked[kept++] = rank(builder, &actors[ranked[i].item], &crowd->sum, crowd->samples);
  }
  bl_ranking_sort(ranked, kept, builder->options->sort.is_descending);
  return kept;
}

static void add_lane(BlLaneList *list, BlLane lane) {
  g_array_append_val(list->lanes, lane);
}

static int compare_ids(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void add_crowd(Builder *builder, BlLaneList *list, const Crowd *crowd, const char *entry) {
  const uint32_t *members = (const uint32_t *)crowd->members->data;
  BlLaneFold *fold = g_new(BlLaneFold, 1);
  *fold = (BlLaneFold){crowd->first_id, entry, bl_id_set_has(builder->options->opened_folds, crowd->first_id),
                       g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  g_ptr_array_add(builder->order->folds, fold);
  g_array_append_vals(fold->members, members + SHOWN_OF_A_CROWD, crowd->members->len - SHOWN_OF_A_CROWD);
  /* Neighbouring ids share packs, so this is the fastest order to read them in. */
  g_array_sort(fold->members, compare_ids);
  for (guint i = 0; i < crowd->members->len; i++) {
    if (i == SHOWN_OF_A_CROWD)
      add_lane(list, (BlLane){.fold = fold});
    if (i < SHOWN_OF_A_CROWD || fold->is_open)
      add_lane(list, (BlLane){.actor = members[i]});
  }
}

static int compare_nodes(gconstpointer a, gconstpointer b, gpointer actor_list) {
  const BlActor *actors = ((const BlActorList *)actor_list)->actors;
  return BL_COMPARE(actors[((const BlRanked *)a)->item].node, actors[((const BlRanked *)b)->item].node);
}

BlLaneOrder *bl_lane_order_new(const BlRecording *recording, const BlRangeFigures *figures,
                               const BlLaneOptions *options) {
  g_autoptr(GPtrArray) crowds = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
  while (crowds->len < recording->nodes->len)
    g_ptr_array_add(crowds, g_hash_table_new_full(NULL, NULL, NULL, free_crowd));
  BlLaneOrder *order = new_order();
  order->actor_list = bl_actor_list_ref(figures->actor_list);
  Builder builder = {recording, figures, options, crowds, order};
  g_autofree BlRanked *ranked = g_new(BlRanked, figures->actor_list->limit);
  size_t count = gather_crowds(&builder, ranked, rank_actors(&builder, ranked));
  bool has_headings = recording->nodes->len > 1;
  uint32_t headed[2] = {0};
  if (has_headings)
    g_qsort_with_data(ranked, (int)count, sizeof *ranked, compare_nodes, figures->actor_list);
  for (size_t i = 0; i < count; i++) {
    const BlActor *actor = &figures->actor_list->actors[ranked[i].item];
    const Crowd *crowd = large_crowd_of(&builder, actor);
    BlLaneList *list = actor->is_port ? &order->ports : &order->processes;
    if (has_headings && headed[actor->is_port] != actor->node + 1)
      add_lane(list, (BlLane){.heads_node = headed[actor->is_port] = actor->node + 1});
    list->actors += crowd ? crowd->members->len : 1;
    if (crowd)
      add_crowd(&builder, list, crowd, actor->entry);
    else
      add_lane(list, (BlLane){.actor = actor->id});
  }
  return order;
}

void bl_lane_order_open_stacks(BlLaneOrder *order, BlReader *reader, const BlProfileQuery *opened) {
  BlSpan range = bl_span_clip(opened->range, bl_recording_axis(bl_reader_get_recording(reader)));
  g_autoptr(GArray) closed = order->processes.lanes;
  order->processes.lanes = g_array_sized_new(FALSE, FALSE, sizeof(BlLane), closed->len);
  for (guint i = 0; i < closed->len; i++) {
    BlLane lane = g_array_index(closed, BlLane, i);
    const BlActor *actor = &order->actor_list->actors[lane.actor];
    lane.is_open = bl_id_set_has(opened->processes, lane.actor) &&
                   bl_stack_chart_exists(reader, actor, &opened->options);
    add_lane(&order->processes, lane);
    g_autoptr(BlStackChart) chart =
        lane.is_open ? bl_stack_chart_new(reader, actor, &opened->options, range, COLUMNS_PROBED) : NULL;
    for (uint32_t level = 0; chart && level < CLAMP(chart->depth, 1, BL_CHART_LEVELS); level++)
      add_lane(&order->processes, (BlLane){.stack_of = lane.actor, .level = level});
  }
}

BlLaneOrder *bl_lane_order_new_first(BlReader *reader) {
  g_autoptr(GArray) busiest = bl_reader_dup_busiest(reader);
  BlLaneOrder *order = new_order();
  order->processes.actors = (uint32_t)bl_reader_get_recording(reader)->processes;
  for (guint i = 0; i < busiest->len; i++)
    add_lane(&order->processes, (BlLane){.actor = g_array_index(busiest, uint32_t, i)});
  return order;
}

uint32_t bl_lane_order_find(const BlLaneOrder *order, uint32_t process) {
  for (guint i = 0; order && process && i < order->processes.lanes->len; i++)
    if (g_array_index(order->processes.lanes, BlLane, i).actor == process)
      return i;
  return BL_NO_POSITION;
}

BlLaneOrder *bl_lane_order_ref(BlLaneOrder *order) {
  return g_atomic_rc_box_acquire(order);
}

static void clear_order(gpointer data) {
  BlLaneOrder *order = data;
  g_clear_pointer(&order->actor_list, bl_actor_list_unref);
  g_array_unref(order->processes.lanes);
  g_array_unref(order->ports.lanes);
  bl_id_set_unref(order->listed_processes);
  g_ptr_array_unref(order->folds);
}

void bl_lane_order_unref(BlLaneOrder *order) {
  g_atomic_rc_box_release_full(order, clear_order);
}
