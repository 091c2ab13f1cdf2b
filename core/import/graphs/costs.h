/* Adds up the costs in a callgrind file, which may name a function or a call any number of times, and works
 * out the totals that it leaves out. */
#pragma once

#include "core/import/stacks/stack-file.h"

typedef struct BlCosts BlCosts;

BlCosts *bl_costs_new(guint events);
void bl_costs_free(BlCosts *costs);

typedef struct {
  uint32_t process;
  uint32_t function;
  bool is_recursive; /* Valgrind's f'2: it runs within another call of itself. */
} BlCostCentre;

/* `values` has one for each event. */
void bl_costs_add_own(BlCosts *costs, BlCostCentre centre, const double *values);
void bl_costs_add_call(BlCosts *costs, BlCostCentre caller, BlCostCentre callee, double calls,
                       const double *values);

/* `profiles` has one for each event. */
void bl_costs_emit(const BlCosts *costs, BlStackFile *file, const uint32_t *profiles);
