/* All that the inspector shows, gathered on a worker, and its layout. */
#pragma once

#include "core/features/messages/calls.h"
#include "core/features/scheduling/concurrency.h"
#include "ui/session/session.h"

#include <gtk/gtk.h>

typedef struct {
  BlActorList *actor_list;
  const BlActor *actor; /* NULL for the recording as a whole */
  BlSpan range;
  BlConcurrency concurrency;
  char *budget;  /* what the recorder cost, or NULL */
  GArray *stack; /* uint32_t: the functions of its last sample, the innermost first */
  int64_t stack_ns;
  BlFigures figures;
  int64_t lifetime_ns;
  int64_t blocked_ns;
  GArray *children; /* uint32_t: the first few */
  int64_t child_count;
  GArray *waits;      /* BlWait */
  GArray *migrations; /* BlMigration: the first few */
  BlCalls *calls;
  GPtrArray *request_labels; /* one for each of calls->by_label */
  GArray *callees;           /* BlTally */
  GStringChunk *texts;
} BlInspection;

GtkWidget *bl_inspection_lay_out(const BlInspection *inspection, BlSession *session);
