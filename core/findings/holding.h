/* What one process did while others waited for it. It reads that process's turns again. */
#pragma once

#include "core/findings/survey.h"

typedef struct {
  BlStrip working;  /* running or queued */
  BlStrip sleeping; /* on a timer, a port or a full buffer */
  BlStrip blocked;  /* on the answers of others */
  int64_t sleeps;
  int64_t outside_sleeps; /* of those, the ones that no timer ended */
  int64_t blocks;
  uint32_t next; /* on whom it was blocked longest, or 0 */
  BlStrip on_next;
} BlHolding;

BlHolding bl_holding_measure(const BlSurvey *survey, BlStrides *strides, uint32_t process);
