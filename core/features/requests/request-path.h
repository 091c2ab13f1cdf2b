/* Where one request's time went. It walks back from the request's end. At each wait it goes over to the
 * process that ended it, and comes back at the moment at which that one was asked. So the pieces cover the
 * request with no gap. docs/reference/requests.md has the rules by which time at a server counts as queued.
 */
#pragma once

#include "core/features/requests/lives.h"
#include "core/features/requests/routes.h"

typedef struct {
  BlSpan span;
  uint32_t process; /* that it is charged to; 0 if that is not known */
  BlPathPart part;
  uint32_t function; /* where that waited, or 0 */
  uint32_t behind;   /* of time in a queue: the process whose turn it was, or 0 */
  bool is_held;      /* likewise: the server was idle, and that process held what was asked for */
  bool
      is_deferred; /* A server waited for someone whom it had not asked, as a queue does for its producers. */
} BlRequestPiece;

/* Appends the pieces (BlRequestPiece), the latest first. The window of the lives holds the request. */
void bl_request_walk(BlLives *lives, const BlRoutes *routes, const BlRequest *request, GArray *pieces);
