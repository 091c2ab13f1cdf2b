/* A tracker turns one node's events, in time order, into the rows of its feature's streams.
 *
 * Each event passes every tracker twice. It is *seen early* as it comes out of the sorter, and *tracked* many
 * events later. In between it lies in a window, where a tracker can still mend it: a send to an alias, for
 * one, learns its receiver only when its receive has been seen.
 *
 * Times are from the node's origin, and subjects and peers are actors. Events that are not timed come first,
 * at time 0. All the calls for one workspace come from one thread. */
#pragma once

#include "core/ingest/clocks/remote-pairs.h"
#include "core/ingest/identity/identity-tracker.h"
#include "core/ingest/ingest.h"
#include "core/store/tracks/track-writer.h"

/* Event number n of a node lies at events[n % size], until `consumed` passes n. */
typedef struct {
  BlEvent *events;
  size_t size;
  uint64_t consumed;
} BlEventWindow;

/* It lasts as long as the tracker. */
typedef struct {
  const BlIngest *ingest;
  BlRecording *recording;
  BlActorTable *actor_table;
  BlTrackWriter *writer;
  uint32_t node_id;
  BlNode *node;
  BlIdentityTracker *identities;
  BlEventWindow *window;
  bool is_whole;         /* The input counts have every event. Otherwise more are coming, as in a watch. */
  bool is_traced_to_end; /* so a run that has no `out` lasted until then */
} BlTrackerContext;

typedef struct {
  BlEvent *event;
  uint64_t sequence;
  uint32_t peer_address;     /* as the event had it; a name or an alias is no actor */
  const BlRemoteEnd *remote; /* NULL unless it is a message that was paired across nodes */
} BlEarlyEvent;

/* Any but the first two may be NULL. */
typedef struct BlTracker {
  /* Gives its state, or NULL if the node has nothing for it. */
  gpointer (*begin)(const BlTrackerContext *context);
  GDestroyNotify free;
  /* The node may have more actors. It is also called before the first event. */
  void (*update)(gpointer state);
  BlEventKinds early_kinds;
  void (*see_early)(gpointer state, const BlEarlyEvent *early);
  void (*track)(gpointer state, const BlEvent *events, size_t count);
  /* For a snapshot: writes what it holds back, as if the node ended now, and stays as it is. */
  void (*write_open)(gpointer state, BlTrackWriter *writer, int64_t now_ns);
  void (*finish)(gpointer state);
  /* For tables of its own, in a snapshot or after `finish`. */
  void (*write_tables)(gpointer state, BlDatabase *database);
} BlTracker;

/* For a tracker's array of what it keeps for each actor: the number of the node's actors, and the place of
 * one. */
static inline guint bl_tracker_count_actors(const BlTrackerContext *context) {
  return bl_actor_table_get_ids(context->actor_table, context->node_id)->len;
}

static inline uint32_t bl_tracker_index_of(const BlTrackerContext *context, uint32_t actor) {
  return context->actor_table->places[actor].index;
}
