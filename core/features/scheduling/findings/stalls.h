/* A long run is either the process's doing, or a time in which the VM had no CPU. This tells which. */
#pragma once

#include "core/findings/range-summary.h"

typedef struct {
  BlIdSet *culprits;     /* processes whose long runs are their own doing */
  BlSlicedSeries own;    /* those runs */
  BlSlicedSeries others; /* every other stall */
  int64_t other_count;
  int64_t other_processes;
  BlStall longest_other;
  BlEpisode starved;
} BlStalls;

BlStalls bl_stalls_judge(const BlRangeSummary *summary, const BlNodeSummary *node);
void bl_stalls_clear(BlStalls *stalls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlStalls, bl_stalls_clear)
