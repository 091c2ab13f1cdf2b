/* Plays a script on simulated schedulers. The same input always gives the same outcome. */
#pragma once

#include "core/analysis/latency.h"
#include "core/features/what-if/script.h"

/* Processes whose work is shared among so many instances. */
typedef struct {
  BlIdSet *members;
  uint32_t instances;
} BlSharing;

enum { BL_MOST_CHANGES = 8, BL_REPLAY_COLUMNS = 512 };

typedef struct {
  uint32_t schedulers; /* of each node; 0 for as many as it had */
  double load;
  bool is_traced;          /* The tracer's cost stays in. */
  bool has_slow_crossings; /* A message to another scheduler costs the most that it may. */
  float *scale;            /* of each process's work; may be NULL */
  BlSharing sharings[BL_MOST_CHANGES];
  guint n_sharings;
} BlConditions;

typedef enum {
  BL_LIMIT_PROCESS,
  BL_LIMIT_SCHEDULERS,
  BL_LIMIT_CLOCK,   /* load that arrives by it */
  BL_LIMIT_OUTSIDE, /* ports, and peers that were not recorded */
  BL_LIMIT_POOL,
} BlLimitKind;

typedef struct {
  BlLimitKind kind;
  uint32_t process; /* one of the role, or the pool's manager */
} BlLimit;

enum { BL_ROLES_ON_PATH = 4 };

/* Times are from the start of the script's span. */
typedef struct {
  bool is_stuck;
  int64_t end_ns;
  int64_t bulk_ns;          /* when nearly all was done, and only timers were left */
  int64_t recorded_bulk_ns; /* when as much had been done in the recording */
  double crossing_doubt_ns; /* the most that slow crossings could add, or take away */
  BlLatency latency;
  BlLimit limit;
  uint32_t on_path[BL_ROLES_ON_PATH]; /* a process of each role that the end waited longest for; or 0 */
  int64_t column_ns;
  float running[BL_REPLAY_COLUMNS]; /* processes, on average */
} BlReplay;

/* It is stuck if it was cancelled. */
BlReplay bl_replay_play(const BlScript *script, const BlConditions *conditions, GCancellable *cancellable);

/* Whether more instances of a process would have any of its work to take. */
bool bl_replay_can_share(const BlScript *script, uint32_t process);
