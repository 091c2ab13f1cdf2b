#include "core/features/processes/figures.h"

#include "core/features/code/streams.h"
#include "core/features/messages/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

static bool is_whole(BlReader *reader, BlSpan range) {
  return range.from_ns <= 0 && range.to_ns > MAX(bl_reader_get_recording(reader)->duration_ns, 0);
}

/* Those that add up to figures. */
static const BlStream *const streams[] = {&bl_states_stream, &bl_messages_stream};

static BlFigures zero_where_recorded(const BlActor *actor) {
  BlFigures figures;
  for (int i = 0; i < BL_N_FIGURES; i++)
    figures.of[i] = MIN(actor->figures.of[i], 0);
  return figures;
}

BlFigures bl_actor_figures(BlReader *reader, const BlActor *actor, BlSpan range) {
  if (is_whole(reader, range))
    return actor->figures;
  BlFigures figures = zero_where_recorded(actor);
  for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
    BlTotals totals = bl_track_total(reader, bl_actor_track(actor, streams[i]), range);
    bl_figures_add_totals(&figures, streams[i], &totals);
  }
  return figures;
}

static void add_part(BlTrack track, const BlTotals *part, gpointer data) {
  BlRangeFigures *figures = data;
  if (track.owner < figures->actor_list->limit)
    bl_figures_add_totals(&figures->of_actor[track.owner], track.stream, part);
}

static void add_samples(BlTrack track, const BlTotals *part, gpointer data) {
  BlRangeFigures *figures = data;
  if (track.owner < figures->actor_list->limit)
    figures->samples[track.owner] =
        bl_add_weights(figures->samples[track.owner], (int64_t)MIN(part->of[0], BL_CHUNK_ROWS));
}

BlRangeFigures *bl_range_figures_new(BlReader *reader, BlActorList *actor_list, BlSpan range) {
  BlRangeFigures *figures = g_atomic_rc_box_new(BlRangeFigures);
  *figures = (BlRangeFigures){bl_actor_list_ref(actor_list), range, NULL, NULL};
  if (bl_recording_is_foreign(bl_reader_get_recording(reader))) {
    figures->samples = g_new0(int64_t, actor_list->limit);
    bl_stream_total_by_owner(reader, &bl_samples_stream, range, add_samples, figures);
  }
  if (is_whole(reader, range))
    return figures;
  figures->of_actor = g_new(BlFigures, actor_list->limit);
  for (uint32_t id = 0; id < actor_list->limit; id++)
    figures->of_actor[id] = zero_where_recorded(&actor_list->actors[id]);
  for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
    bl_stream_total_by_owner(reader, streams[i], range, add_part, figures);
  return figures;
}

BlRangeFigures *bl_range_figures_ref(BlRangeFigures *figures) {
  return g_atomic_rc_box_acquire(figures);
}

static void clear_figures(gpointer data) {
  BlRangeFigures *figures = data;
  bl_actor_list_unref(figures->actor_list);
  g_free(figures->of_actor);
  g_free(figures->samples);
}

void bl_range_figures_unref(BlRangeFigures *figures) {
  g_atomic_rc_box_release_full(figures, clear_figures);
}

int64_t bl_actor_lifetime_ns(const BlActor *actor, const BlRecording *recording, BlSpan range) {
  const BlNode *node = bl_recording_node(recording, actor->node);
  if (node->duration_ns == BL_UNKNOWN)
    return BL_UNKNOWN;
  BlSpan life = {MAX(actor->start_ns, node->shift_ns),
                 actor->end_ns == BL_UNKNOWN ? node->shift_ns + node->duration_ns : actor->end_ns};
  return bl_span_length(bl_span_clip(life, range));
}

int64_t bl_actor_blocked_ns(BlReader *reader, const BlActor *actor, BlSpan range) {
  if (actor->figures.of[BL_FIGURE_WAITING_NS] == BL_UNKNOWN ||
      actor->figures.of[BL_FIGURE_SENT] == BL_UNKNOWN)
    return BL_UNKNOWN;
  BlTotals totals = bl_track_total(reader, bl_actor_track(actor, &bl_states_stream), range);
  return (int64_t)MIN(totals.of[BL_STATES_TOTAL_BLOCKED], (uint64_t)BL_TIME_MAX);
}
