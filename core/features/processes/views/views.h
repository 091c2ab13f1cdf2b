/* The views of processes, and their options. */
#pragma once

#include "core/views/view.h"

extern const BlView bl_timeline_view, bl_compare_view, bl_tree_view, bl_range_bar_view;

typedef struct {
  BlIdSet *closed_branches;
  BlIdSet *opened_folds;
  bool shows_links;
  BlIdSet *widened_branches; /* which show all their children, whether or not those fit */
  bool shows_all_roots;
} BlTreeOptions;

/* It copies the sets, which may be NULL. */
GBytes *bl_tree_options_pack(BlTreeOptions options);

typedef struct {
  bool shows_blocked;
} BlTimelineOptions;
