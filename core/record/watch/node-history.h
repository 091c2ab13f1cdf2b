/* One node's part of a history: a source of the history's ingest, and a log. It decodes what the node's
 * agents send, one run of an agent after the other. Times are on the node's wall clock. It is not
 * thread-safe. */
#pragma once

#include "core/import/spool/decoder.h"
#include "core/ingest/ingest.h"

/* What an agent says of itself when it is ready. */
typedef struct {
  char *node;
  uint32_t creation;
  bool has_events; /* Its mode is not `counters`. */
  bool is_traced;  /* Its mode is `trace`. */
} BlAgentInfo;

/* What is dropped: events up to one time, and the rows of the log before another. */
typedef struct {
  int64_t events_ns;
  int64_t log_ns;
} BlCut;

typedef struct {
  BlIngest *ingest;
  uint32_t source;
  char *key;                /* the name by which it is attached to; NULL for a command's VM */
  gconstpointer connection; /* that its latest run comes by, or NULL */
  BlLog *log;
  GPtrArray *runs;      /* of its agents, the oldest first */
  GArray *alarms;       /* the triggers that it has set off, with their times */
  BlCut cut;            /* so far */
  int64_t latest_ns;    /* INT64_MIN until it has described itself */
  int64_t heard_us;     /* when that time came */
  int64_t checked_ns;   /* by the triggers */
  int64_t watermark_ns; /* that a tracking has been advanced to */
  int64_t lag_ns;       /* by which a watermark stays behind */
  bool has_late_events; /* from before the watermark */
} BlNodeHistory;

BlNodeHistory *bl_node_history_new(BlIngest *ingest, uint32_t source, const char *key);
void bl_node_history_free(BlNodeHistory *node);

/* A node that has started again goes on as the same one, unless it would have processes from both of its
 * lives. */
bool bl_node_history_can_go_on(const BlNodeHistory *node, const char *key, const BlAgentInfo *agent);

/* Ends the run before, if that has not ended. */
void bl_node_history_begin_run(BlNodeHistory *node, const BlAgentInfo *agent);
void bl_node_history_take(BlNodeHistory *node, BlTerm frame);
void bl_node_history_end_run(BlNodeHistory *node);

/* Emits all that has come, and defines its VM. Gives a sentence if a trigger has been set off. */
char *bl_node_history_flush(BlNodeHistory *node, const GArray *triggers);

/* The cut that leaves it what came from `since_ns` on, in no more than so many bytes. Events go first. */
BlCut bl_node_history_find_cut(const BlNodeHistory *node, int64_t since_ns, int64_t most_bytes);

/* The time from which it has kept its log. It has described itself. */
int64_t bl_node_history_find_oldest(const BlNodeHistory *node);
int64_t bl_node_history_count_bytes(const BlNodeHistory *node);

/* Its VM after a cut. False if nothing would be left of it. */
bool bl_node_history_describe(const BlNodeHistory *node, BlCut cut, BlVm *vm);

/* Adds those that still hold after a cut. */
void bl_node_history_warn(const BlNodeHistory *node, BlCut cut, GPtrArray *warnings);

/* The two steps around bl_ingest_forget(). */
void bl_node_history_cut(BlNodeHistory *node, BlCut cut, BlIdSet *needed_addresses);
void bl_node_history_keep(BlNodeHistory *node, const BlIdSet *kept_addresses);

/* Moves the watermark on to where its events have most likely all come, and gives it. */
int64_t bl_node_history_advance(BlNodeHistory *node);
