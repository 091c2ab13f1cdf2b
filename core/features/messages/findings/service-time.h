/* What one process did while others waited for it. */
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

/* Adds up the runs of one process. */
typedef struct BlServiceMeter BlServiceMeter;

BlServiceMeter *bl_service_meter_new(void);
void bl_service_meter_free(BlServiceMeter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlServiceMeter, bl_service_meter_free)
void bl_service_meter_see(BlServiceMeter *meter, BlSpan range, const BlProcessRun *process_run);

/* `meter` has seen the process's runs in the range, or is NULL. */
BlServiceTime bl_service_time_measure(const BlRangeSummary *summary, BlProcessRuns *process_runs,
                                      uint32_t process, const BlServiceMeter *meter);
