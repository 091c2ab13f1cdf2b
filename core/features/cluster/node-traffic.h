/* The messages between nodes, counted at the sender. */
#pragma once

#include "core/model/cluster.h"
#include "core/store/workspace.h"

/* BlFlow between nodes, the most frequent first. Short of the whole recording, it reads each message. */
GArray *bl_node_traffic_find(BlReader *reader, BlSpan range);

/* Why a recording has nothing to show of its nodes, or NULL. */
const char *bl_node_traffic_explain_lack(const BlRecording *recording);

/* What comes before the @, unless another node shares that. */
char *bl_node_dup_short_name(const BlRecording *recording, uint32_t node_id);
