/* The rows of a table of processes or of ports: flat, or as the tree of who spawned whom. Immutable.
 * In the tree, unnamed siblings with one entry point fold into a row that sums them. The VM's own
 * processes fold into the last row, and what they spawned stands at the top. */
#pragma once

#include "core/base/id-set.h"
#include "core/features/processes/ranking.h"

typedef struct {
  bool lists_ports;
  bool is_tree;        /* A search gives a flat list. */
  bool groups_by_node; /* Siblings are sorted within their nodes. */
  BlSort sort;
  const char *search;
  const BlIdSet *closed_branches; /* by BlOutlineRow.actor */
  const BlIdSet *opened_folds;    /* likewise */
} BlOutlineOptions;

typedef struct {
  BlActor actor; /* as its members together: their entry point, parent, first birth and last exit */
  BlFigures figures;
  int64_t lifetime_ns; /* the mean */
  const uint32_t *members;
  uint32_t count;
} BlOutlineFold;

typedef struct {
  uint32_t actor; /* for a fold, its first member */
  uint32_t depth;
  bool can_open;
  bool is_open;
  const BlOutlineFold *fold;
} BlOutlineRow;

typedef struct {
  BlRangeFigures *figures;
  GArray *rows;   /* BlOutlineRow */
  GArray *listed; /* uint32_t: everyone in the range that matches, shown or hidden, in row order */
  BlIdSet *listed_set;
  GPtrArray *folds;
  uint32_t *children;
  GArray *of_the_vm; /* uint32_t */
} BlOutline;

BlOutline *bl_outline_new(const BlRecording *recording, BlRangeFigures *figures,
                          const BlOutlineOptions *options);
void bl_outline_unref(BlOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlOutline, bl_outline_unref)

/* What the row has in the column that sorts by `key`. */
BlRanked bl_outline_rank_row(const BlOutline *outline, const BlRecording *recording, const BlOutlineRow *row,
                             BlSortKey key, uint32_t item);

static inline const BlOutlineRow *bl_outline_row(const BlOutline *outline, guint position) {
  return &g_array_index(outline->rows, BlOutlineRow, position);
}
