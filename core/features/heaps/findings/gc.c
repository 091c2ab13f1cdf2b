#include "core/findings/finding.h"

typedef struct {
  int64_t count;
  int64_t total_ns;
  int64_t pauses; /* long ones */
  int64_t paused_ns;
  BlSpan span;
  BlSpan longest;
  uint32_t process; /* that had that */
} Collections;

static gpointer begin(const BlRangeSummary *summary) {
  return g_new0(Collections, summary->roles->all->len);
}

static void add_collections(Collections *sum, const Collections *more) {
  if (more->count == 0)
    return;
  sum->span = sum->count ? bl_span_join(sum->span, more->span) : more->span;
  sum->count += more->count;
  sum->total_ns += more->total_ns;
  sum->pauses += more->pauses;
  sum->paused_ns += more->paused_ns;
  if (bl_span_length(more->longest) > bl_span_length(sum->longest)) {
    sum->longest = more->longest;
    sum->process = more->process;
  }
}

static void see(gpointer of_role, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  uint32_t id = process_run->process->id;
  for (guint i = 0; i < process_run->run->collections->len; i++) {
    BlSpan span = bl_span_clip(g_array_index(process_run->run->collections, BlSpan, i), summary->range);
    int64_t length_ns = bl_span_length(span);
    bool is_pause = length_ns >= BL_GC_PAUSE_NS;
    add_collections(
        (Collections *)of_role + bl_summary_role_of(summary, id),
        &(Collections){length_ns > 0, length_ns, is_pause, is_pause ? length_ns : 0, span, span, id});
  }
}

static void merge(gpointer of_role, const BlRangeSummary *summary, gpointer next) {
  for (uint32_t role = 0; role < summary->roles->all->len; role++)
    add_collections((Collections *)of_role + role, (const Collections *)next + role);
}

static void conclude_role(BlDetection *detection, uint32_t role, const Collections *sum) {
  const BlRangeSummary *summary = detection->summary;
  uint32_t node = bl_role(summary->roles, role)->node;
  int64_t running_ns = summary->of_role[role].running_ns;
  int64_t net_ns = sum->total_ns - sum->count * BL_GC_TRACING_NS;
  bool is_large_share = (double)net_ns >= BL_GC_SHARE * (double)running_ns;
  if (sum->count == 0 || (!is_large_share && sum->pauses == 0))
    return;
  BlFinding *finding =
      bl_detection_add(detection, node, sum->process, sum->span,
                       bl_summary_elapsed(summary, node, is_large_share ? net_ns : sum->paused_ns));
  bl_finding_widen(finding, summary, role);
  if (sum->pauses > 1 || sum->paused_ns >= 2 * BL_GC_PAUSE_NS)
    bl_finding_grade(finding, summary->range, true);
  bl_finding_say(finding, "%s spent %s of its running time collecting garbage, in pauses of up to %s.",
                 bl_summary_name_role(summary, role),
                 bl_format_share(sum->total_ns, MAX(running_ns, sum->total_ns)).text,
                 bl_format_duration(bl_span_length(sum->longest)).text);
  bl_finding_show(finding, "%s took %s in all. The longest began at %s.",
                  bl_format_plural(sum->count, "collection", "collections").text,
                  bl_format_duration(sum->total_ns).text,
                  bl_format_instant(sum->longest.from_ns, sum->longest.from_ns).text);
  finding->advice =
      bl_span_length(sum->longest) >= BL_LONG_RUN_NS
          ? "Its heap is large. Keep the data in ETS or persistent_term, or split it among processes, "
            "and do not force collections."
          : "Build less garbage, or start it with a larger min_heap_size so that it collects less often.";
}

static void conclude(gpointer of_role, BlDetection *detection) {
  for (uint32_t role = 1; role < detection->summary->roles->all->len; role++)
    conclude_role(detection, role, (Collections *)of_role + role);
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->node->contents & (BL_HAS_GC | BL_HAS_GC_TRACED)
             ? bl_explain_lack_of_runs(node)
             : "collections: the recorder's aspect gc, or the trace flag garbage_collection";
}

const BlDetector bl_gc_detector = {
    .kind = "gc_pressure",
    .title = "GC pressure",
    .rank = 70,
    .is_by_burst = true,
    .symptoms = "serial_bottleneck scheduler_imbalance scheduler_saturation",
    .explain_lack = explain_lack,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = g_free,
};
