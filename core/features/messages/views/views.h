/* The views of messages, and their options. */
#pragma once

#include "core/views/view.h"

extern const BlView bl_messages_view, bl_sequence_view;

typedef enum { BL_BY_ENTRY, BL_BY_PROCESS, BL_BY_SCHEDULER, BL_N_GROUPINGS } BlGrouping;

typedef struct {
  BlGrouping grouping;
  int64_t least_count;
  int64_t least_bytes; /* of the mean */
  uint32_t centre;     /* an actor to show with its neighbours only, or 0 */
} BlMessageGraphOptions;

typedef struct {
  uint32_t chart; /* 0 for the chosen processes */
} BlSequenceOptions;
