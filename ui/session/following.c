/* Carries a session from one moment of a watch to the next. */
#include "ui/session/session-private.h"

#include "ui/session/discard.h"

enum { READING_TIME_US = G_USEC_PER_SEC };

static uint32_t carry_series(BlSession *session, const BlMoment *moment, uint32_t id) {
  if (!session->series)
    return id;
  return id - 1 < session->series->len
             ? bl_moment_find_series(moment, bl_session_get_recording(session),
                                     &g_array_index(session->series, BlSeries, id - 1))
             : 0;
}

static void carry_choices(BlSession *session, const BlMoment *moment) {
  g_autoptr(BlIdSet) ticked = session->ticked;
  session->ticked = bl_id_set_new();
  for (uint32_t id = 0; (id = bl_id_set_next(ticked, id));) {
    uint32_t carried = carry_series(session, moment, id);
    bl_id_set_put(session->ticked, carried, carried != 0);
  }
  session->pinned = carry_series(session, moment, session->pinned);
  const BlRecording *recording = bl_workspace_get_recording(moment->workspace);
  for (int i = 0; i < 2; i++)
    if (session->pair[i])
      session->pair[i] =
          bl_recording_find_site(
              recording, bl_recording_site_name(bl_session_get_recording(session), session->pair[i] - 1)) +
          1;
  bl_id_set_unref(session->selection);
  session->selection = bl_id_set_ref(moment->selection);
  session->focus = moment->focus;
  session->function = session->profile.index = 0;
}

void bl_session_advance(BlSession *session, const BlMoment *moment) {
  int64_t shift_ns = bl_moment_measure_shift(bl_session_get_recording(session),
                                             bl_workspace_get_recording(moment->workspace));
  BlPlace place = {moment->is_live ? moment->range : bl_span_shift(here(session)->range, shift_ns),
                   here(session)->page};
  carry_choices(session, moment);
  g_autoptr(BlWorkspace) before = session->workspace;
  session->workspace = bl_workspace_ref(moment->workspace);
  bool keeps_prose = session->is_live && moment->is_live && g_get_monotonic_time() < session->prose_due_us;
  if (!keeps_prose)
    session->prose_due_us = g_get_monotonic_time() + READING_TIME_US;
  session->is_live = moment->is_live;
  session->newest_ns = moment->newest_ns;
  g_clear_pointer(&session->series, g_array_unref);
  session->series = g_array_ref(moment->series);
  BL_DISCARD(&session->figures, bl_range_figures_unref);
  session->figures = bl_range_figures_ref(moment->figures);
  BL_DISCARD(&session->code, bl_code_unref);
  session->code = bl_code_ref(moment->code);
  bl_job_cancel(session->code_job);
  place.range = bl_session_fit_range(session, place.range);
  g_array_set_size(session->history, 1);
  session->place = 0;
  *here(session) = place;
  bl_session_follow_range(session);
  bl_player_carry(&session->player, moment->is_live ? BL_UNKNOWN : shift_ns);
  bl_studies_advance(&session->studies, moment);
  bl_session_announce(session, BL_CHANGE_WORKSPACE | BL_CHANGE_RANGE | BL_CHANGE_FIGURES |
                                   BL_CHANGE_SELECTION | BL_CHANGE_FOCUS | BL_CHANGE_NOTES |
                                   BL_CHANGE_PINNED | BL_CHANGE_PLAYHEAD |
                                   (keeps_prose ? BL_CHANGE_ONLY_PICTURES : 0));
}

bool bl_session_is_live(BlSession *session) {
  return session->is_live;
}

int64_t bl_session_get_playhead(BlSession *session) {
  if (session->player.shown == 0)
    return BL_UNKNOWN;
  return session->is_live && session->player.playhead_ns == BL_UNKNOWN ? session->newest_ns
                                                                       : session->player.playhead_ns;
}
