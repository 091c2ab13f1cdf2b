/* What a session has worked out or been told about its recording: the findings, the critical path on the
 * timeline, the bookmarks, and another recording to compare with. */
#pragma once

#include "core/store/bookmarks.h"
#include "core/views/view.h"
#include "ui/session/job.h"
#include "ui/session/moment.h"

typedef struct {
  BlSession *session;
  BlAnnotations notes; /* The findings are of the whole recording. */
  BlJob *findings_job;
  BlJob *process_job;    /* that finds a bookmark's */
  uint32_t path_process; /* as in BlPathQuery */
  uint32_t path_call;
  BlWorkspace *other;
} BlStudies;

void bl_studies_start(BlStudies *studies, BlSession *session);
void bl_studies_find(BlStudies *studies, BlRoster *roster);
void bl_studies_advance(BlStudies *studies, const BlMoment *moment);
void bl_studies_clear(BlStudies *studies);

void bl_studies_choose_path(BlStudies *studies, uint32_t process, uint32_t call);

/* NULL takes it off the timeline. */
void bl_studies_mark_path(BlStudies *studies, BlPath *path);

void bl_studies_compare_with(BlStudies *studies, BlWorkspace *other);

/* Takes the bookmark's texts. One with no note is removed. It is saved even if the window closes first. */
void bl_studies_put_bookmark(BlStudies *studies, BlBookmark bookmark);

/* These go to the timeline. */
void bl_studies_show_finding(BlStudies *studies, const BlFinding *finding);
void bl_studies_show_bookmark(BlStudies *studies, guint index);

/* A job that gives BlFindings, and its input. */
gpointer bl_findings_question_new(BlRoster *roster, BlSpan range);
BlJob *bl_findings_job_new(BlSession *session, void (*done)(gpointer owner, gpointer findings),
                           gpointer owner);
