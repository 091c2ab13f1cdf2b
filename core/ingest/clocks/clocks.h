/* Chooses each node's time axis, and puts the nodes on a shared one. */
#pragma once

#include "core/ingest/identity/node-map.h"

/* Adds the nodes to the recording, and warns of records that cannot be placed in time. */
void bl_clocks_describe_nodes(BlRecording *recording, const BlNodeMap *map,
                              const BlInputCounts *input_counts);
