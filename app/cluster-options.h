/* The options of `export` for nodes, traffic, schedulers and counters. */
#pragma once

#include "core/views/view.h"

typedef struct {
  char *at;
  char *topology;
  char **nodes;
  char **series;
  char *pin;
  gboolean shows_messages;
  gboolean shows_values;
  gboolean is_stacked;
} BlClusterWishes;

void bl_cluster_wishes_clear(BlClusterWishes *wishes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlClusterWishes, bl_cluster_wishes_clear)

/* Entries that fill in the wishes. */
GOptionEntry *bl_cluster_wishes_dup_entries(BlClusterWishes *wishes);

/* Those that need no recording, so that a mistake shows before a long import. */
bool bl_cluster_wishes_parse(const BlClusterWishes *wishes, BlViewRequest *request, GError **error);

/* Once the request has its range and its selection. The caller owns `diagram.series`. */
bool bl_cluster_wishes_resolve(const BlClusterWishes *wishes, const BlView *view, BlReader *reader,
                               BlViewRequest *request, GError **error);
