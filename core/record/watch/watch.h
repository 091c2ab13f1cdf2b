/* Keeps an agent on each of some nodes for as long as it lasts, all of them feeding one history. A thread of
 * its own attaches again to a node that comes back. */
#pragma once

#include "core/record/options/plan.h"

typedef struct BlWatch BlWatch;

/* Checks the options, which must have a history. */
BlRecordPlan *bl_watch_plan(const BlRecordOptions *options, GError **error);

BlWatch *bl_watch_start(const BlRecordOptions *options, GError **error);

/* Detaches from every node, and waits for that. */
void bl_watch_free(BlWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlWatch, bl_watch_free)

/* The history's length, size and triggers stay. An agent that is running goes on with the new settings. */
bool bl_watch_change(BlWatch *watch, const BlRecordOptions *options, GError **error);

/* `tell` is called in other threads when the history or a node's state may have changed, and must not call
 * back. NULL ends that. */
void bl_watch_listen(BlWatch *watch, void (*tell)(gpointer data), gpointer data);

BlHistory *bl_watch_get_history(const BlWatch *watch);

typedef enum { BL_NODE_CONNECTING, BL_NODE_UP, BL_NODE_DOWN } BlNodeState;

extern const char *const bl_node_state_names[];

typedef struct {
  char *name; /* as in the options */
  BlNodeState state;
  char *remark; /* why it is down, or is watched less closely than was asked for; or NULL */
} BlWatchedNode;

GArray *bl_watch_dup_nodes(BlWatch *watch);
