/* One open recording, and what all pages share of it: the range, the selection and the annotations. A page
 * keeps its own state. Pages observe the session and never each other.
 *
 * Signals: "changed" (BlChange); "advancing" (BlSnapshot *) just before it takes another workspace; "failed"
 * (const char *message) when background work fails; and "busy" (gboolean) when that begins or all of it has
 * ended. */
#pragma once

#include "core/features/code/profile-query.h"
#include "core/features/processes/figures.h"
#include "ui/session/annotations.h"
#include "ui/session/player.h"
#include "ui/session/snapshot.h"

typedef enum {
  BL_CHANGE_RANGE = 1 << 0,
  BL_CHANGE_FIGURES = 1 << 1, /* They follow the range, a little later. */
  BL_CHANGE_SELECTION = 1 << 2,
  BL_CHANGE_FOCUS = 1 << 3, /* the inspected actor or function */
  BL_CHANGE_SEARCH = 1 << 4,
  BL_CHANGE_PAGE = 1 << 5,
  BL_CHANGE_PROFILE = 1 << 6,
  BL_CHANGE_PLAYHEAD = 1 << 7,       /* or anything else of the player */
  BL_CHANGE_NOTES = 1 << 8,          /* the annotations */
  BL_CHANGE_REVEAL = 1 << 9,         /* The inspected process is to be scrolled to. */
  BL_CHANGE_WORKSPACE = 1 << 10,     /* It has advanced: every id and time from before means nothing. */
  BL_CHANGE_ONLY_PICTURES = 1 << 11, /* With that: prose cannot be read so fast, and may stay as it is. */
} BlChange;

#define BL_TYPE_SESSION (bl_session_get_type())
G_DECLARE_FINAL_TYPE(BlSession, bl_session, BL, SESSION, GObject)

BlSession *bl_session_new(BlWorkspace *workspace, BlWorkspaceState state, const char *page);

/* Changes over to the snapshot's workspace. Unless that is live, a range that the user has chosen stays. */
void bl_session_advance(BlSession *session, const BlSnapshot *snapshot);
BlWorkspaceState bl_session_get_state(BlSession *session);
bool bl_session_is_live(BlSession *session);

/* For bl_snapshot_new(). The caller clears it. */
BlChoice bl_session_dup_choice(BlSession *session);

/* While it is advancing: the id that a series will have, or 0. */
uint32_t bl_session_carry_series(BlSession *session, const BlSnapshot *snapshot, uint32_t id);

/* The player's, or the newest instant while a watch is followed; BL_UNKNOWN while no replay is on screen. */
int64_t bl_session_get_playhead(BlSession *session);

/* Adds to the number of jobs that are running, and gives it. */
int bl_session_count_jobs(BlSession *session, int change);

BlWorkspace *bl_session_get_workspace(BlSession *session);
const BlRecording *bl_session_get_recording(BlSession *session);

/* For the latest range that they have been worked out for; NULL at first. */
BlRangeFigures *bl_session_get_figures(BlSession *session);

/* Never empty, and within the recording. */
BlSpan bl_session_get_range(BlSession *session);

/* The steps of one gesture, such as a turning wheel, are one step of the history. */
typedef enum { BL_MOVE_JUMP, BL_MOVE_GESTURE } BlMove;

void bl_session_set_range(BlSession *session, BlSpan range, BlMove move);

/* `factor` above 1 zooms in; `anchor` is the share of the range that stays in place. */
void bl_session_zoom(BlSession *session, double factor, double anchor);

/* Where zooming holds still if no pointer says: at a replay's playhead, or else in the middle. */
double bl_session_get_anchor(BlSession *session);

/* Shows `range` moved along, as a step of a gesture. */
void bl_session_move_range(BlSession *session, BlSpan range, int64_t by_ns);

/* By a share of the range. */
void bl_session_pan(BlSession *session, double share);

/* `page` is interned. */
const char *bl_session_get_page(BlSession *session);
void bl_session_set_page(BlSession *session, const char *page);

/* Shows the range and the process, which may be 0, on the timeline, as one step of the history. */
void bl_session_reveal(BlSession *session, BlSpan range, uint32_t process);

/* `direction` is -1 for back and 1 for forward. */
bool bl_session_can_travel(BlSession *session, int direction);
void bl_session_travel(BlSession *session, int direction);

BlIdSet *bl_session_get_selection(BlSession *session);
void bl_session_take_selection(BlSession *session, BlIdSet *selection);

/* The actor in the inspector, or 0. */
uint32_t bl_session_get_focus(BlSession *session);
void bl_session_set_focus(BlSession *session, uint32_t actor);

/* The function that is in the inspector in place of an actor, or 0. */
uint32_t bl_session_get_function(BlSession *session);
void bl_session_set_function(BlSession *session, uint32_t function);

/* NULL until it has been loaded. */
const BlCode *bl_session_get_code(BlSession *session);

/* The range, the selection and the profile. It borrows the selection. */
BlProfileQuery bl_session_get_query(BlSession *session);
void bl_session_set_profile(BlSession *session, BlProfileOptions options);

const char *bl_session_get_search(BlSession *session);
void bl_session_set_search(BlSession *session, const char *search);

BlPlayer *bl_session_get_player(BlSession *session);

/* For the player. */
void bl_session_announce(BlSession *session, BlChange change);

void bl_session_report_failure(BlSession *session, const char *message);
