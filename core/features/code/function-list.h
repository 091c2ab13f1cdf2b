/* The rows of the function table: sorted, searched, and perhaps grouped by module. Immutable. */
#pragma once

#include "core/features/code/call-graph.h"

/* The figures come first, as their BlMeasure. */
typedef enum { BL_BY_FUNCTION_NAME = BL_N_MEASURES, BL_BY_MEAN_TOTAL } BlFunctionOrder;

typedef struct {
  unsigned order; /* a BlMeasure or a BlFunctionOrder */
  bool is_descending;
  const char *search;
  bool groups_by_module;
  const BlIdSet *opened_modules; /* by their rows' `function` */
} BlFunctionListOptions;

typedef struct {
  uint32_t function; /* for a module, its first, whatever the range */
  uint32_t members;  /* 0 unless it is a module */
  bool is_open;
  const char *title;
  BlWeights weights; /* each may be BL_UNKNOWN */
} BlFunctionRow;

typedef struct {
  BlCallGraph *graph;
  GArray *rows; /* BlFunctionRow */
  bool is_grouped;
} BlFunctionList;

BlFunctionList *bl_function_list_new(BlReader *reader, const BlProfileQuery *query,
                                     const BlFunctionListOptions *options);
void bl_function_list_free(BlFunctionList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlFunctionList, bl_function_list_free)

/* Its total for each call, or BL_UNKNOWN. */
int64_t bl_function_row_mean(const BlFunctionRow *row);
