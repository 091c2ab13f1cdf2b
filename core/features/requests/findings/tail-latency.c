/* A route whose slowest hundredth is far slower than its typical request, again and again. */
#include "core/features/requests/tail.h"
#include "core/findings/finding.h"

enum { MOST_EXAMINED = 6 };

typedef struct {
  int64_t count;
  int64_t length_ns; /* in which any slow request was under way */
  BlSpan span;
} Episodes;

static Episodes find_episodes(const GArray *slow) {
  Episodes episodes = {0};
  for (guint i = 0; i < slow->len; i++) {
    BlSpan span = g_array_index(slow, BlRequest, i).span;
    episodes.count += i == 0 || span.from_ns > episodes.span.to_ns + BL_TAIL_LEAST_NS;
    episodes.length_ns += MAX(span.to_ns - MAX(span.from_ns, episodes.span.to_ns), 0);
    episodes.span = i ? bl_span_join(episodes.span, span) : span;
  }
  return episodes;
}

/* The calls to a server are not reported beside the requests that wait for it. */
static bool is_reported(const BlDetection *detection, const BlRoute *route, const BlBlame *blame) {
  for (guint i = 0; route->kind == BL_ROUTE_OF_CALLS && i < detection->found->len; i++) {
    const BlFinding *other = detection->found->pdata[i];
    if (other->process == blame->charge.process)
      return true;
  }
  return false;
}

static void judge(BlDetection *detection, const BlRoutes *routes, const BlRoute *route) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GArray) late = bl_route_dup_requests_within(
      summary->reader, routes, route, (BlSpan){route->latency.p99_ns / 2, BL_TIME_MAX}, G_MAXUINT16);
  Episodes episodes = find_episodes(late);
  if (episodes.count < BL_TAIL_EPISODES)
    return;
  g_autoptr(GArray) slow =
      bl_route_dup_requests(summary->reader, routes, route, BL_SLOWEST_REQUESTS, BL_MOST_COMPARED_REQUESTS);
  g_auto(BlTail) tail = bl_tail_compare(summary->reader, routes, route, slow, "slowest");
  const BlCharge *charge = &tail.blame.charge;
  if (!tail.sentence || (route->kind == BL_ROUTE_OF_CALLS && tail.blame.is_deferred) ||
      is_reported(detection, route, &tail.blame))
    return;
  uint32_t node = charge->role ? bl_role(routes->roles, charge->role)->node : 0;
  if (node >= summary->recording->nodes->len)
    return;
  BlFinding *finding = bl_detection_add(detection, node, charge->process, episodes.span, episodes.length_ns);
  if (charge->role && !charge->process)
    bl_finding_widen(finding, summary, charge->role);
  bl_finding_grade(finding, summary->range, true);
  finding->comes_last = true;
  finding->request = g_intern_string(route->name);
  bl_finding_set_subject(finding, route->name);
  bl_finding_say(finding, "%s has a p99 of %s and a p50 of %s: %s", route->name,
                 bl_format_duration(route->latency.p99_ns).text,
                 bl_format_duration(route->latency.p50_ns).text, tail.sentence);
  bl_finding_show(finding, "Of its %s, the slowest took %s. It was slow %s.",
                  bl_format_count(route->latency.count).text, bl_format_duration(route->latency.max_ns).text,
                  bl_format_plural(episodes.count, "time", "times").text);
  finding->advice =
      tail.blame.part == BL_PART_QUEUED ? "Take the slow work out of that server, so that the quick requests "
                                          "do not stand behind it, or have more of it."
      : tail.blame.part == BL_PART_GC
          ? "Keep less on that process’s heap, such as by moving its data to ETS or persistent_term."
      : tail.blame.part == BL_PART_RUNNABLE
          ? "The schedulers were busy with other work then. Find that work in the flame graph of those "
            "moments, or add cores."
          : "Look at one of the slowest on the Requests page, or with export waterfall.";
}

static void conclude(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  int examined = 0;
  for (guint i = 0; i < summary->routes->list->len && examined < MOST_EXAMINED; i++) {
    const BlRoute *route = summary->routes->list->pdata[i];
    const BlLatency *latency = &route->latency;
    if (route->kind != BL_ROUTE_OF_SPANS && !route->is_of_the_vm && latency->count >= BL_TAIL_REQUESTS &&
        latency->p99_ns >= BL_TAIL_LEAST_NS && latency->p99_ns / BL_TAIL_RATIO >= latency->p50_ns) {
      examined++;
      judge(detection, summary->routes, route);
    }
  }
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->node->contents & BL_HAS_SPANS ? NULL : bl_explain_lack_of_messages(node);
}

const BlDetector bl_tail_detector = {
    .kind = "tail_latency",
    .title = "Slow tail",
    .rank = 95,
    .symptoms = "serial_bottleneck",
    .explain_lack = explain_lack,
    .conclude = conclude,
};
