#include "core/ingest/clocks/offsets.h"

#include "core/base/units.h"
#include "core/base/warnings.h"

#include <math.h>

/* Its mantissa holds any time exactly, and it has infinities. */
typedef long double Time;

typedef struct {
  BlRecording *recording;
  uint32_t count;
  Time *leads; /* [a × count + b]: the most that a's offset can exceed b's */
  bool *is_placed;
} Solver;

typedef struct {
  Time low, high;
} Bounds;

static Time *lead(const Solver *solver, uint32_t a, uint32_t b) {
  return &solver->leads[(size_t)a * solver->count + b];
}

static BlNode *node_of(const Solver *solver, uint32_t id) {
  return bl_recording_node(solver->recording, id);
}

/* Floyd and Warshall's. False if no offsets let every message arrive at most `slack_ns` before its send. */
static bool find_leads(const Solver *solver, const GArray *trips, Time slack_ns) {
  for (uint32_t a = 0; a < solver->count; a++)
    for (uint32_t b = 0; b < solver->count; b++)
      *lead(solver, a, b) = a == b ? 0 : INFINITY;
  for (guint i = 0; i < trips->len; i++) {
    const BlTrip *trip = &g_array_index(trips, BlTrip, i);
    Time lead_ns = slack_ns + bl_trip_length(trip, solver->recording) + node_of(solver, trip->to)->origin_ns -
                   node_of(solver, trip->from)->origin_ns;
    *lead(solver, trip->from, trip->to) = MIN(*lead(solver, trip->from, trip->to), lead_ns);
  }
  for (uint32_t via = 0; via < solver->count; via++) {
    for (uint32_t a = 0; a < solver->count; a++) {
      for (uint32_t b = 0; isfinite(*lead(solver, a, via)) && b < solver->count; b++)
        if (isfinite(*lead(solver, via, b)))
          *lead(solver, a, b) = MIN(*lead(solver, a, b), *lead(solver, a, via) + *lead(solver, via, b));
      if (*lead(solver, a, a) < 0)
        return false;
    }
  }
  return true;
}

static Bounds bounds_against(const Solver *solver, uint32_t id, uint32_t other) {
  Time offset_ns = node_of(solver, other)->clock_offset_ns;
  return (Bounds){offset_ns - *lead(solver, other, id), offset_ns + *lead(solver, id, other)};
}

static bool is_bounded(Bounds bounds) {
  return isfinite(bounds.low) || isfinite(bounds.high);
}

/* A monotonic clock starts anywhere, so a bound on one side says more than the offset that it has. */
static bool fits_as_it_is(const BlNode *node, Bounds bounds) {
  return is_bounded(bounds) && node->clock_offset_ns >= bounds.low && node->clock_offset_ns <= bounds.high &&
         (node->clock == BL_CLOCK_WALL || isfinite(bounds.high - bounds.low));
}

/* The one that the most others agree with, so that a single wrong clock is the one that moves. */
static uint32_t choose_reference(const Solver *solver) {
  uint32_t best = solver->count;
  int64_t best_score = -1;
  for (uint32_t id = 0; id < solver->count; id++) {
    int64_t score = node_of(solver, id)->clock == BL_CLOCK_WALL ? solver->count : 0;
    for (uint32_t other = 0; other < solver->count; other++)
      score += other != id && fits_as_it_is(node_of(solver, other), bounds_against(solver, other, id));
    if (!solver->is_placed[id] && score > best_score) {
      best = id;
      best_score = score;
    }
  }
  return best;
}

/* Those that can stay go first, and then those that are bounded on both sides. */
static uint32_t choose_next(const Solver *solver, const Bounds *bounds) {
  uint32_t best = solver->count;
  int best_score = 0;
  for (uint32_t id = 0; id < solver->count; id++) {
    int score = 4 * fits_as_it_is(node_of(solver, id), bounds[id]) + !!isfinite(bounds[id].low) +
                !!isfinite(bounds[id].high);
    if (!solver->is_placed[id] && score > best_score) {
      best = id;
      best_score = score;
    }
  }
  return best;
}

static void place(const Solver *solver, uint32_t id, Bounds bounds, uint32_t reference, Time slack_ns) {
  BlNode *node = node_of(solver, id);
  Time offset_ns = isfinite(bounds.low) ? bounds.low : bounds.high;
  if (isfinite(bounds.high - bounds.low))
    offset_ns = floorl((bounds.low + bounds.high) / 2);
  if (fits_as_it_is(node, bounds) && node->fit == BL_FIT_MEASURED && !isfinite(bounds.high - bounds.low))
    return;
  if (!fits_as_it_is(node, bounds))
    node->clock_offset_ns = node->estimate_ns = (int64_t)CLAMP(offset_ns, (Time)INT64_MIN, (Time)INT64_MAX);
  Bounds known = bounds_against(solver, id, reference);
  Time error_ns = MAX(known.high - node->clock_offset_ns, node->clock_offset_ns - known.low) + slack_ns;
  node->fit = isfinite(error_ns) ? BL_FIT_BOTH_WAYS : BL_FIT_ONE_WAY;
  node->error_ns = isfinite(error_ns) ? (int64_t)MIN(error_ns, (Time)BL_TIME_MAX) : BL_UNKNOWN;
}

