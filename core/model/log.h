/* A log as its importer reads it: series of numbers, transfers, spans, or groups of nodes. It is held in
 * memory, and is then added to a workspace, new or old. */
#pragma once

#include "core/model/cluster.h"
#include "core/model/recording.h"

typedef struct {
  int64_t time_ns;
  double value; /* NAN ends the one before it, and is none itself */
} BlReading;

typedef struct {
  char *name;
  const char *unit; /* static */
  BlMetric metric;
  char *subject;    /* of its metric, or NULL */
  GArray *readings; /* BlReading, in any order */
} BlLogSeries;

/* Between two of the log's names, or between two schedulers. A migration from 0 places a process. */
typedef struct {
  int64_t time_ns;
  BlFlow flow;
  uint32_t pid_number;
  uint32_t pid_serial;
  bool is_migration;
} BlTransfer;

/* A process that was among a node's busiest or largest at one moment. */
typedef struct {
  int64_t time_ns;
  uint32_t source; /* once it is stored */
  const char *pid;
  const char *name;
  const char *function;
  int64_t reductions; /* in a second */
  int64_t memory;
  int64_t mailbox;
} BlTopRow;

typedef struct {
  int64_t time_ns; /* of its end */
  int64_t length_ns;
  const char *name;
  uint32_t id;
  uint32_t parent; /* such an id, or 0 */
  uint32_t label;  /* its name, once that is stored */
  bool has_failed;
} BlLogSpan;

typedef struct {
  /* Its clock is BL_CLOCK_NONE for times from the recording's start. Transfers that are not migrations are
   * between nodes if it has BL_HAS_TRAFFIC. */
  BlNode source;
  int64_t records;
  int64_t last_ns;     /* of its rows, once it has been settled */
  GPtrArray *series;   /* BlLogSeries */
  GArray *transfers;   /* BlTransfer, in any order */
  GArray *changes;     /* BlGroupChange */
  GArray *top;         /* BlTopRow, in any order */
  GArray *spans;       /* BlLogSpan, in any order */
  GStringChunk *texts; /* of those two */
  GPtrArray *names;    /* of nodes; its transfers and changes have these in place of nodes */
  GHashTable *index;   /* name → one more than its place */
} BlLog;

BlLog *bl_log_new(const char *path);
void bl_log_free(BlLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLog, bl_log_free)

/* NULL if it has too many. */
BlLogSeries *bl_log_add_series(BlLog *log, const char *name, const char *unit);
BlLogSeries *bl_log_add_metric(BlLog *log, BlMetric metric, const char *subject);

/* NULL if it has none. */
BlLogSeries *bl_log_find_metric(const BlLog *log, BlMetric metric, const char *subject);

/* BL_NO_NODE if it has too many. */
uint32_t bl_log_name_node(BlLog *log, const char *name);

/* A copy without the rows from before a time. Each series' rows, the transfers and the top rows are in time
 * order. */
BlLog *bl_log_copy_since(const BlLog *log, int64_t since_ns);

/* Drops those rows. A series stays where it is in memory while it has readings, or is in the set `in_use`. */
void bl_log_forget(BlLog *log, int64_t before_ns, GHashTable *in_use);

int64_t bl_log_count_bytes(const BlLog *log);

/* Puts its rows in time order, from its origin, and works out its duration. */
void bl_log_settle(BlLog *log);
