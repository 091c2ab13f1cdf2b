/* One VM's connection: it reads the agent's frames, and a shared pool if there is one, into a spool or
 * into the plan's history. */
#pragma once

#include "core/record/options/plan.h"
#include "core/record/pool.h"
#include "core/record/session/spool.h"

#include <gio/gio.h>

typedef struct {
  const BlRecordPlan *plan;
  GSocket *socket; /* NULL once it is over */
  GByteArray *unread;
  BlSpool spool;
  BlHistoryConnection *connection; /* in place of the spool */
  BlPool *pool;
  int pool_file;
  char *name;
  char *backend;      /* NULL until the agent is there */
  char *failure;      /* why it could not be recorded */
  char *ending;       /* why it ended early, as a sentence that follows its name */
  bool has_described; /* its node, which the spool has to begin with */
  bool has_ended;     /* as agreed, and not by breaking off */
  bool has_met_limit;
  bool has_dropped;
  int64_t bytes;
  int64_t events;
  int64_t heard_us;
} BlFeed;

/* Takes the socket. */
BlFeed *bl_feed_new(const BlRecordPlan *plan, GSocket *socket, const char *name, BlSpoolNames *spools,
                    GError **error);
void bl_feed_free(BlFeed *feed);

/* For a VM on this machine, it also offers the shared pool. */
void bl_feed_send_bundle(BlFeed *feed, GBytes *bundle);

/* Renews the lease, or asks the agent to stop. */
void bl_feed_send_heartbeat(BlFeed *feed, bool should_stop);

/* Has the agent go on with other settings. */
void bl_feed_send_settings(BlFeed *feed, const char *settings);

/* Takes what has come, without waiting. */
void bl_feed_read(BlFeed *feed);

/* `cause`, if there is one, follows the node's name in a warning. */
void bl_feed_close(BlFeed *feed, const char *cause);

/* The sentence follows the node's name. */
void bl_feed_warn(BlFeed *feed, const char *code, const char *sentence);
