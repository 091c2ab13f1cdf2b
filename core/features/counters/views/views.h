/* The view of counters, and its options. */
#pragma once

#include "core/views/view.h"

extern const BlView bl_counters_view;

typedef struct {
  BlIdSet *series; /* that are plotted together */
  bool is_stacked;
} BlCountersOptions;

/* It takes a reference to the set. */
GBytes *bl_counters_options_pack(BlCountersOptions options);
