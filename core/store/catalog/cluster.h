/* The tables of resources/cluster.sql, written and read side by side. Errors stick to the database. */
#pragma once

#include "core/model/cluster.h"
#include "core/store/database.h"
#include "core/store/workspace.h"

/* Adds the tables if they are missing. */
void bl_cluster_create(BlDatabase *database);

/* The logs, clocks, nodes and series, and the nodes' offsets, in place of any that are there. */
void bl_cluster_write_recording(BlDatabase *database, const BlRecording *recording);

/* These add to what is there. `flows` is a flow table; the changes' times are on their sources' clocks. */
void bl_cluster_write_traffic(BlDatabase *database, GHashTable *flows);
void bl_cluster_write_group_changes(BlDatabase *database, const GArray *changes);

/* After the nodes have been read. */
void bl_cluster_read_recording(BlDatabase *database, BlRecording *recording);

/* BlFlow between nodes over the whole recording, the most frequent first. */
GArray *bl_reader_dup_traffic(BlReader *reader);

/* BlGroupChange on the shared axis, in time order. */
GArray *bl_reader_dup_group_changes(BlReader *reader);
