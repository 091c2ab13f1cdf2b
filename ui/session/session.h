/* One open recording, and what the user is looking at in it. Pages observe the session and never each other.
 *
 * Signals: "changed" (BlChange), and "failed" (const char *message) when background work fails. */
#pragma once

#include "core/analysis/figures.h"
#include "core/base/id-set.h"

typedef enum {
  BL_CHANGE_RANGE = 1 << 0,
  BL_CHANGE_FIGURES = 1 << 1, /* They follow the range, a little later. */
  BL_CHANGE_SELECTION = 1 << 2,
  BL_CHANGE_FOCUS = 1 << 3,
  BL_CHANGE_SEARCH = 1 << 4,
  BL_CHANGE_PAGE = 1 << 5,
} BlChange;

#define BL_TYPE_SESSION (bl_session_get_type())
G_DECLARE_FINAL_TYPE(BlSession, bl_session, BL, SESSION, GObject)

BlSession *bl_session_new(BlWorkspace *workspace, const char *page);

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

/* Shows `range` moved along, as a step of a gesture. */
void bl_session_move_range(BlSession *session, BlSpan range, int64_t by_ns);

/* By a share of the range. */
void bl_session_pan(BlSession *session, double share);

/* `page` is interned. */
const char *bl_session_get_page(BlSession *session);
void bl_session_set_page(BlSession *session, const char *page);

/* `direction` is -1 for back and 1 for forward. */
bool bl_session_can_travel(BlSession *session, int direction);
void bl_session_travel(BlSession *session, int direction);

BlIdSet *bl_session_get_selection(BlSession *session);
void bl_session_take_selection(BlSession *session, BlIdSet *selection);

/* The actor in the inspector, or 0. */
uint32_t bl_session_get_focus(BlSession *session);
void bl_session_set_focus(BlSession *session, uint32_t actor);

const char *bl_session_get_search(BlSession *session);
void bl_session_set_search(BlSession *session, const char *search);

void bl_session_report_failure(BlSession *session, const char *message);
