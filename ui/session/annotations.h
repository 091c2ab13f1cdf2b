/* What a session marks on its recording: the findings, a critical path, the bookmarks and a pinned series. A
 * change to any of them is announced as BL_CHANGE_NOTES. */
#pragma once

#include "core/store/catalog/bookmarks.h"
#include "core/views/view.h"
#include "ui/session/job.h"

/* The findings are of the whole recording. */
const BlAnnotations *bl_session_get_annotations(BlSession *session);

/* NULL takes it off the timeline. */
void bl_session_mark_path(BlSession *session, BlPath *path);

/* Likewise for 0. */
void bl_session_pin_series(BlSession *session, uint32_t series);

/* Takes the bookmark's texts. One with no note is removed. It is saved even if the window closes first. */
void bl_session_put_bookmark(BlSession *session, BlBookmark bookmark);

/* These go to the timeline. */
void bl_session_show_finding(BlSession *session, const BlFinding *finding);
void bl_session_show_bookmark(BlSession *session, guint index);

/* A job that gives BlFindings, and its input. */
gpointer bl_findings_question_new(BlActorList *actor_list, BlSpan range);
BlJob *bl_findings_job_new(BlSession *session, void (*done)(gpointer owner, gpointer findings),
                           gpointer owner);
