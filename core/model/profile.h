/* A profile is one measure of where the code spent something: a trace's calls, one kind of perf event, one
 * column of a callgrind file. Weights of different profiles are never added up. */
#pragma once

#include "core/base/units.h"

typedef enum {
  BL_SHAPE_TRACE,  /* each call, from a trace */
  BL_SHAPE_STACKS, /* whole stacks with weights */
  BL_SHAPE_GRAPH,  /* functions with their callers and callees, but no whole stacks */
  BL_N_SHAPES,
} BlProfileShape;

/* Calls are the unit of a trace that cannot tell how long they took. */
typedef enum { BL_UNIT_NS, BL_UNIT_SAMPLES, BL_UNIT_EVENTS, BL_UNIT_CALLS, BL_N_UNITS } BlUnit;

extern const char *const bl_shape_names[BL_N_SHAPES];
extern const char *const bl_unit_names[BL_N_UNITS];

/* What a figure from another profiler's file says of its stack. These numbers are stored. */
typedef enum {
  BL_MEASURE_OWN,
  /* In a graph, a stack of one frame is a function, and one of two frames is a call. */
  BL_MEASURE_TOTAL,
  BL_MEASURE_CALLS,
  BL_N_MEASURES,
} BlMeasure;

#define BL_MAX_DECIMALS 9

/* The profiles that the VM's call counters give. A file with several of one kind numbers the later ones. */
#define BL_COUNTED_PROFILE "call times"
#define BL_CALL_COUNTS_PROFILE "call counts"
#define BL_WORDS_PROFILE "allocated words"
#define BL_PERCENT_PROFILE "percent of time"

/* The recorder's samples. Wall time is the other two and the time in run queues. */
#define BL_CPU_PROFILE "cpu"
#define BL_BLOCKED_PROFILE "blocked"
#define BL_WALL_PROFILE "wall"

/* The samples that it takes by asking the processes. */
#define BL_ASKED_PROFILE "stacks"

typedef struct {
  uint32_t id; /* 0 for a trace's */
  char *name;
  BlProfileShape shape;
  BlUnit unit;
  unsigned decimals; /* Weights are whole numbers, ten to this power times what the file says. */
  bool has_calls;
  bool is_timed;
  bool lacks_totals; /* It has each function's own figures only. */
  double samples;    /* negative unless it has samples */
} BlProfile;

/* An array that owns its BlProfile elements. */
GArray *bl_profiles_new(void);

static inline int64_t bl_add_weights(int64_t a, int64_t b) {
  return MIN(a + b, BL_TIME_MAX);
}

/* Whether it is one of those of the call counters, which have no callers and no totals. */
bool bl_profile_is_counted(const BlProfile *profile);

/* Whether it is one of the three that the recorder samples. */
bool bl_profile_is_sampled_time(const BlProfile *profile);

/* "CPU time" for one of those, and else its name. */
const char *bl_profile_title(const BlProfile *profile);

/* As the file gave it; negative for a weight that is not known. */
double bl_profile_value(const BlProfile *profile, int64_t weight);

/* "1.25 ms" or "18,204" */
BlText bl_profile_format(const BlProfile *profile, int64_t weight);

/* "1.250301 ms" or "18,204 samples" */
BlText bl_profile_format_exact(const BlProfile *profile, int64_t weight);
