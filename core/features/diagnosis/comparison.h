/* What changed between two whole recordings. Processes are matched by role, and functions by name. Immutable.
 */
#pragma once

#include "core/features/code/flame-tree.h"

typedef enum {
  BL_COMPARE_REQUEST_RATE,
  BL_COMPARE_REQUEST_P50,
  BL_COMPARE_REQUEST_P99,
  BL_COMPARE_REQUEST_CPU,
  BL_COMPARE_REQUEST_MESSAGES,
  BL_COMPARE_REQUEST_MEMORY,
  BL_COMPARE_DURATION,
  BL_COMPARE_PARALLELISM,
  BL_COMPARE_RUNNING,
  BL_COMPARE_GC,
  BL_COMPARE_MEMORY,
  BL_COMPARE_PROCESSES,
  BL_COMPARE_MESSAGES,
  BL_COMPARE_BYTES,
  BL_COMPARE_LATENCY,
  BL_COMPARE_LATENCY_P99,
  BL_COMPARE_FUNCTION,
  BL_COMPARE_FUNCTION_TOTAL,
  BL_COMPARE_CALLS,
  BL_N_COMPARED,
} BlCompared;

typedef struct {
  const char *name;
  const char *title;
  const char *phrase; /* in the verdict; NULL for a measure that is no part of it */
  const char *unit;   /* NULL for the profile's */
} BlComparedInfo;

extern const BlComparedInfo bl_compared[BL_N_COMPARED];

static inline bool bl_compared_is_of_requests(BlCompared measure) {
  return measure <= BL_COMPARE_REQUEST_MEMORY;
}

static inline bool bl_compared_is_better_high(BlCompared measure) {
  return measure == BL_COMPARE_REQUEST_RATE || measure == BL_COMPARE_PARALLELISM;
}

enum { BL_BEFORE, BL_AFTER, BL_SIDES };

typedef struct {
  BlCompared measure;
  const char *subject;    /* NULL for the whole recording */
  double value[BL_SIDES]; /* negative if that side has none */
  int64_t fewest;         /* the calls or the requests that it is of, on the side that has fewer */
  bool is_significant;    /* It changed by more than noise. */
} BlDifference;

typedef struct {
  BlWorkspace *workspace;
  BlStackWeights *weights; /* NULL unless functions are compared */
  BlFlameTree *flame;      /* NULL unless both have whole stacks */
} BlSide;

typedef struct {
  BlSide sides[BL_SIDES];
  GArray *differences; /* BlDifference: by measure, the whole first, and then the largest change */
  GArray *zeros;       /* BlDifference: those that are left out, since neither side has any */
  GPtrArray *notes;    /* on what could not be compared */
  GStringChunk *texts;
  char *verdict; /* one sentence */
} BlComparison;

/* `profile` names the one to compare; NULL takes each recording's first. */
BlComparison *bl_comparison_new(BlWorkspace *before, BlWorkspace *after, const char *profile,
                                BlProfileOptions options, GCancellable *cancellable, GError **error);
BlComparison *bl_comparison_ref(BlComparison *comparison);
void bl_comparison_unref(BlComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlComparison, bl_comparison_unref)

static inline const char *bl_comparison_title(const BlComparison *comparison, int side) {
  return bl_workspace_get_name(comparison->sides[side].workspace);
}

/* "ns", "bytes", "count", "schedulers", "per_second", "per_request", or a profile's. */
const char *bl_comparison_unit(const BlComparison *comparison, BlCompared measure);
BlText bl_comparison_format(const BlComparison *comparison, BlCompared measure, double value);

/* A side that has none counts as 0. */
static inline double bl_difference_change(const BlDifference *difference) {
  return MAX(difference->value[BL_AFTER], 0) - MAX(difference->value[BL_BEFORE], 0);
}

/* As a share of what it was: NAN if a side has none, and infinite if it was 0 and grew. */
double bl_difference_ratio(const BlDifference *difference);

#define BL_WITHIN_NOISE "≈ same"

/* "+12%", "new", "gone" */
BlText bl_difference_format(const BlDifference *difference);
