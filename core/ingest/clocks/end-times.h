/* What the times of a send and a receive allow, as far as their nodes' clocks and bursts are known. Each is
 * an event with a BlEndPayload, whose subject is an actor. Times that are returned are on the shared axis. */
#pragma once

#include "core/ingest/clocks/burst-starts.h"
#include "core/ingest/identity/actor-table.h"

typedef struct {
  const BlRecording *recording;
  const BlActorTable *actor_table;
  GPtrArray *burst_starts; /* BlBurstStarts, by node */
} BlEndTimes;

static inline const BlNode *bl_end_node(const BlEndTimes *times, const BlEvent *end) {
  return bl_recording_node(times->recording, times->actor_table->places[end->subject].node);
}

long double bl_end_time(const BlEndTimes *times, const BlEvent *end);

long double bl_end_burst_start(const BlEndTimes *times, const BlEvent *end);

bool bl_end_could_cause(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive);

/* Whether the send may be from before the burst that holds the receive. */
bool bl_end_may_have_arrived_unseen(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive);

/* The message can have been under way when that burst began, but not all through a pause. */
bool bl_ends_could_be_a_pair(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive);

/* Of a receive that seems to come before the send. Either the clocks are a little apart, or its own send was
 * not seen and this one belongs to the next receive. On one host it is not the clocks. */
bool bl_end_lacks_its_send(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive,
                           const BlEvent *next);
