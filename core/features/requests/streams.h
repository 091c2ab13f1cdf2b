/* The spans of each node, and of each file of OpenTelemetry's. All numbers here are stored. */
#pragma once

#include "core/store/tracks/stream.h"

extern const BlStream bl_spans_stream;
enum {
  BL_SPANS_LENGTH,
  BL_SPANS_NAME,    /* a label */
  BL_SPANS_PROCESS, /* that began it, or 0 */
  BL_SPANS_ID,      /* unique in its track */
  BL_SPANS_PARENT,  /* such an id; 0 for a request */
  BL_SPANS_OUTCOME, /* a BlOutcome, with a flag if it ended after its parent */
  BL_SPANS_ENDER,   /* the process that ended it, if that is another; else 0 */
  BL_SPANS_COLUMNS,
};

/* Only the first two have a latency. One that is unfinished ends with its node, and the last two have no
 * length.
 */
typedef enum {
  BL_OUTCOME_OK,
  BL_OUTCOME_ERROR,
  BL_OUTCOME_UNFINISHED,
  BL_OUTCOME_UNSTARTED, /* Its start was not seen. */
  BL_OUTCOME_REPEATED,  /* It is the second end of a span. */
  BL_N_OUTCOMES,
} BlOutcome;

extern const char *const bl_outcome_names[BL_N_OUTCOMES];

enum { BL_SPAN_FLAG_NOT_NESTED = 8 };

static inline BlOutcome bl_span_outcome(uint64_t stored) {
  return (BlOutcome)MIN(stored % BL_SPAN_FLAG_NOT_NESTED, BL_N_OUTCOMES - 1);
}
