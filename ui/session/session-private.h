#pragma once

#include "ui/session/job.h"
#include "ui/session/session.h"

typedef struct {
  BlSpan range;
  const char *page;
} BlPlace;

struct _BlSession {
  GObject parent;
  BlWorkspace *workspace;
  GArray *history; /* BlPlace */
  guint place;
  int64_t last_gesture_us;
  BlRangeFigures *figures;
  BlJob *figures_job;
  BlIdSet *selection;
  uint32_t focus;
  uint32_t function;
  BlCode *code;
  BlJob *code_job;
  BlProfileOptions profile;
  char *source_folder;
  char *search;
  BlPlayer player;
  BlStudies studies;
  const char *topology; /* interned */
  uint32_t pair[2];
  uint32_t pinned;
  BlIdSet *ticked;
  GArray *series; /* of a watch's moment, or NULL */
  bool is_live;
  int64_t newest_ns;
  int64_t prose_due_us;
  int jobs;
};

static inline BlPlace *here(BlSession *session) {
  return &g_array_index(session->history, BlPlace, session->place);
}

/* Has the figures worked out for the range. */
void bl_session_follow_range(BlSession *session);

/* The nearest range that can be shown. */
BlSpan bl_session_fit_range(BlSession *session, BlSpan range);
