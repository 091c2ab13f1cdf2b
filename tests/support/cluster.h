/* Makes a workspace of any number of nodes from messages between them, with no trace files. Each node has one
 * process, and is named n0@host, n1@host and so on. */
#pragma once

#include "core/ingest/ingest.h"
#include "core/store/workspace.h"

typedef struct TestCluster TestCluster;

/* Node i's clock shows the true time plus skews_ns[i]. `skews_ns` may be NULL. */
TestCluster *test_cluster_new(const char *path, uint32_t nodes, const int64_t *skews_ns);

/* In true time. An end at BL_UNKNOWN is not recorded. Messages with one `content` are alike. */
void test_cluster_send(TestCluster *cluster, uint32_t from, uint32_t to, BlSpan flight, uint64_t content);

/* `nodes` is their names, each on a line. */
void test_cluster_change_group(TestCluster *cluster, int64_t time_ns, BlGroupCall call, const char *group,
                               const char *nodes);

/* Frees the cluster. */
BlWorkspace *test_cluster_finish(TestCluster *cluster);
