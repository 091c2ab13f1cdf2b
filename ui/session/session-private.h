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
  char *search;
  BlPlayer player;
  BlAnnotations annotations;
  BlJob *findings_job;
  BlJob *bookmark_job; /* that finds a bookmark's process */
  GArray *series;      /* of the last snapshot, or NULL */
  BlWorkspaceState state;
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

void bl_session_start_annotations(BlSession *session);
void bl_session_look_for_findings(BlSession *session, BlActorList *actor_list);
void bl_session_renew_annotations(BlSession *session, const BlSnapshot *snapshot, uint32_t pinned);
void bl_session_clear_annotations(BlSession *session);
