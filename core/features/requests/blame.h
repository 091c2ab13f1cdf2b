/* The largest single reason for some requests' time, in words. */
#pragma once

#include "core/features/requests/breakdown.h"

typedef struct {
  BlCharge charge;
  BlPathPart part;
  uint32_t function; /* the program's own that the time was spent in, or 0 */
  bool is_deferred;  /* as most of its pieces are */
  char *phrase; /* "in the queue of Shop.Cache, which was waiting in Shop.Repo.query/1 for another request" */
} BlBlame;

/* For the part of a charge by which each of these requests most exceeds one of the `usual`, which may be
 * NULL. The breakdown has kept its pieces. The phrase is NULL if it has none. */
BlBlame bl_blame_find(BlReader *reader, const BlRoutes *routes, const BlBreakdown *breakdown,
                      const BlBreakdown *usual);

/* The same for a part that the caller has chosen. */
BlBlame bl_blame_part(BlReader *reader, const BlRoutes *routes, const BlBreakdown *breakdown, BlCharge charge,
                      BlPathPart part);

static inline void bl_blame_clear(BlBlame *blame) {
  g_clear_pointer(&blame->phrase, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlBlame, bl_blame_clear)
