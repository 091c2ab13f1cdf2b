/* The last stretch of what several agents have sent, in bounded memory. Any thread may use it.
 *
 * A thread of its own decodes each frame once, into an ingest that keeps its events in memory. That is
 * allowed to grow to one and a half times the history's length, and is then cut back. The present is the
 * moment when anything last came, so it keeps the end of nodes that have all gone down. */
#pragma once

#include "core/load/builder.h"
#include "core/term/term.h"

typedef struct BlHistory BlHistory;

/* `max_bytes` is for each node. Takes the triggers. */
BlHistory *bl_history_new(int64_t length_ns, int64_t max_bytes, GArray *triggers);
BlHistory *bl_history_ref(BlHistory *history);
void bl_history_unref(BlHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlHistory, bl_history_unref)

int64_t bl_history_get_length(const BlHistory *history);

/* `tell` is called in the history's thread when something has come or an alarm is due. NULL ends that, and
 * waits for a call that is under way. */
void bl_history_listen(BlHistory *history, void (*tell)(gpointer data), gpointer data);

/* One connection to a node. Those with the same `node` follow one another; NULL is no other's. */
typedef struct BlHistoryConnection BlHistoryConnection;

BlHistoryConnection *bl_history_connect(BlHistory *history, const char *node);

/* Each BL_FRAME_READY begins a run of an agent. It waits only if the history is far behind. */
void bl_history_take(BlHistory *history, BlHistoryConnection *connection, uint8_t type, BlTerm payload);

/* The connection must not be used again. */
void bl_history_disconnect(BlHistory *history, BlHistoryConnection *connection);

/* It changes whenever something has come. 0 until a node has described itself. */
uint64_t bl_history_get_version(BlHistory *history);

/* What set off a trigger, once a little of what followed is in the history too; or NULL. */
char *bl_history_take_alarm(BlHistory *history);

/* Tracks what has come since the last call into a workspace that keeps growing, and gives a snapshot of that.
 * Of the counters it has only the newest. It blocks. */
BlWorkspace *bl_history_follow(BlHistory *history, GError **error);

/* A whole workspace of exactly its length. `title` may be NULL, and so may `target`, as for bl_builder_new().
 * It blocks, but the history goes on meanwhile. */
BlWorkspace *bl_history_save(BlHistory *history, const char *title, const char *target, BlProgress *progress,
                             GCancellable *cancellable, GError **error);
