/* Carries a session from one snapshot to the next. */
#include "ui/session/session-private.h"

#include "ui/session/discard.h"

enum { READING_TIME_US = G_USEC_PER_SEC };

uint32_t bl_session_carry_series(BlSession *session, const BlSnapshot *snapshot, uint32_t id) {
  if (!session->series)
    return id;
  return id - 1 < session->series->len
             ? bl_snapshot_find_series(snapshot, bl_session_get_recording(session),
                                       &g_array_index(session->series, BlSeries, id - 1))
             : 0;
}

BlChoice bl_session_dup_choice(BlSession *session) {
  if (!session->figures)
    return (BlChoice){0};
  return (BlChoice){bl_workspace_ref(session->workspace), bl_actor_list_ref(session->figures->actor_list),
                    bl_id_set_ref(session->selection), session->focus};
}

/* Someone who looks at all that has been imported goes on seeing all of it. */
static BlSpan carry_range(BlSession *session, const BlSnapshot *snapshot, int64_t shift_ns) {
  bool shows_all = bl_span_equal(here(session)->range, bl_recording_axis(bl_session_get_recording(session)));
  return snapshot->state == BL_WORKSPACE_LIVE || (session->state == BL_WORKSPACE_IMPORTING && shows_all)
             ? snapshot->range
             : bl_span_shift(here(session)->range, shift_ns);
}

static void take_contents(BlSession *session, const BlSnapshot *snapshot) {
  BL_DISCARD(&session->workspace, bl_workspace_unref);
  session->workspace = bl_workspace_ref(snapshot->workspace);
  session->state = snapshot->state;
  session->newest_ns = snapshot->newest_ns;
  bl_id_set_unref(session->selection);
  session->selection = bl_id_set_ref(snapshot->selection);
  session->focus = snapshot->focus;
  session->function = session->profile.index = 0;
  g_clear_pointer(&session->series, g_array_unref);
  session->series = g_array_ref(snapshot->series);
  BL_DISCARD(&session->figures, bl_range_figures_unref);
  session->figures = bl_range_figures_ref(snapshot->figures);
  BL_DISCARD(&session->code, bl_code_unref);
  session->code = bl_code_ref(snapshot->code);
  bl_job_cancel(session->code_job);
}

void bl_session_advance(BlSession *session, const BlSnapshot *snapshot) {
  bool is_live = snapshot->state == BL_WORKSPACE_LIVE;
  int64_t shift_ns = bl_snapshot_measure_shift(bl_session_get_recording(session),
                                               bl_workspace_get_recording(snapshot->workspace));
  BlPlace place = {carry_range(session, snapshot, shift_ns), here(session)->page};
  uint32_t pinned = bl_session_carry_series(session, snapshot, session->annotations.pinned);
  bool keeps_prose = bl_session_is_live(session) && is_live && g_get_monotonic_time() < session->prose_due_us;
  if (!keeps_prose)
    session->prose_due_us = g_get_monotonic_time() + READING_TIME_US;
  g_signal_emit_by_name(session, "advancing", snapshot);
  take_contents(session, snapshot);
  place.range = bl_session_fit_range(session, place.range);
  g_array_set_size(session->history, 1);
  session->place = 0;
  *here(session) = place;
  bl_session_follow_range(session);
  bl_player_carry(&session->player, is_live ? BL_UNKNOWN : shift_ns);
  bl_session_renew_annotations(session, snapshot, pinned);
  bl_session_announce(session, BL_CHANGE_WORKSPACE | BL_CHANGE_RANGE | BL_CHANGE_FIGURES |
                                   BL_CHANGE_SELECTION | BL_CHANGE_FOCUS | BL_CHANGE_NOTES |
                                   BL_CHANGE_PLAYHEAD | (keeps_prose ? BL_CHANGE_ONLY_PICTURES : 0));
}

BlWorkspaceState bl_session_get_state(BlSession *session) {
  return session->state;
}

bool bl_session_is_live(BlSession *session) {
  return session->state == BL_WORKSPACE_LIVE;
}

int64_t bl_session_get_playhead(BlSession *session) {
  if (session->player.shown == 0)
    return BL_UNKNOWN;
  return bl_session_is_live(session) && session->player.playhead_ns == BL_UNKNOWN
             ? session->newest_ns
             : session->player.playhead_ns;
}
