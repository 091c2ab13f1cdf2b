/* Follows the call stack of each process of one node, and stores every change. */
#pragma once

#include "core/ingest/cast.h"
#include "core/store/track-writer.h"

typedef struct BlStackTracker BlStackTracker;

typedef struct {
  const BlCast *cast;
  const BlCensus *census;
  BlDefinitions *definitions;
  uint32_t node_id;
  BlNode *node;
  BlTrackWriter *writer;
  size_t segment_moves;
} BlStackContext;

/* The node has calls. */
BlStackTracker *bl_stack_tracker_new(BlStackContext context);
void bl_stack_tracker_free(BlStackTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStackTracker, bl_stack_tracker_free)

/* Takes every trace record, in order. */
void bl_stack_tracker_track(BlStackTracker *tracker, const BlEvent *event);

/* At a gap: its calls end unseen. */
void bl_stack_tracker_pause(BlStackTracker *tracker, uint32_t id, int64_t time_ns);
void bl_stack_tracker_finish(BlStackTracker *tracker);
