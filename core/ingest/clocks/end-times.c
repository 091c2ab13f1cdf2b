#include "core/ingest/clocks/end-times.h"

#include "core/ingest/clocks/offsets.h"

#define MOST_DRIFT 2e-4

static long double align(const BlNode *node, int64_t time_ns) {
  return (long double)node->origin_ns + node->clock_offset_ns + bl_drift_correct(node, time_ns);
}

long double bl_end_time(const BlEndTimes *times, const BlEvent *end) {
  return align(bl_end_node(times, end), end->end.time_ns);
}

long double bl_end_burst_start(const BlEndTimes *times, const BlEvent *end) {
  uint32_t node = times->actor_table->places[end->subject].node;
  return align(bl_end_node(times, end),
               bl_burst_starts_find(times->burst_starts->pdata[node], end->end.time_ns));
}

/* How far the two clocks may be apart. Those that the recorder measured may have drifted since. */
static long double doubt_between(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive) {
  const BlNode *from = bl_end_node(times, send);
  const BlNode *to = bl_end_node(times, receive);
  long double drift_ns = from->facts.recorder ? (long double)send->end.time_ns * MOST_DRIFT : 0;
  return from == to ? 0 : drift_ns + MAX(from->error_ns, 0) + MAX(to->error_ns, 0);
}

/* By how long the receive seems to come before the earliest time at which the send can have been made. */
static long double lead_on_send(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive) {
  return bl_end_time(times, send) - send->end.lateness_ns - bl_end_time(times, receive);
}

bool bl_end_could_cause(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive) {
  return lead_on_send(times, send, receive) <= doubt_between(times, send, receive);
}

bool bl_end_may_have_arrived_unseen(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive) {
  return bl_end_time(times, send) < bl_end_burst_start(times, receive) + doubt_between(times, send, receive);
}

bool bl_ends_could_be_a_pair(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive) {
  return bl_end_could_cause(times, send, receive) &&
         bl_end_burst_start(times, receive) - bl_end_time(times, send) <=
             BL_LONGEST_STOP_NS + doubt_between(times, send, receive);
}

bool bl_end_lacks_its_send(const BlEndTimes *times, const BlEvent *send, const BlEvent *receive,
                           const BlEvent *next) {
  const char *host = bl_end_node(times, send)->facts.host;
  long double early_ns = lead_on_send(times, send, receive);
  return early_ns > 0 && next &&
         ((host && host == bl_end_node(times, receive)->facts.host) ||
          -lead_on_send(times, send, next) < early_ns);
}
