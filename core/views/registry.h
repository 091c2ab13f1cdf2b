#pragma once

#include "core/features/registry.h"
#include "core/views/view.h"

extern const BlView bl_timeline_view;
extern const BlView bl_compare_view;
extern const BlView bl_tree_view;
extern const BlView bl_messages_view;
extern const BlView bl_sequence_view;
extern const BlView bl_callgraph_view;
extern const BlView bl_flame_view;
extern const BlView bl_activities_view;
extern const BlView bl_histogram_view;
extern const BlView bl_nodes_view;
extern const BlView bl_traffic_view;
extern const BlView bl_schedulers_view;
extern const BlView bl_counters_view;
extern const BlView bl_overview_view;

/* It draws its request's comparison, which has flame trees. */
extern const BlView bl_flame_changes_view;
#define BL_NO_FLAME_CHANGES                                                                                  \
  "A differential flame graph needs whole stacks in both recordings, in one unit. Record both with "         \
  "--calls, or with --mode sample."
