/* A text log as its importer reads it: series of numbers, transfers, or groups of nodes. It is held in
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
  const char *unit;   /* static */
  uint32_t run_queue; /* the scheduler whose queue it is, or 0 */
  GArray *readings;   /* BlReading, in any order */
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
  /* Its clock is BL_CLOCK_NONE for times from the recording's start. Transfers that are not migrations are
   * between nodes if it has BL_HAS_TRAFFIC. */
  BlNode source;
  int64_t records;
  int64_t last_ns;     /* of its rows, once it has been settled */
  GPtrArray *series;   /* BlLogSeries */
  GArray *transfers;   /* BlTransfer, in any order */
  GArray *changes;     /* BlGroupChange */
  GArray *top;         /* BlTopRow, in any order */
  GStringChunk *texts; /* of those */
  GPtrArray *names;    /* of nodes; its transfers and changes have these in place of sites */
  GHashTable *index;   /* name → one more than its place */
} BlLog;

BlLog *bl_log_new(const char *path);
void bl_log_free(BlLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLog, bl_log_free)

/* NULL if it has too many. */
BlLogSeries *bl_log_add_series(BlLog *log, const char *name, const char *unit);

/* BL_NO_SITE if it has too many. */
uint32_t bl_log_name_node(BlLog *log, const char *name);

/* Puts its rows in time order, from its origin, and works out its duration. */
void bl_log_settle(BlLog *log);
