/* Where the session is, by range and page, and the way back. */
#include "ui/session/session-private.h"

#include "core/views/view.h"

enum { NARROWEST_RANGE_NS = 20, GESTURE_PAUSE_US = 600 * 1000, PLACES_KEPT = 200 };

BlSpan bl_session_get_range(BlSession *session) {
  return here(session)->range;
}

const char *bl_session_get_page(BlSession *session) {
  return here(session)->page;
}

static void arrive_from(BlSession *session, BlPlace before) {
  bool has_moved = !bl_span_equal(before.range, here(session)->range);
  if (has_moved)
    bl_session_follow_range(session);
  bl_player_follow_range(&session->player);
  bl_session_announce(session, (has_moved ? BL_CHANGE_RANGE : 0) |
                                   (before.page != here(session)->page ? BL_CHANGE_PAGE : 0));
}

static void go_to(BlSession *session, BlPlace place, BlMove move) {
  BlPlace before = *here(session);
  if (bl_span_equal(place.range, before.range) && place.page == before.page)
    return;
  int64_t now_us = g_get_monotonic_time();
  bool continues = move == BL_MOVE_GESTURE && now_us - session->last_gesture_us < GESTURE_PAUSE_US;
  session->last_gesture_us = move == BL_MOVE_GESTURE ? now_us : 0;
  g_array_set_size(session->history, session->place + (continues ? 0 : 1));
  g_array_append_val(session->history, place);
  if (session->history->len > PLACES_KEPT)
    g_array_remove_index(session->history, 0);
  session->place = session->history->len - 1;
  arrive_from(session, before);
}

BlSpan bl_session_fit_range(BlSession *session, BlSpan range) {
  int64_t whole_ns = bl_recording_axis(bl_session_get_recording(session)).to_ns;
  int64_t length_ns = MIN(MAX(bl_span_length(range), NARROWEST_RANGE_NS), whole_ns);
  int64_t from_ns = CLAMP(range.from_ns, 0, whole_ns - length_ns);
  return (BlSpan){from_ns, from_ns + length_ns};
}

void bl_session_set_range(BlSession *session, BlSpan range, BlMove move) {
  go_to(session, (BlPlace){bl_session_fit_range(session, range), here(session)->page}, move);
}

void bl_session_reveal(BlSession *session, BlSpan range, uint32_t process) {
  bl_session_set_focus(session, process);
  go_to(session, (BlPlace){bl_session_fit_range(session, range), g_intern_string("timeline")}, BL_MOVE_JUMP);
  bl_session_announce(session, BL_CHANGE_REVEAL);
}

void bl_session_zoom(BlSession *session, double factor, double anchor) {
  BlSpan range = here(session)->range;
  double whole_ns = (double)bl_recording_axis(bl_session_get_recording(session)).to_ns;
  double old_ns = (double)bl_span_length(range);
  double new_ns = MIN(MAX(old_ns / factor + (factor < 1 ? 1 : 0), NARROWEST_RANGE_NS), whole_ns);
  int64_t from_ns = range.from_ns + (int64_t)((old_ns - new_ns) * anchor);
  bl_session_set_range(
      session, new_ns < whole_ns ? bl_span_tidy((BlSpan){from_ns, from_ns + (int64_t)new_ns}) : BL_SPAN_ALL,
      BL_MOVE_GESTURE);
}

double bl_session_get_anchor(BlSession *session) {
  BlSpan range = here(session)->range;
  bool has_playhead = session->player.shown > 0 && session->player.playhead_ns != BL_UNKNOWN;
  return has_playhead ? (double)(session->player.playhead_ns - range.from_ns) / (double)bl_span_length(range)
                      : 0.5;
}

void bl_session_move_range(BlSession *session, BlSpan range, int64_t by_ns) {
  int64_t from_ns = bl_span_tidy(bl_span_shift(range, by_ns)).from_ns;
  bl_session_set_range(session, (BlSpan){from_ns, from_ns + bl_span_length(range)}, BL_MOVE_GESTURE);
}

void bl_session_pan(BlSession *session, double share) {
  BlSpan range = here(session)->range;
  int64_t by_ns = (int64_t)((double)bl_span_length(range) * CLAMP(share, -1, 1));
  bl_session_move_range(session, range, by_ns);
}

void bl_session_set_page(BlSession *session, const char *page) {
  go_to(session, (BlPlace){here(session)->range, g_intern_string(page)}, BL_MOVE_JUMP);
}

bool bl_session_can_travel(BlSession *session, int direction) {
  return direction < 0 ? session->place > 0 : session->place + 1 < session->history->len;
}

void bl_session_travel(BlSession *session, int direction) {
  if (!bl_session_can_travel(session, direction))
    return;
  BlPlace before = *here(session);
  session->place = direction < 0 ? session->place - 1 : session->place + 1;
  session->last_gesture_us = 0;
  arrive_from(session, before);
}
