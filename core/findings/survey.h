/* Where the time and the memory of a range went, whether or not anything is wrong with it. */
#pragma once

#include "core/findings/range-summary.h"

typedef enum { BL_TOP_CPU, BL_TOP_WAITS, BL_TOP_MEMORY, BL_N_TOP_LISTS } BlTopKind;
enum { BL_TOP_LENGTH = 5 };

/* A function, a role or a holder of memory. */
typedef struct {
  char *name;
  int64_t amount;    /* nanoseconds or bytes */
  int64_t growth;    /* of bytes */
  uint32_t function; /* or 0 */
  uint32_t process;  /* that stands for it, or 0 */
} BlTopItem;

typedef struct {
  GArray *items;       /* BlTopItem, the largest first */
  int64_t total;       /* of all, listed or not */
  const char *profile; /* that its functions are from, interned; NULL if it has none */
  bool is_active; /* Its times are of running or queueing, which the recording cannot always tell apart. */
} BlTopList;

/* Empty for a range with no time in it. */
typedef struct {
  BlTopList lists[BL_N_TOP_LISTS];
  BlRoutes *routes;
  GPtrArray *tables; /* the names of ETS tables */
} BlSurvey;

/* `summary` may be NULL. */
BlSurvey bl_survey_take(const BlRangeSummary *summary);
void bl_survey_clear(BlSurvey *survey);

/* Adds a sentence for each list that is not empty. */
void bl_survey_tell(const BlSurvey *survey, GPtrArray *sentences);
