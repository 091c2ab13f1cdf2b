/* The last stretch of what several agents have sent, in bounded memory. Any thread may use it. Its present
 * is the moment when anything last came, so it keeps the end of nodes that have all gone down. */
#pragma once

#include "core/record/trigger.h"

typedef struct BlHistory BlHistory;

/* `max_bytes` is for each node. Takes the triggers. */
BlHistory *bl_history_new(int64_t length_ns, int64_t max_bytes, GArray *triggers);
BlHistory *bl_history_ref(BlHistory *history);
void bl_history_unref(BlHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlHistory, bl_history_unref)

/* One run of an agent. Those with the same `node` follow one another; NULL is no other's. */
typedef struct BlHistoryEpisode BlHistoryEpisode;

BlHistoryEpisode *bl_history_begin(BlHistory *history, const char *node);
void bl_history_take(BlHistory *history, BlHistoryEpisode *episode, uint8_t type, BlTerm payload);

/* The episode must not be used again. */
void bl_history_end(BlHistory *history, BlHistoryEpisode *episode);

/* It changes whenever something has come. 0 until a node has described itself. */
uint64_t bl_history_get_version(BlHistory *history);

/* What set off a trigger, once a little of what followed is in the history too; or NULL. */
char *bl_history_take_alarm(BlHistory *history);

/* The frames of one spool. */
typedef struct {
  char *name;
  GPtrArray *frames; /* GBytes */
  bool ignores_digests;
} BlHistoryNode;

/* BlHistoryNode. `is_brief` takes only as much of the end as can be imported several times a second. */
GArray *bl_history_unroll(BlHistory *history, bool is_brief);
