/* The chain of work that an instant had to wait for: back through wake-ups and spawns, across nodes too.
 * Immutable. It reads the runs of each process on the path. */
#pragma once

#include "core/store/catalog/actor-list.h"

typedef enum {
  BL_PART_RUNNING,
  BL_PART_RUNNABLE,
  BL_PART_GC,
  BL_PART_NETWORK,
  BL_PART_TIMER,
  BL_PART_OTHER, /* waiting for something that was not recorded; on a critical path, also for a port */
  BL_N_CRITICAL_PARTS,
  /* Only the path of a request has these. */
  BL_PART_PORT = BL_N_CRITICAL_PARTS,
  BL_PART_QUEUED, /* behind other requests */
  BL_PART_SERVED, /* Another process ran for it. */
  BL_N_PARTS,
} BlPathPart;

extern const char *const bl_path_part_names[BL_N_PARTS];
extern const char *const bl_path_part_titles[BL_N_PARTS];

typedef struct {
  BlSpan span;
  uint32_t process;
  BlPathPart part;
} BlPathPiece;

typedef struct {
  uint32_t process;
  int64_t total_ns;
  int64_t of[BL_N_PARTS];
} BlPathShare;

typedef struct {
  BlSpan range;
  uint32_t process; /* to start from, or 0 for the last that did anything */
  uint32_t
      call; /* if not 0, start from the reply to that process's Nth slowest call, and end at its request */
} BlPathQuery;

/* Beyond this only the sums go on. */
#define BL_MOST_PATH_PIECES 2000000

typedef struct {
  BlActorList *actor_list;
  BlPathQuery query;
  char *obstacle; /* why there is no path, or NULL */
  char *origin;   /* "the last run of main <0.9.0>" */
  bool is_of_a_request;
  bool begins_at_a_pause; /* of the budget, through which it cannot be followed */
  BlSpan span;
  BlPathShare whole;
  GArray *shares; /* BlPathShare, the largest first */
  GArray *pieces; /* BlPathPiece, the latest first, with no gaps */
} BlPath;

BlPath *bl_path_find(BlReader *reader, BlActorList *actor_list, BlPathQuery query);

/* The path of a request, from its pieces (BlPathPiece). It takes both. */
BlPath *bl_path_new(BlActorList *actor_list, char *origin, GArray *pieces);
BlPath *bl_path_ref(BlPath *path);
void bl_path_unref(BlPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlPath, bl_path_unref)

/* NULL outside the pieces. */
const BlPathPiece *bl_path_piece_at(const BlPath *path, int64_t time_ns);

/* Its length, where it starts, and its parts, in a sentence or two. */
char *bl_path_describe(const BlPath *path);
