#include "ui/session/player.h"

#include "ui/session/session.h"

enum { TICK_MS = 16, LONGEST_TICK_US = 250 * 1000, RANGE_US = 20 * G_USEC_PER_SEC, STEPS_IN_RANGE = 100 };

void bl_player_clear(BlPlayer *player) {
  g_clear_handle_id(&player->timer, g_source_remove);
}

static gboolean tick(gpointer data) {
  BlPlayer *player = data;
  BlSpan range = bl_session_get_range(player->session);
  int64_t now_us = g_get_monotonic_time();
  double passed_us = (double)MIN(now_us - player->ticked_us, LONGEST_TICK_US);
  player->ticked_us = now_us;
  player->fraction_ns +=
      passed_us * (player->speed > 0 ? player->speed * (double)bl_span_length(range) / RANGE_US : 1000);
  player->playhead_ns += (int64_t)player->fraction_ns;
  player->fraction_ns -= (double)(int64_t)player->fraction_ns;
  if (player->playhead_ns >= range.to_ns && player->loops) {
    player->playhead_ns = range.from_ns + (player->playhead_ns - range.from_ns) % bl_span_length(range);
  } else if (player->playhead_ns >= range.to_ns) {
    player->playhead_ns = range.to_ns;
    bl_player_clear(player);
  }
  bl_session_announce(player->session, BL_CHANGE_PLAYHEAD);
  return G_SOURCE_CONTINUE;
}

void bl_player_play(BlPlayer *player, bool plays) {
  BlSpan range = bl_session_get_range(player->session);
  bl_player_clear(player);
  if (plays && player->shown > 0) {
    player->playhead_ns = bl_span_contains(range, player->playhead_ns) ? player->playhead_ns : range.from_ns;
    player->ticked_us = g_get_monotonic_time();
    /* Below drawing, so that a slow frame delays the next one and never starves the window. */
    player->timer = g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, TICK_MS, tick, player, NULL);
  }
  bl_session_announce(player->session, BL_CHANGE_PLAYHEAD);
}

void bl_player_seek(BlPlayer *player, int64_t time_ns) {
  BlSpan range = bl_session_get_range(player->session);
  time_ns = CLAMP(time_ns, BL_UNKNOWN, bl_recording_axis(bl_session_get_recording(player->session)).to_ns);
  if (time_ns == BL_UNKNOWN)
    bl_player_clear(player);
  else if (time_ns < range.from_ns || time_ns > range.to_ns)
    bl_session_set_range(player->session,
                         bl_span_shift(range, time_ns - range.from_ns - bl_span_length(range) / 2),
                         BL_MOVE_GESTURE);
  player->playhead_ns = time_ns;
  bl_session_announce(player->session, BL_CHANGE_PLAYHEAD);
}

void bl_player_step(BlPlayer *player, int steps) {
  BlSpan range = bl_session_get_range(player->session);
  int64_t time_ns =
      MAX(player->playhead_ns, range.from_ns) + steps * MAX(bl_span_length(range) / STEPS_IN_RANGE, 1);
  bl_player_clear(player);
  bl_player_seek(player, CLAMP(time_ns, range.from_ns, range.to_ns));
}

void bl_player_set_pace(BlPlayer *player, double speed, bool loops) {
  player->speed = speed;
  player->loops = loops;
  bl_session_announce(player->session, BL_CHANGE_PLAYHEAD);
}

void bl_player_count_shown(BlPlayer *player, int change) {
  player->shown += change;
  bl_player_play(player, bl_player_is_playing(player));
}

void bl_player_carry(BlPlayer *player, int64_t shift_ns) {
  if (shift_ns == BL_UNKNOWN)
    bl_player_clear(player);
  if (player->playhead_ns != BL_UNKNOWN)
    player->playhead_ns = shift_ns == BL_UNKNOWN ? BL_UNKNOWN : MAX(player->playhead_ns + shift_ns, 0);
  bl_player_follow_range(player);
}

void bl_player_follow_range(BlPlayer *player) {
  BlSpan range = bl_session_get_range(player->session);
  if (player->playhead_ns != BL_UNKNOWN)
    player->playhead_ns = CLAMP(player->playhead_ns, range.from_ns, range.to_ns);
}
