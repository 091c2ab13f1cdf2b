/* The view that a recording opens on. */
#pragma once

#include "core/views/view.h"

extern const BlView bl_overview_view;

typedef struct {
  bool is_importing; /* so there are no findings to wait for */
  bool is_live;      /* so the request's findings stand for any range */
} BlOverviewOptions;

/* NULL until they are known. Its hits are of these: a finding's id is its place in their list, and the
 * position of a function or a process is its BlTopKind. */
BlFindings *bl_overview_scene_get_findings(const BlScene *scene);

/* Of its graph of latencies; may be NULL. */
const BlRoute *bl_overview_scene_get_route(const BlScene *scene);
