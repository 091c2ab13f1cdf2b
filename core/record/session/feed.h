/* One VM's connection: it reads the agent's frames, and a shared pool if there is one, into a spool or
 * into the plan's history. */
#pragma once

#include "core/record/options/plan.h"
#include "core/record/pool.h"
#include "core/record/session/spool.h"

#include <gio/gio.h>

typedef struct {
  const BlRecordPlan *plan;
  bool is_open;
  GSocket *socket; /* NULL if it is a channel of a gateway, and once it is over */
  gconstpointer gateway;
  uint32_t channel;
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

/* Takes the socket, which may be NULL. In a history, feeds with the same `key` follow one another. */
BlFeed *bl_feed_new(const BlRecordPlan *plan, GSocket *socket, const char *name, const char *key,
                    BlSpoolNames *spools, GError **error);
void bl_feed_free(BlFeed *feed);

/* For a command's VM, to which it also offers the shared pool. */
void bl_feed_send_bundle(BlFeed *feed, GBytes *bundle);

/* Renews that VM's lease, or asks its agent to stop. */
void bl_feed_send_heartbeat(BlFeed *feed, bool should_stop);

/* Takes what has come on its socket, without waiting. */
void bl_feed_read(BlFeed *feed);

/* Takes a frame of its channel, with its type. */
void bl_feed_take(BlFeed *feed, BlTerm frame);

/* `cause`, if there is one, follows the node's name in a warning. */
void bl_feed_close(BlFeed *feed, const char *cause);

/* The sentence follows the node's name. */
void bl_feed_warn(BlFeed *feed, const char *code, const char *sentence);
