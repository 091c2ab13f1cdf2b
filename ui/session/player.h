/* Moves the session's playhead through its range. Both replays share one. It tells of its own changes through
 * the session, as BL_CHANGE_PLAYHEAD. */
#pragma once

#include "core/base/span.h"

typedef struct _BlSession BlSession;

typedef struct {
  BlSession *session;
  int64_t playhead_ns; /* BL_UNKNOWN until it starts, and after Stop */
  double speed;        /* 1 plays the range in 20 seconds, and 0 in real time */
  bool loops;
  int shown; /* how many replays are on screen */
  guint timer;
  int64_t ticked_us;
  double fraction_ns; /* left over from the last tick */
} BlPlayer;

void bl_player_clear(BlPlayer *player);

static inline bool bl_player_is_playing(const BlPlayer *player) {
  return player->timer != 0;
}

/* From the end of the range, playing starts over. */
void bl_player_play(BlPlayer *player, bool plays);

/* A time outside the range moves the range along. BL_UNKNOWN stops. */
void bl_player_seek(BlPlayer *player, int64_t time_ns);

/* Pauses, and moves by a hundredth of the range for each step. */
void bl_player_step(BlPlayer *player, int steps);

void bl_player_set_pace(BlPlayer *player, double speed, bool loops);

/* It pauses when no replay is left on screen. */
void bl_player_count_shown(BlPlayer *player, int change);

/* For the session: moves the playhead onto another recording's axis. BL_UNKNOWN stops. */
void bl_player_carry(BlPlayer *player, int64_t shift_ns);

/* For the session: keeps the playhead within a new range. */
void bl_player_follow_range(BlPlayer *player);
