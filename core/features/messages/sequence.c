#include "core/features/messages/sequence.h"

#include "core/features/messages/streams.h"
#include "core/features/messages/traffic.h"
#include "core/store/tracks/tracks.h"

enum { MOST_CHOSEN_FIRST = 16 };

typedef struct {
  GArray *steps;
  const BlIdSet *chosen;
  uint32_t limit;
} Search;

static bool add_message(const BlRow *row, gpointer data) {
  const Search *search = data;
  uint32_t peer = row->values[BL_MESSAGES_PEER] < search->limit ? (uint32_t)row->values[BL_MESSAGES_PEER] : 0;
  uint64_t delay = row->values[BL_MESSAGES_DELAY];
  BlStep step = {row->span.to_ns,
                 row->track.owner,
                 peer,
                 (uint32_t)row->values[BL_MESSAGES_LABEL],
                 (uint32_t)row->values[BL_MESSAGES_SIZE],
                 bl_message_role(row->values[BL_MESSAGES_ROLE]) == BL_ROLE_REPLY ? BL_STEP_REPLY
                                                                                 : BL_STEP_MESSAGE,
                 row->values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_CUT};
  if (row->values[BL_MESSAGES_IS_RECEIVE]) {
    if (delay > 0 && bl_id_set_has(search->chosen, peer))
      return true; /* Its send is the step. */
    step.time_ns -= delay > 0 ? (int64_t)MIN(delay - 1, (uint64_t)step.time_ns) : 0;
    step.from = peer;
    step.to = row->track.owner;
  }
  g_array_append_val(search->steps, step);
  return true;
}

static int compare_steps(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlStep *)a)->time_ns, ((const BlStep *)b)->time_ns);
}

static BlSequence *finish(GArray *steps, const BlIdSet *first) {
  BlSequence *sequence = g_atomic_rc_box_new(BlSequence);
  g_array_sort(steps, compare_steps);
  *sequence = (BlSequence){steps, bl_id_set_dup_array(first)};
  g_autoptr(GHashTable) tallies = bl_tallies_new();
  for (guint i = 0; i < steps->len; i++) {
    bl_tallies_add(tallies, g_array_index(steps, BlStep, i).from, 0);
    bl_tallies_add(tallies, g_array_index(steps, BlStep, i).to, 0);
  }
  g_autoptr(GArray) sorted = bl_tallies_dup_sorted(tallies);
  for (guint i = 0; i < sorted->len; i++) {
    uint32_t end = g_array_index(sorted, BlTally, i).peer;
    if (end && !bl_id_set_has(first, end))
      g_array_append_val(sequence->ends, end);
  }
  return sequence;
}

BlSequence *bl_sequence_of_processes(BlReader *reader, const BlActorList *actor_list, const BlIdSet *chosen,
                                     BlSpan range) {
  Search search = {g_array_new(FALSE, FALSE, sizeof(BlStep)), chosen, actor_list->limit};
  for (uint32_t id = 1; id < actor_list->limit && bl_reader_is_ok(reader); id++) {
    const BlActor *actor = &actor_list->actors[id];
    bool is_chosen = bl_id_set_has(chosen, id);
    if ((is_chosen || bl_id_set_has(chosen, actor->parent)) && bl_span_contains(range, actor->start_ns))
      g_array_append_vals(search.steps, &(BlStep){actor->start_ns, actor->parent, id, .kind = BL_STEP_SPAWN},
                          1);
    if (is_chosen && bl_actor_lives_in(actor, range))
      bl_track_visit(reader, bl_actor_track(actor, &bl_messages_stream), range, add_message, &search);
    if (is_chosen && bl_span_contains(range, actor->end_ns))
      g_array_append_vals(search.steps, &(BlStep){actor->end_ns, id, id, .kind = BL_STEP_EXIT}, 1);
  }
  return finish(search.steps, bl_id_set_count(chosen) <= MOST_CHOSEN_FIRST ? chosen : NULL);
}

static bool add_arrow(const BlRow *row, gpointer steps) {
  BlStep step = {row->span.to_ns,
                 (uint32_t)row->values[BL_ARROWS_FROM],
                 (uint32_t)row->values[BL_ARROWS_TO],
                 (uint32_t)row->values[BL_ARROWS_LABEL],
                 0,
                 BL_STEP_MESSAGE,
                 false};
  g_array_append_val((GArray *)steps, step);
  return true;
}

BlSequence *bl_sequence_of_chart(BlReader *reader, BlChart chart, BlSpan range) {
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(BlStep));
  bl_track_visit(reader, (BlTrack){&bl_arrows_stream, chart.id, chart.node}, range, add_arrow, steps);
  return finish(steps, NULL);
}

BlSequence *bl_sequence_ref(BlSequence *sequence) {
  return g_atomic_rc_box_acquire(sequence);
}

static void clear_sequence(gpointer sequence) {
  g_array_unref(((BlSequence *)sequence)->steps);
  g_array_unref(((BlSequence *)sequence)->ends);
}

void bl_sequence_unref(BlSequence *sequence) {
  g_atomic_rc_box_release_full(sequence, clear_sequence);
}
