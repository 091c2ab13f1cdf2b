/* What is wrong in a range of a recording, the most costly first. Immutable. It reads every state and every
 * message in the range, once. */
#pragma once

#include "core/findings/finding.h"
#include "core/findings/health.h"
#include "core/findings/survey.h"

typedef struct {
  BlActorList *actor_list;
  BlSpan range;    /* within the recording; may be empty */
  GPtrArray *list; /* BlFinding; those above info come first */
  guint serious;   /* how many those are */
  BlHealth health;
  char *verdict;
  BlSurvey survey;
  GPtrArray *remarks; /* With nothing serious: sentences on the survey, and on what was checked. */
  GPtrArray *lacks;   /* sentences on what was not checked, and what to record for it */
} BlFindings;

BlFindings *bl_findings_find(BlReader *reader, BlActorList *actor_list, BlSpan range);
BlFindings *bl_findings_ref(BlFindings *findings);
void bl_findings_unref(BlFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlFindings, bl_findings_unref)

static inline const BlFinding *bl_findings_get(const BlFindings *findings, guint index) {
  return findings->list->pdata[index];
}

/* The first line: the culprit, or how much was checked without finding one. */
static inline const char *bl_findings_verdict(const BlFindings *findings) {
  return findings->verdict;
}

/* "From 120 ms to 1.20 s. It cost about 500 ms, 41% of the range." */
char *bl_findings_dup_extent(const BlFindings *findings, const BlFinding *finding);
