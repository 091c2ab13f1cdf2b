/* Plays one node's sorted events through the trackers. */
#pragma once

#include "core/ingest/tracker.h"

typedef struct BlNodeTracking BlNodeTracking;

/* `trackers` ends with NULL. It gives the context an identity tracker and a window. */
BlNodeTracking *bl_node_tracking_new(BlTrackerContext context, const BlTracker *const *trackers);
void bl_node_tracking_free(BlNodeTracking *tracking);

/* After the table of actors has been updated. */
void bl_node_tracking_update(BlNodeTracking *tracking);

/* Begins to number the events for `pairs`, which may be NULL, from the next one. */
void bl_node_tracking_set_pairs(BlNodeTracking *tracking, BlRemotePairs *pairs);

/* Takes some of the merge's events, and says how many. 0 is the end. */
bool bl_node_tracking_step(BlNodeTracking *tracking, BlMerge *merge, size_t *count, GError **error);

/* Tracks the events that are still in the window. */
void bl_node_tracking_drain(BlNodeTracking *tracking);

/* The time of the last event that has been tracked. */
int64_t bl_node_tracking_get_time(const BlNodeTracking *tracking);

void bl_node_tracking_write_open(BlNodeTracking *tracking, BlTrackWriter *writer, int64_t now_ns);

/* It frees all but what bl_node_tracking_write_tables() needs. */
void bl_node_tracking_finish(BlNodeTracking *tracking);
void bl_node_tracking_write_tables(BlNodeTracking *tracking, BlDatabase *database);
