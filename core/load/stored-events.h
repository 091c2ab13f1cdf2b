/* Turns an actor's stored states and messages back into the events that the state tracker takes. */
#pragma once

#include "core/ingest/identity/actor-table.h"
#include "core/store/tracks/tracks.h"

/* Gives them in time order, on the node's own axis, and fills in what the input counts would have seen.
 * `take` returns false to stop. */
typedef bool (*BlTakeEvents)(const BlEvent *events, size_t count, gpointer data);
bool bl_stored_events_read(BlReader *reader, const BlActor *actor, BlActorEntry *member, BlTakeEvents take,
                           gpointer data);
