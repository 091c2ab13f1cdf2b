/* The recorder wakes a process when it asks for its stack or its memory. This finds the runs that did nothing
 * else, and takes them out while they are still in the window, so that they do not count as its work. */
#pragma once

#include "core/ingest/message-tracker.h"

typedef struct {
  BlMember *members;
  BlEventWindow *window;
  GHashTable *asked; /* by actor */
} BlOwnWakeUps;

BlOwnWakeUps bl_own_wake_ups_begin(BlMember *members, BlEventWindow *window);
void bl_own_wake_ups_end(BlOwnWakeUps *wake_ups);

/* For every event in turn, once its subject and peer are actors. */
void bl_own_wake_ups_track(BlOwnWakeUps *wake_ups, BlEvent *event, uint64_t sequence);
