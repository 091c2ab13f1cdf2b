#include "core/features/requests/tail.h"

#include "core/base/units.h"

BlTail bl_tail_compare(BlReader *reader, const BlRoutes *routes, const BlRoute *route, const GArray *slow,
                       const char *adjective) {
  g_autoptr(GArray) typical =
      bl_route_dup_requests(reader, routes, route, BL_TYPICAL_REQUESTS, BL_MOST_COMPARED_REQUESTS);
  BlTail tail = {bl_breakdown_of(reader, routes, typical, false),
                 .slow = bl_breakdown_of(reader, routes, slow, true)};
  /* Where all are about as slow, the question is what takes the time in any. */
  bool stands_out = tail.slow.whole.total_ns / MAX(tail.slow.requests, 1) > 2 * route->latency.p50_ns;
  tail.blame = bl_blame_find(reader, routes, &tail.slow, stands_out ? &tail.typical : NULL);
  if (tail.blame.phrase)
    tail.sentence = g_strdup_printf(
        "%s of the %s %s’ time was %s.",
        bl_format_share(tail.blame.charge.of[tail.blame.part], tail.slow.whole.total_ns).text, adjective,
        route->kind == BL_ROUTE_OF_CALLS ? "calls" : "requests", tail.blame.phrase);
  return tail;
}

void bl_tail_clear(BlTail *tail) {
  bl_breakdown_clear(&tail->typical);
  bl_breakdown_clear(&tail->slow);
  bl_blame_clear(&tail->blame);
  g_clear_pointer(&tail->sentence, g_free);
}

BlIntervals *bl_route_dup_intervals(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                                    BlRequestChoice choice) {
  enum { MOST_REQUESTS = 200000 };
  g_autoptr(GArray) requests = bl_route_dup_requests(reader, routes, route, choice, MOST_REQUESTS);
  g_auto(BlBreakdown) breakdown = bl_breakdown_of(reader, routes, requests, true);
  BlIntervals *intervals = bl_intervals_new();
  for (guint i = 0; i < breakdown.pieces->len; i++) {
    const BlRequestPiece *piece = &g_array_index(breakdown.pieces, BlRequestPiece, i);
    bl_intervals_add(intervals, piece->is_held ? piece->behind : piece->process, piece->span);
  }
  bl_intervals_settle(intervals);
  return intervals;
}
