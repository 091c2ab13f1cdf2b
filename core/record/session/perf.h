/* Linux perf on a command, in place of an agent. The command is held until perf has attached, and perf ends
 * when its input does: so it can be stopped apart from the command, and never outlives Beamline. */
#pragma once

#include "core/load/load.h"
#include "core/record/options/plan.h"
#include "core/record/session/spool.h"

typedef struct BlPerf BlPerf;

/* `spools` must outlive it. */
BlPerf *bl_perf_start(const BlRecordPlan *plan, BlSpoolNames *spools, GPid *command, GError **error);
void bl_perf_free(BlPerf *perf);

typedef struct {
  bool is_attached;
  bool is_over;
  int64_t bytes;
} BlPerfStatus;

/* It does not wait. */
BlPerfStatus bl_perf_tend(BlPerf *perf, bool should_stop);

/* For the workspace to say why it ends early: by its size, or else by its duration. */
void bl_perf_note_limit(BlPerf *perf, const BlRecordPlan *plan, bool is_by_size);

/* Once it is over. */
BlWorkspace *bl_perf_save(BlPerf *perf, const char *target, BlProgress *progress, GCancellable *cancellable,
                          GError **error);
