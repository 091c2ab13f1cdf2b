/* Writes the spans of one node's actors. Those of a gap are held back until its cause is known. */
#pragma once

#include "core/features/scheduling/tracking/gap.h"
#include "core/features/scheduling/tracking/load-tracker.h"

typedef struct {
  uint32_t function;
  uint16_t scheduler; /* as BL_STATES_SCHEDULER */
  uint16_t migrated_from;
  uint8_t flags;
} BlStateValues;

typedef struct BlHeldRows BlHeldRows;

typedef struct {
  BlTrackWriter *writer;
  BlLoadTracker *load;
  uint32_t node;
  BlHeldRows *spare;
} BlStateRows;

void bl_state_rows_clear(BlStateRows *rows);

/* For a span that is no part of a gap, while the actor has none held. */
void bl_state_rows_write(const BlStateRows *rows, uint32_t actor, BlSpan span, BlStateValues values);

/* `*held` starts as NULL. False if there is no room for a further one. */
bool bl_state_rows_hold(BlStateRows *rows, BlHeldRows **held, BlSpan span, BlStateValues values);

/* Whether any that is held is a wait. */
bool bl_state_rows_have_wait(const BlHeldRows *held);

/* Writes those that are held. With `redraws`, the gap is a wait in `function` up to the time of the waking
 * and runnable after it, whatever it was taken for, and the node's counts are corrected. */
void bl_state_rows_release(BlStateRows *rows, BlHeldRows **held, uint32_t actor, const BlWaking *waking,
                           bool redraws, uint32_t function);

/* For a snapshot: writes those that are held, which may be NULL, and then the open span if it has any length.
 */
void bl_state_rows_write_open(const BlStateRows *rows, const BlHeldRows *held, uint32_t actor, BlSpan span,
                              BlStateValues values, const BlWaking *waking);
