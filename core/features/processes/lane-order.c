#include "core/features/processes/lane-order.h"

#include "core/analysis/search.h"
#include "core/features/code/stack-chart.h"

enum { SMALLEST_CROWD = 25, SHOWN_OF_A_CROWD = 3, COLUMNS_PROBED = 2000 };

typedef struct {
  const char *entry;
  uint32_t node;
  uint32_t head;
  uint32_t first_id;
  GArray *members; /* uint32_t, in order */
  BlFigures sum;
  int64_t samples;
} Crowd;

typedef struct {
  const BlRecording *recording;
  const BlRangeFigures *figures;
  const BlLaneOptions *options;
  GHashTable *crowds; /* Crowd, as its own key */
  BlLaneOrder *order;
  uint32_t *heads;   /* of each actor's group; may be NULL */
  GArray *of_the_vm; /* uint32_t, in order */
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
  order->texts = g_string_chunk_new(256);
  order->folds = g_ptr_array_new_with_free_func(free_fold);
  return order;
}

static guint hash_crowd(gconstpointer key) {
  const Crowd *crowd = key;
  return g_direct_hash(crowd->entry) + 31 * crowd->node + 961 * crowd->head;
}

static gboolean equal_crowds(gconstpointer first, gconstpointer second) {
  const Crowd *a = first;
  const Crowd *b = second;
  return a->entry == b->entry && a->node == b->node && a->head == b->head;
}

static uint32_t head_of(const Builder *builder, uint32_t id) {
  return builder->heads ? builder->heads[id] : 0;
}

static Crowd *crowd_of(Builder *builder, const BlActor *actor) {
  if (!builder->options->folds_crowds || !actor->entry || actor->name || actor->label)
    return NULL;
  Crowd key = {actor->entry, actor->node, head_of(builder, actor->id), .first_id = actor->id};
  Crowd *crowd = g_hash_table_lookup(builder->crowds, &key);
  if (!crowd) {
    key.members = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    key.sum = bl_figures_unknown();
    g_hash_table_add(builder->crowds, crowd = g_memdup2(&key, sizeof key));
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

/* They stay if they are all that there is, or have been searched for. */
static size_t take_out_vm(Builder *builder, BlRanked *ranked, size_t count) {
  const BlLaneOptions *options = builder->options;
  const BlActorList *actor_list = builder->figures->actor_list;
  bool has_others = false;
  for (size_t i = 0; i < count; i++)
    has_others |=
        !bl_id_set_has(actor_list->of_the_vm, ranked[i].item) && !actor_list->actors[ranked[i].item].is_port;
  if (!has_others || !options->folds_crowds || (options->search && *options->search))
    return count;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (bl_id_set_has(actor_list->of_the_vm, ranked[i].item) && ranked[i].item != options->unfolded)
      g_array_append_val(builder->of_the_vm, ranked[i].item);
    else
      ranked[kept++] = ranked[i];
  }
  return kept;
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

/* The first `shown` members stand above the fold. */
static void add_folded(Builder *builder, BlLaneList *list, const GArray *all, guint shown, BlLaneFold about) {
  const uint32_t *members = (const uint32_t *)all->data;
  BlLaneFold *fold = g_memdup2(&about, sizeof about);
  fold->is_open = bl_id_set_has(builder->options->opened_folds, fold->key);
  fold->members =
      g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(uint32_t)), members + shown, all->len - shown);
  g_ptr_array_add(builder->order->folds, fold);
  /* Neighbouring ids share packs, so this is the fastest order to read them in. */
  g_array_sort(fold->members, compare_ids);
  list->actors += all->len;
  for (guint i = 0; i < all->len; i++) {
    if (i == shown)
      add_lane(list, (BlLane){.fold = fold});
    if (i < shown || fold->is_open)
      add_lane(list, (BlLane){.actor = members[i]});
  }
}

