/* What tracing one event costs a node. docs/performance.md has the method. */
#pragma once

#include "core/model/recording.h"

enum { BL_NIF_EVENT_NS = 600, BL_BIFS_EVENT_NS = 1400, BL_TRACE_PORT_EVENT_NS = 1500 };

/* Of a process's running time, no more than this is put down to tracing. */
#define BL_LARGEST_TRACER_SHARE 0.9

static inline int64_t bl_event_cost_ns(const BlNode *node) {
  if (!node->facts.recorder)
    return BL_TRACE_PORT_EVENT_NS;
  if (g_str_equal(node->facts.recorder, "bifs"))
    return BL_BIFS_EVENT_NS;
  return g_str_equal(node->facts.recorder, "nif") ? BL_NIF_EVENT_NS : 0;
}
