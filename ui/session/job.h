/* A place for background work of which only the latest result matters. One piece runs at a time: starting
 * another cancels it, and a stale result is dropped. So is all that was asked of a workspace that the
 * session has left. */
#pragma once

#include "core/store/workspace.h"

typedef struct {
  /* On a worker. */
  gpointer (*run)(BlReader *reader, gpointer input);
  /* On the UI thread, which takes the result. */
  void (*done)(gpointer owner, gpointer result);
  /* On a worker. */
  GDestroyNotify free_input;
  GDestroyNotify free_result;
} BlJobKind;

typedef struct BlJob BlJob;
typedef struct _BlSession BlSession;

/* A failure is reported to the session, and `done` is not called. */
BlJob *bl_job_new(const BlJobKind *kind, BlSession *session, gpointer owner);

/* After this, `done` is never called. */
void bl_job_free(BlJob *job);

/* Takes the input. */
void bl_job_start(BlJob *job, gpointer input);

/* As bl_job_start(), but lets what is running finish and deliver, so that a stream of quick requests
 * keeps giving results. */
void bl_job_queue(BlJob *job, gpointer input);

void bl_job_cancel(BlJob *job);
bool bl_job_is_busy(const BlJob *job);
