/* One recording, from its start to its workspace. A thread of its own keeps the agents' leases and spools
 * what they send. Any thread may ask it to stop, or how it is going. */
#pragma once

#include "core/load/load.h"
#include "core/record/options/plan.h"

typedef struct BlRecorder BlRecorder;

/* Takes the plan. It spools beside `target`, the workspace to be, which a watch does without. */
BlRecorder *bl_recorder_start(BlRecordPlan *plan, const char *target, GError **error);

/* Stops it and waits, if it is not over. A command is left running. */
void bl_recorder_free(BlRecorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRecorder, bl_recorder_free)

/* Safe in a signal handler. */
void bl_recorder_stop(BlRecorder *recorder);

/* Has the agents on its nodes go on with the settings of another plan. It is recording. */
void bl_recorder_switch(BlRecorder *recorder, const BlRecordPlan *plan);

/* 0 for nodes. It is for the caller to reap. */
GPid bl_recorder_get_command(const BlRecorder *recorder);

typedef enum {
  BL_RECORDER_CONNECTING,
  BL_RECORDER_WAITING, /* for the delay */
  BL_RECORDER_RECORDING,
  BL_RECORDER_STOPPING,
  BL_RECORDER_OVER,
} BlRecorderPhase;

typedef struct {
  BlRecorderPhase phase;
  int64_t elapsed_ns;
  int64_t duration_ns; /* at most */
  int64_t bytes;
  int64_t events;
  int64_t events_a_second;
} BlRecorderStatus;

BlRecorderStatus bl_recorder_get_status(BlRecorder *recorder);

/* "Recording · 4.2 s · 18 MB · 903,000 events · 215,000 a second" */
char *bl_recorder_status_describe(const BlRecorderStatus *status);

/* Why a recording of one node is over. `has_given_up` tells that the node is still there. */
char *bl_recorder_dup_ending(const BlRecorder *recorder, bool *has_given_up);

/* Waits until it is over, and imports it. If that fails, the spools are kept beside the target. */
BlWorkspace *bl_recorder_save(BlRecorder *recorder, BlProgress *progress, GCancellable *cancellable,
                              GError **error);
