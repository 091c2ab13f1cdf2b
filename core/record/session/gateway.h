/* The pipe to one bridge, on this machine or at the far end of a --via. It carries a channel for each node.
 */
#pragma once

#include "core/record/session/launch.h"
#include "core/term/term.h"

typedef struct BlGateway BlGateway;

/* Is given each frame of a channel, with its type. */
typedef void (*BlChannelFunc)(BlGateway *gateway, uint32_t channel, BlTerm frame, gpointer data);

struct BlGateway {
  const char *command; /* of its --via, or NULL */
  GBytes *bundle;
  BlHelper helper;
  GString *printed; /* by the command, before the bridge was there and on standard error */
  GString *line;
  GByteArray *unsent;
  GByteArray *unread;
  GConverter *inflater; /* NULL until the bridge is there */
  bool is_open;
  bool has_channels;
  char *failure; /* why it gave no node */
  int64_t started_us;
};

/* It borrows the command. */
BlGateway *bl_gateway_start(const BlRecordPlan *plan, const char *command, GBytes *bundle, GError **error);
void bl_gateway_free(BlGateway *gateway);

/* Adds the GPollFD on which it waits. */
void bl_gateway_watch(const BlGateway *gateway, GArray *descriptors);

/* Sends what is waiting and takes what has come, without blocking. */
void bl_gateway_tend(BlGateway *gateway, BlChannelFunc take, gpointer data);

/* Queues a frame for the bridge, if that is there. */
void bl_gateway_send(BlGateway *gateway, const void *frame, size_t size);

void bl_gateway_close(BlGateway *gateway);
