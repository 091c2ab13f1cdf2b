/* Plays one node's sorted events through the trackers. */
#pragma once

#include "core/ingest/cluster-tracker.h"
#include "core/ingest/known-names.h"
#include "core/ingest/sorter.h"
#include "core/store/track-writer.h"

typedef struct {
  BlRecording *recording;
  const BlCensus *census;
  BlDefinitions *definitions;
  const BlKnownNames *names;
  BlCast *cast;
  BlSorter *sorter;
  BlTrackWriter *writer;
  BlClusterTracker *cluster;
  size_t lookahead_events; /* pairing runs at least this far ahead */
  size_t segment_moves;
  BlProgress *progress;
  GCancellable *cancellable;
} BlReplay;

bool bl_replay_node(const BlReplay *replay, uint32_t node_id, GError **error);