static void place_around(const Solver *solver, uint32_t reference, Time slack_ns) {
  g_autofree Bounds *bounds = g_new(Bounds, solver->count);
  for (uint32_t id = 0; id < solver->count; id++)
    bounds[id] = (Bounds){-INFINITY, INFINITY};
  for (uint32_t id = reference; id < solver->count; id = choose_next(solver, bounds)) {
    if (id != reference) {
      place(solver, id, bounds[id], reference, slack_ns);
      node_of(solver, reference)->fit = BL_FIT_REFERENCE;
      node_of(solver, reference)->error_ns = 0;
    }
    solver->is_placed[id] = true;
    for (uint32_t other = 0; other < solver->count; other++) {
      Bounds more = bounds_against(solver, other, id);
      bounds[other] = (Bounds){MAX(bounds[other].low, more.low), MIN(bounds[other].high, more.high)};
    }
  }
}

static void warn_of_strangers(const BlRecording *recording) {
  bool has_wall_clock = false;
  for (guint id = 0; id < recording->nodes->len; id++)
    has_wall_clock |= bl_recording_node(recording, id)->clock == BL_CLOCK_WALL;
  for (guint id = 0; has_wall_clock && id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    if (node->clock == BL_CLOCK_MONOTONIC && node->fit <= BL_FIT_REFERENCE)
      bl_warn(recording->warnings, "mixed_clocks", 1,
              "%s is on the monotonic clock and other nodes are on the wall clock, so it is drawn from time "
              "zero.",
              node->name);
  }
}

/* It leaves the leads that go with it. */
static Time find_slack(const Solver *solver, const GArray *trips) {
  enum { FIRST_SLACK_NS = 1000 };
  Time slack_ns = 0;
  while (!find_leads(solver, trips, slack_ns))
    slack_ns = MAX(2 * slack_ns, FIRST_SLACK_NS);
  return slack_ns;
}

/* A clock that jumps is no better for a drift, so drifts are kept only if they take away most of the slack.
 */
static Time correct_drifts(const Solver *solver, GArray *trips, Time slack_ns) {
  bl_drift_estimate(solver->recording, trips);
  bool is_better = 4 * find_slack(solver, trips) < slack_ns;
  for (uint32_t id = 0; id < solver->count; id++) {
    BlNode *node = node_of(solver, id);
    node->drift = is_better && node->duration_ns < BL_TIME_MAX / 2 ? node->drift : 0;
    if (node->drift == 0)
      continue;
    node->duration_ns = bl_drift_correct(node, node->duration_ns);
    bl_warn(solver->recording->warnings, "clock_drift", 1,
            "The clock of %s runs %s by %s a second, so its times have been corrected.", node->name,
            node->drift > 0 ? "slow" : "fast", bl_format_duration(llround(fabs(node->drift) * 1e9)).text);
  }
  return find_slack(solver, trips);
}

/* The VM stamps a send to another node once it is made, and the system may pause the sender before that. On
 * one host there is one clock, so that is all that a little slack can mean. */
static bool is_only_a_late_stamp(const BlRecording *recording, Time slack_ns) {
  const char *host = bl_recording_node(recording, 0)->facts.host;
  for (uint32_t id = 1; host && id < recording->nodes->len; id++)
    host = bl_recording_node(recording, id)->facts.host == host ? host : NULL;
  return host && slack_ns < BL_LONGEST_STOP_NS;
}

void bl_offsets_estimate(BlRecording *recording, GArray *trips) {
  uint32_t count = trips->len > 0 ? recording->nodes->len : 0;
  g_autofree Time *leads = g_new(Time, (size_t)count * count + 1);
  g_autofree bool *is_placed = g_new0(bool, count + 1);
  Solver solver = {recording, count, leads, is_placed};
  Time slack_ns = find_slack(&solver, trips);
  if (slack_ns > 0)
    slack_ns = correct_drifts(&solver, trips, slack_ns);
  for (uint32_t reference; (reference = choose_reference(&solver)) < count;)
    place_around(&solver, reference, slack_ns);
  if (slack_ns > 0 && !is_only_a_late_stamp(recording, slack_ns))
    bl_warn(recording->warnings, "clock_drift", 1,
            "The nodes’ clocks drift or jump, so some messages seem to arrive up to %s before they are sent.",
            bl_format_duration((int64_t)MIN(slack_ns, (Time)BL_TIME_MAX)).text);
  warn_of_strangers(recording);
}
