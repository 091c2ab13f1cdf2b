/* What the finder offers for a text. */
#pragma once

#include "ui/session/job.h"
#include "ui/session/session.h"

typedef enum {
  BL_MATCH_PAGE,
  BL_MATCH_ROUTE,
  BL_MATCH_PROCESS,
  BL_MATCH_FUNCTION,
  BL_MATCH_TABLE,
  BL_MATCH_COMMAND,
  BL_N_MATCH_KINDS
} BlMatchKind;

typedef struct {
  BlMatchKind kind;
  char *title;
  char *key;   /* a page's, a route's or a table's name, or a command's detailed action */
  uint32_t id; /* of a process or a function */
  int rank;    /* 0 for the whole name, 1 for its start, and 2 for any other part */
} BlMatch;

GArray *bl_matches_new(void);

/* A job that gives an array of BlMatch, the best first, and its input. `others` are pages and commands. */
BlJob *bl_matches_job_new(BlSession *session, void (*done)(gpointer owner, gpointer matches), gpointer owner);
gpointer bl_matches_question_new(BlSession *session, GArray *others, const char *text);
