/* Follows one node's births, names and exits, and writes them into the actor table. */
#pragma once

#include "core/ingest/identity/actor-table.h"

typedef struct BlIdentityTracker BlIdentityTracker;

BlIdentityTracker *bl_identity_tracker_new(BlActorTable *actor_table, uint32_t node);
void bl_identity_tracker_free(BlIdentityTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlIdentityTracker, bl_identity_tracker_free)

/* Takes the hints that are new. To be called before the first event, and whenever the table has grown. */
void bl_identity_tracker_update(BlIdentityTracker *tracker);

/* These go on between bursts. */
#define BL_UNTRACED_KINDS (BL_KIND(SAMPLE) | BL_KIND(MEMORY) | BL_KIND(TABLE) | BL_SPAN_KINDS)

#define BL_IDENTITY_KINDS                                                                                    \
  (BL_LIFE_KINDS | BL_KIND(LABEL) | BL_MESSAGE_KINDS | BL_KIND(PRESENT) | BL_KIND(PAUSE) | BL_KIND(RESUME) | \
   BL_UNTRACED_KINDS)

/* The event's subject is an actor, and its peer still an address. */
void bl_identity_tracker_track(BlIdentityTracker *tracker, const BlEvent *event);

/* Who holds a registered name now, or 0 if that is not known. */
uint32_t bl_identity_tracker_whereis(BlIdentityTracker *tracker, uint32_t name);

/* A message sent to `name` reached this actor. */
void bl_identity_tracker_learn_name(BlIdentityTracker *tracker, uint32_t actor, uint32_t name);
