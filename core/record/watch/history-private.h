#pragma once

#include "core/record/watch/history.h"
#include "core/record/watch/node-history.h"

struct BlHistory {
  int64_t length_ns;
  int64_t max_bytes;
  GArray *triggers;
  GThread *thread;

  GMutex queue_lock; /* guards these, and is never held for long */
  GCond queue_changed;
  GQueue frames;
  int64_t queued_bytes;
  bool is_closing;
  uint64_t version;
  char *alarm;
  int64_t alarm_due_us;

  GMutex listener_lock; /* guards these */
  void (*tell)(gpointer data);
  gpointer listener;

  GMutex lock; /* guards the rest */
  BlIngest *ingest;
  GPtrArray *nodes;   /* BlNodeHistory, by source */
  BlBuilder *growing; /* NULL until it is followed, and after a cut */
};

static inline BlNodeHistory *bl_history_node(const BlHistory *history, guint source) {
  return history->nodes->pdata[source];
}

/* These need the lock. The first decodes what is queued. */
void bl_history_catch_up(BlHistory *history);

/* The time on a node's clock that lies so long before the history's present. */
int64_t bl_history_find_start(const BlHistory *history, const BlNodeHistory *node, int64_t length_ns);
