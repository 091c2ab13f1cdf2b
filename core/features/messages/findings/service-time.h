/* What one process did while others waited for it. It reads that process's runs again. */
#pragma once

#include "core/findings/range-summary.h"

typedef struct {
  BlSlicedSeries working;  /* running or queued */
  BlSlicedSeries sleeping; /* on a timer, a port or a full buffer */
  BlSlicedSeries blocked;  /* on the answers of others */
  int64_t sleeps;
  int64_t outside_sleeps; /* of those, the ones that no timer ended */
  int64_t blocks;
  uint32_t next; /* on whom it was blocked longest, or 0 */
  BlSlicedSeries on_next;
} BlServiceTime;

BlServiceTime bl_service_time_measure(const BlRangeSummary *summary, BlProcessRuns *process_runs,
                                      uint32_t process);
