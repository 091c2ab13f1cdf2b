#include "core/ingest/clocks/drift.h"

enum { FEWEST_TRIPS_EACH_WAY = 3, STEPS = 80 };

/* The VM itself slews its clock by no more than this. */
#define MOST_DRIFT 0.01

/* The trips between two nodes, in both directions. */
typedef struct {
  const BlTrip *trips;
  guint count;
} Link;

static uint64_t key_of(const BlTrip *trip) {
  return (uint64_t)MIN(trip->from, trip->to) << 32 | MAX(trip->from, trip->to);
}

static int compare_trips(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(key_of(a), key_of(b));
}

static GArray *dup_links(GArray *trips) {
  GArray *links = g_array_new(FALSE, FALSE, sizeof(Link));
  g_array_sort(trips, compare_trips);
  for (guint first = 0; first < trips->len;) {
    Link link = {&g_array_index(trips, BlTrip, first), 0};
    guint forwards = 0;
    for (; first < trips->len && key_of(link.trips + link.count) == key_of(link.trips); first++)
      forwards += link.trips[link.count++].from == link.trips->from;
    if (MIN(forwards, link.count - forwards) >= FEWEST_TRIPS_EACH_WAY)
      g_array_append_val(links, link);
  }
  return links;
}

/* The fastest trip there plus the fastest back, if the node had this drift. Below 0, no offset fits. */
static double find_room(const BlRecording *recording, const Link *link, BlNode *node, double drift) {
  double least_ns[] = {INFINITY, INFINITY};
  node->drift = drift;
  for (const BlTrip *trip = link->trips; trip < link->trips + link->count; trip++) {
    double *least = &least_ns[trip->from == link->trips->from];
    *least = MIN(*least, (double)bl_trip_length(trip, recording));
  }
  return least_ns[0] + least_ns[1];
}

/* The room is concave in the drift, so a ternary search finds its peak. */
static void fit(const BlRecording *recording, const Link *link, BlNode *node, const BlNode *neighbour) {
  if (find_room(recording, link, node, 0) >= 0 || find_room(recording, link, node, neighbour->drift) >= 0)
    return;
  double low = -MOST_DRIFT;
  double high = MOST_DRIFT;
  for (int step = 0; step < STEPS; step++) {
    double third = (high - low) / 3;
    if (find_room(recording, link, node, low + third) < find_room(recording, link, node, high - third))
      low += third;
    else
      high -= third;
  }
  node->drift = low;
}

void bl_drift_estimate(BlRecording *recording, GArray *trips) {
  g_autoptr(GArray) links = dup_links(trips);
  g_autofree bool *is_fitted = g_new0(bool, recording->nodes->len);
  for (uint32_t reference = 0; reference < recording->nodes->len; reference++) {
    bool has_spread = !is_fitted[reference];
    for (is_fitted[reference] = true; has_spread;) {
      has_spread = false;
      for (guint i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        uint32_t known = is_fitted[link->trips->from] ? link->trips->from : link->trips->to;
        uint32_t next = link->trips->from + link->trips->to - known;
        if (!is_fitted[known] || is_fitted[next])
          continue;
        fit(recording, link, bl_recording_node(recording, next), bl_recording_node(recording, known));
        is_fitted[next] = has_spread = true;
      }
    }
  }
}