static int compare_places(gconstpointer first, gconstpointer second, gpointer unused) {
  const BlRanked *a = first;
  const BlRanked *b = second;
  return a->number != b->number ? BL_COMPARE(a->number, b->number) : BL_COMPARE(a->tie_break, b->tie_break);
}

/* By node, and within that each group stands where its first member did. */
static void bring_groups_together(const Builder *builder, BlRanked *ranked, size_t count) {
  const BlActorList *actor_list = builder->figures->actor_list;
  g_autofree uint32_t *places = builder->heads ? g_new0(uint32_t, actor_list->limit) : NULL;
  for (size_t i = 0; i < count; i++) {
    uint32_t head = head_of(builder, ranked[i].item);
    if (places && !places[head])
      places[head] = (uint32_t)i + 1;
    ranked[i].number = actor_list->actors[ranked[i].item].node;
    ranked[i].tie_break = places ? places[head] : 0;
  }
  if (places || builder->recording->nodes->len > 1)
    g_qsort_with_data(ranked, (int)count, sizeof *ranked, compare_places, NULL);
}

/* `before` is the list's last actor, or NULL. */
static void add_heading(Builder *builder, BlLaneList *list, const BlActor *actor, const BlActor *before) {
  uint32_t head = head_of(builder, actor->id);
  if (before && before->node == actor->node && head_of(builder, before->id) == head)
    return;
  g_autofree char *group = builder->heads ? bl_supervision_dup_heading(builder->figures->actor_list,
                                                                       builder->options->grouping, head)
                                          : g_strdup("");
  const char *node =
      builder->recording->nodes->len > 1 ? bl_recording_node(builder->recording, actor->node)->name : "";
  g_autofree char *heading = g_strconcat(group, *group && *node ? " · " : "", node, NULL);
  if (*heading)
    add_lane(list, (BlLane){.heading = g_string_chunk_insert(builder->order->texts, heading)});
}

BlLaneOrder *bl_lane_order_new(const BlRecording *recording, const BlRangeFigures *figures,
                               const BlLaneOptions *options) {
  g_autoptr(GHashTable) crowds = g_hash_table_new_full(hash_crowd, equal_crowds, free_crowd, NULL);
  g_autofree uint32_t *heads = bl_supervision_dup_heads(figures->actor_list, options->grouping);
  g_autoptr(GArray) of_the_vm = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  BlLaneOrder *order = new_order();
  order->actor_list = bl_actor_list_ref(figures->actor_list);
  Builder builder = {recording, figures, options, crowds, order, heads, of_the_vm};
  g_autofree BlRanked *ranked = g_new(BlRanked, figures->actor_list->limit);
  size_t count =
      gather_crowds(&builder, ranked, take_out_vm(&builder, ranked, rank_actors(&builder, ranked)));
  bring_groups_together(&builder, ranked, count);
  const BlActor *last[2] = {0};
  for (size_t i = 0; i < count; i++) {
    const BlActor *actor = &figures->actor_list->actors[ranked[i].item];
    const Crowd *crowd = large_crowd_of(&builder, actor);
    BlLaneList *list = actor->is_port ? &order->ports : &order->processes;
    add_heading(&builder, list, actor, last[actor->is_port]);
    last[actor->is_port] = actor;
    list->actors += !crowd;
    if (crowd)
      add_folded(&builder, list, crowd->members, SHOWN_OF_A_CROWD,
                 (BlLaneFold){crowd->first_id, .entry = actor->readable_entry});
    else
      add_lane(list, (BlLane){.actor = actor->id});
  }
  if (of_the_vm->len > 0)
    add_folded(&builder, &order->processes, of_the_vm, 0,
               (BlLaneFold){.key = bl_id_set_next(figures->actor_list->of_the_vm, 0)});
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
  g_string_chunk_free(order->texts);
}

void bl_lane_order_unref(BlLaneOrder *order) {
  g_atomic_rc_box_release_full(order, clear_order);
}
