#include "core/features/code/activations.h"

#include "core/analysis/search.h"
#include "core/features/code/streams.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  const BlCode *code;
  const BlProfileQuery *query;
  const BlActivationVisitor *visitor;
  GArray *open;    /* BlActivation */
  guint announced; /* how many of the open ones overlap the range */
  int64_t latest_ns;
} Replay;

static void tell(const Replay *replay, void (*function)(const BlActivation *, gpointer), guint depth) {
  const BlActivation *activation = &g_array_index(replay->open, BlActivation, depth);
  if (function && !bl_profile_hides(&replay->query->options, &replay->code->functions[activation->function]))
    function(activation, replay->visitor->data);
}

static void close_down_to(Replay *replay, guint depth, int64_t time_ns, bool has_end) {
  for (; replay->announced > depth; replay->announced--) {
    BlActivation *activation = &g_array_index(replay->open, BlActivation, replay->announced - 1);
    activation->span.to_ns = time_ns;
    activation->has_end = has_end;
    tell(replay, replay->visitor->leave, replay->announced - 1);
  }
  replay->open->len = MIN(replay->open->len, depth);
}

static bool take_row(const BlRow *row, gpointer data) {
  Replay *replay = data;
  BlSpan range = replay->query->range;
  const BlCallNode *node = &replay->code->nodes[bl_code_stack(replay->code, row->values[BL_STACKS_STACK])];
  uint64_t flags = row->values[BL_STACKS_FLAGS];
  bool enters = flags & BL_STACKS_ENTRY_MASK && node->depth > 0;
  uint64_t kept = node->depth + (flags >> BL_STACKS_FOLDED_SHIFT) - enters;
  close_down_to(replay, (guint)MIN(kept, replay->open->len), row->span.from_ns, true);
  if (enters) {
    BlActivation activation = {row->track.owner,
                               node->function,
                               replay->open->len,
                               row->span,
                               (flags & BL_STACKS_ENTRY_MASK) == BL_ENTRY_CALL,
                               false};
    g_array_append_val(replay->open, activation);
  }
  replay->latest_ns = row->span.to_ns;
  if (row->span.from_ns >= range.to_ns)
    return replay->announced > 0;
  while ((row->span.to_ns > range.from_ns || row->span.from_ns >= range.from_ns) &&
         replay->announced < replay->open->len)
    tell(replay, replay->visitor->enter, replay->announced++);
  return true;
}

void bl_activations_visit(BlReader *reader, const BlProfileQuery *query, uint32_t process,
                          const BlActivationVisitor *visitor) {
  const BlActor *actor = bl_reader_get_actor(reader, process);
  g_autoptr(BlCode) code = bl_code_get(reader);
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(BlActivation));
  Replay replay = {.code = code, .query = query, .visitor = visitor, .open = open};
  if (actor)
    bl_track_visit(reader, bl_actor_track(actor, &bl_stacks_stream), BL_SPAN_ALL, take_row, &replay);
  close_down_to(&replay, 0, replay.latest_ns, false);
}

void bl_activations_visit_all(BlReader *reader, const BlProfileQuery *query,
                              const BlActivationVisitor *visitor) {
  g_autoptr(GArray) callers = bl_profile_dup_callers(reader, query);
  for (guint i = 0; i < callers->len && bl_reader_is_ok(reader); i++)
    bl_activations_visit(reader, query, g_array_index(callers, uint32_t, i), visitor);
}

typedef struct {
  BlActivities *activities;
  BlSpan range;
  const BlIdSet *matches;
  guint most;
  int64_t shortest_ns; /* that can still be among the longest */
} Contest;

static int64_t length_in(const BlActivation *activation, BlSpan range) {
  return bl_span_length(bl_span_clip(activation->span, range));
}

static int compare_lengths(gconstpointer a, gconstpointer b, gpointer range) {
  return BL_COMPARE(length_in(b, *(BlSpan *)range), length_in(a, *(BlSpan *)range));
}

static void keep_longest(Contest *contest) {
  GArray *longest = contest->activities->longest;
  if (longest->len <= contest->most)
    return;
  g_array_sort_with_data(longest, compare_lengths, &contest->range);
  g_array_set_size(longest, contest->most);
  contest->shortest_ns =
      length_in(&g_array_index(longest, BlActivation, contest->most - 1), contest->range) + 1;
}

static void enter_contest(const BlActivation *activation, gpointer data) {
  Contest *contest = data;
  if (!bl_id_set_has(contest->matches, activation->function))
    return;
  contest->activities->count++;
  if (length_in(activation, contest->range) >= contest->shortest_ns)
    g_array_append_vals(contest->activities->longest, activation, 1);
  if (contest->activities->longest->len >= 2 * contest->most)
    keep_longest(contest);
}

/* With no range, by start alone. */
static int compare_places(gconstpointer first, gconstpointer second, gpointer range) {
  const BlActivation *a = first;
  const BlActivation *b = second;
  int order = BL_COMPARE(a->process, b->process);
  order = order || !range ? order : compare_lengths(a, b, range);
  order = order ? order : BL_COMPARE(a->span.from_ns, b->span.from_ns);
  return order ? order : BL_COMPARE(a->depth, b->depth);
}

BlActivities *bl_activities_find(BlReader *reader, const BlProfileQuery *query, const GRegex *search,
                                 guint most, bool is_by_start) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  g_autoptr(BlIdSet) matches = bl_search_functions(search, code);
  BlActivities *activities = g_atomic_rc_box_new0(BlActivities);
  activities->longest = g_array_new(FALSE, FALSE, sizeof(BlActivation));
  Contest contest = {activities, query->range, matches, most, 0};
  bl_activations_visit_all(reader, query, &(BlActivationVisitor){NULL, enter_contest, &contest});
  keep_longest(&contest);
  g_array_sort_with_data(activities->longest, compare_places, is_by_start ? NULL : &contest.range);
  return activities;
}

static void clear_activities(gpointer activities) {
  g_array_unref(((BlActivities *)activities)->longest);
}

void bl_activities_unref(BlActivities *activities) {
  g_atomic_rc_box_release_full(activities, clear_activities);
}
