/* Gives each seq_trace label of a node, and its calls of et:trace_me, a chart, and writes their arrows. */
#pragma once

#include "core/store/track-writer.h"

typedef struct {
  uint32_t node;
  uint32_t title; /* a text */
} BlChartSource;

typedef struct {
  GArray *charts;    /* BlChartSource, of all nodes; a chart's id is one more than its index */
  GHashTable *known; /* title → id, for this node */
  uint32_t node;
  BlTrackWriter *writer;
} BlChartTracker;

void bl_chart_tracker_track(const BlChartTracker *tracker, const BlEvent *event);
