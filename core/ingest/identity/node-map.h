/* Works out which sources come from the same run of a VM, and so which node each address belongs to.
 *
 * A record's subject is local to its file. Files are one node if their subjects spell the node's name
 * and creation alike, or if they are a wrap set, or if none of them has a name. But a process exits only
 * once, so two files in which the same pid exits are never one node. */
#pragma once

#include "core/ingest/ingest.h"

#define BL_FOREIGN_NODE UINT32_MAX

typedef struct {
  const char *name;
  GArray *sources; /* uint32_t, oldest first */
  const BlVm *vm;  /* NULL unless the recorder made it */
} BlNodeSources;

typedef struct {
  GArray *nodes;             /* BlNodeSources */
  uint32_t *node_of_address; /* BL_FOREIGN_NODE for a node that was not recorded */
} BlNodeMap;

BlNodeMap *bl_node_map_new(const BlIngest *ingest, GPtrArray *warnings);
void bl_node_map_free(BlNodeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlNodeMap, bl_node_map_free)
