/* What each stack gathered within a query. Exact, and the source of every figure of the code. */
#pragma once

#include "core/features/code/profile-query.h"

typedef struct {
  int64_t of[BL_N_MEASURES];
} BlWeights;

typedef struct {
  BlCode *code;
  const BlProfile *profile;
  BlProfileOptions options;
  BlWeights *of_stack; /* by id; the empty stack's total is that of all */
} BlStackWeights;

/* For all the processes of a trace, the cost follows the distinct stacks and not the calls. The profile
 * exists. */
BlStackWeights *bl_stack_weights_new(BlReader *reader, const BlProfileQuery *query);
void bl_stack_weights_free(BlStackWeights *weights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStackWeights, bl_stack_weights_free)

static inline bool bl_weights_are_empty(const BlWeights *weights) {
  return weights->of[BL_MEASURE_TOTAL] == 0 && weights->of[BL_MEASURE_CALLS] == 0;
}

void bl_weights_add(BlWeights *sum, const BlWeights *part);

/* BL_UNKNOWN where the profile does not have that measure. */
int64_t bl_known_weight(const BlProfile *profile, const BlWeights *weights, BlMeasure measure);

/* A tooltip with the exact figures that are known, and their shares of `whole`, which `of_whole` names. */
char *bl_weights_describe(const BlProfile *profile, const BlCodeFunction *function, const BlWeights *weights,
                          int64_t whole, const char *of_whole);

/* Gives the same figures piece by piece, one process after the other. Only a graph has totals among them. */
typedef void (*BlWeightFunc)(uint32_t process, uint32_t stack, const BlWeights *weights, gpointer data);
void bl_stack_weights_visit(BlReader *reader, const BlProfileQuery *query, BlWeightFunc visit, gpointer data);
