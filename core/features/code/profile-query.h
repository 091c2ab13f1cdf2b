/* What is asked of a recording's code, and whether its profile can answer. */
#pragma once

#include "core/analysis/intervals.h"
#include "core/base/id-set.h"
#include "core/store/catalog/code.h"

typedef struct {
  uint32_t index; /* among the recording's profiles */
  bool hides_suspend;
  bool hides_gc;
  bool shows_threads; /* as outermost frames; else their stacks merge */
} BlProfileOptions;

typedef struct {
  BlSpan range;
  BlIdSet *processes; /* NULL or empty for all */
  BlProfileOptions options;
  const BlIntervals *within; /* If it is not NULL, only the samples in these count. It is borrowed. */
} BlProfileQuery;

/* The copy holds its own reference. */
BlProfileQuery bl_profile_query_copy(const BlProfileQuery *query);
void bl_profile_query_clear(BlProfileQuery *query);
bool bl_profile_query_equal(const BlProfileQuery *a, const BlProfileQuery *b);

bool bl_profile_hides(const BlProfileOptions *options, const BlCodeFunction *function);

/* Each needs more than the one before. */
typedef enum {
  BL_NEEDS_NO_CODE,
  BL_NEEDS_FUNCTIONS,
  BL_NEEDS_CALLERS,
  BL_NEEDS_STACKS,
  BL_NEEDS_CALL_TIMES
} BlCodeNeed;

/* A sentence on why the profile cannot meet the need, and what can; or NULL. */
char *bl_profile_dup_obstacle(const BlRecording *recording, uint32_t index, BlCodeNeed need);

/* What a reader of the profile's figures has to know, or NULL. */
const char *bl_profile_caveat(const BlRecording *recording, const BlProfile *profile);

/* "3 chosen processes · 1.20 s of wall time". `total` may be unknown. */
void bl_profile_describe_scope(GString *text, const BlRecording *recording, const BlProfileQuery *query,
                               int64_t total);

/* Why nothing was found. */
const char *bl_profile_explain_nothing(const BlProfileQuery *query);

/* The ids (uint32_t) of the query's processes that have calls in the range or around it, in order. */
GArray *bl_profile_dup_callers(BlReader *reader, const BlProfileQuery *query);

/* The function that is shown or spelled so, or 0. */
uint32_t bl_code_find_function(const BlCode *code, const char *name);

/* "Elixir.Enum:map/2" for what is shown as "Enum.map/2". */
char *bl_function_dup_spelling(const BlCodeFunction *function);
