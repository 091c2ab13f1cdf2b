/* Who holds memory at the end of a range, and by how much that grew within it. */
#pragma once

#include "core/analysis/roles.h"
#include "core/features/memory/node-memory.h"

typedef enum {
  BL_HOLDER_PROCESS,  /* its heaps and its mailbox */
  BL_HOLDER_ROLE,     /* the same, for several processes */
  BL_HOLDER_BINARIES, /* that a process, or a role, keeps alive */
  BL_HOLDER_TABLE,
  BL_HOLDER_PERSISTENT_TERMS,
  BL_HOLDER_ATOMS,
  BL_HOLDER_CODE,
  BL_HOLDER_OTHER,
  BL_N_HOLDER_KINDS,
} BlHolderKind;

/* The name of the one holder that is no part of the VM's total. */
#define BL_RESIDENT_GAP "resident beyond the VM’s total"

extern const char *const bl_holder_kind_names[BL_N_HOLDER_KINDS];

typedef struct {
  BlHolderKind kind;
  char *name;
  char *owner; /* a table's, a process's parent, or a role's; or NULL */
  uint32_t node;
  uint32_t process; /* or a table's owner; 0 if it has none */
  uint32_t role;    /* if it is of a whole one; else 0 */
  int64_t bytes;
  int64_t growth_bytes;
  bool is_estimate;
  /* BlTimedValue */
  GArray *sizes;
  GArray *used;   /* without the empty room on heaps; NULL for a holder that has none */
  GArray *counts; /* of a process's messages, a role's members or a table's objects; likewise */
} BlHolder;

typedef struct {
  GPtrArray *list; /* BlHolder: the largest growth first, and then the largest */
  GArray *nodes;   /* BlNodeMemory */
} BlHolders;

/* It reads every row up to the end of the range. */
BlHolders *bl_holders_find(BlReader *reader, const BlRoles *roles, BlSpan range);
void bl_holders_free(BlHolders *holders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlHolders, bl_holders_free)

static inline const BlNodeMemory *bl_holders_node(const BlHolders *holders, uint32_t node) {
  return &g_array_index(holders->nodes, BlNodeMemory, node);
}

/* "the table sessions", "the binaries of cache <0.90.0>" */
char *bl_holder_dup_phrase(const BlHolder *holder, const BlActorList *actor_list);
