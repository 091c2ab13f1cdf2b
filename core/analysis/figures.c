#include "core/analysis/figures.h"

#include "core/store/tracks.h"

static bool is_whole(BlReader *reader, BlSpan range) {
  return range.from_ns <= 0 && range.to_ns > MAX(bl_reader_get_recording(reader)->duration_ns, 0);
}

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
  for (BlStream stream = BL_STREAM_STATES; stream <= BL_STREAM_MESSAGES; stream++) {
    BlTotals totals = bl_track_total(reader, bl_actor_track(actor, stream), range);
    bl_figures_add_totals(&figures, stream, &totals);
  }
  return figures;
}

static void add_part(BlTrack track, const BlTotals *part, gpointer data) {
  BlRangeFigures *figures = data;
  if (track.owner < figures->roster->limit)
    bl_figures_add_totals(&figures->of_actor[track.owner], track.stream, part);
}

static void add_samples(BlTrack track, const BlTotals *part, gpointer data) {
  BlRangeFigures *figures = data;
  if (track.owner < figures->roster->limit)
    figures->samples[track.owner] =
        bl_add_weights(figures->samples[track.owner], (int64_t)MIN(part->of[0], BL_CHUNK_ROWS));
}

BlRangeFigures *bl_range_figures_new(BlReader *reader, BlRoster *roster, BlSpan range) {
  BlRangeFigures *figures = g_atomic_rc_box_new(BlRangeFigures);
  *figures = (BlRangeFigures){bl_roster_ref(roster), range, NULL, NULL};
  if (bl_recording_is_foreign(bl_reader_get_recording(reader))) {
    figures->samples = g_new0(int64_t, roster->limit);
    bl_stream_total_by_owner(reader, BL_STREAM_SAMPLES, range, add_samples, figures);
  }
  if (is_whole(reader, range))
    return figures;
  figures->of_actor = g_new(BlFigures, roster->limit);
  for (uint32_t id = 0; id < roster->limit; id++)
    figures->of_actor[id] = zero_where_recorded(&roster->actors[id]);
  for (BlStream stream = BL_STREAM_STATES; stream <= BL_STREAM_MESSAGES; stream++)
    bl_stream_total_by_owner(reader, stream, range, add_part, figures);
  return figures;
}

BlRangeFigures *bl_range_figures_ref(BlRangeFigures *figures) {
  return g_atomic_rc_box_acquire(figures);
}

static void clear_figures(gpointer data) {
  BlRangeFigures *figures = data;
  bl_roster_unref(figures->roster);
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
