/* Counts taken while events are still in file order. They tell the trackers what lies ahead, such as
 * that a process's first scheduling record is an `out`, so that tracking needs only one pass. While a watch
 * goes on, they are of what has come so far. */
#pragma once

#include "core/base/id-set.h"
#include "core/base/limits.h"
#include "core/model/recording.h"

/* What one clock's records say of a process, a port or a scheduler. */
typedef struct {
  int64_t first_run_ns;
  int64_t first_profile_ns;
  uint64_t trace_records;
  uint64_t ins; /* `in` and `in_exiting` */
  uint16_t first_scheduler;
  bool has_run_records;
  bool has_plain_runs; /* `in` or `out`, which the flag `exiting` alone does not give */
  bool has_out_states;
  bool starts_with_out;
  bool has_profile;
  bool starts_inactive;
  bool is_born;
  bool is_unseen; /* at some time */
} BlSightings;

typedef struct {
  BlSightings on[BL_N_AXIS_CLOCKS];
  bool is_subject;
  bool is_traced;
  bool is_child;
  bool exits;
  bool has_calls;
  bool has_scheduler_ids;
} BlAddressCounts;

typedef struct {
  char *name;
  int64_t records;
  int64_t samples;
  int64_t trace_records[BL_N_CLOCKS];
  int64_t other_records[BL_N_CLOCKS];
  BlSpan extent[BL_N_AXIS_CLOCKS]; /* first and last time, if the clock has records */
  uint32_t schedulers;
  uint32_t local_address; /* a pid that is local, though not a subject */
  BlContents contents;
  bool never_wraps;
} BlSourceCounts;

typedef struct {
  double weight; /* of all its figures together */
  bool has_fractions;
  bool has_calls;
  int64_t figures[BL_N_CLOCKS];
} BlProfileCounts;

typedef struct {
  GArray *sources;   /* BlSourceCounts */
  GArray *addresses; /* BlAddressCounts; may be shorter than the definitions' */
  BlProfileCounts profiles[BL_MAX_PROFILES + 1];
  BlIdSet *returning_functions; /* those with a return_from */
  int64_t records;
} BlInputCounts;

BlInputCounts *bl_input_counts_new(void);
BlInputCounts *bl_input_counts_copy(const BlInputCounts *input_counts);
void bl_input_counts_free(BlInputCounts *input_counts);

uint32_t bl_input_counts_add_source(BlInputCounts *input_counts, const char *name);
void bl_input_counts_add(BlInputCounts *input_counts, uint32_t source, const BlEvent *events, size_t count);

static inline BlSourceCounts *bl_input_counts_source(const BlInputCounts *input_counts, uint32_t source) {
  return &g_array_index(input_counts->sources, BlSourceCounts, source);
}

const BlAddressCounts *bl_input_counts_address(const BlInputCounts *input_counts, uint32_t address);

/* Adds up two spellings of one process. */
void bl_sightings_merge(BlSightings *into, const BlSightings *more);
