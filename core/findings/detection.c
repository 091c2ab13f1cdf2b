#include "core/findings/detection.h"

#include "core/features/budget/bursts.h"
#include "core/features/registry.h"
#include "core/findings/overhead.h"
#include "core/findings/walk.h"
#include "core/store/shared-work.h"

enum { MOST_BURSTS_EXAMINED = 6, MOST_PARTNERS = 8 };

typedef struct {
  const BlRangeSummary *summary;
  const BlDetector *const *detectors;
  gpointer states[BL_MOST_DETECTORS];
  GPtrArray *found[BL_MOST_DETECTORS];
} Conclusions;

/* Some detectors read their suspects again, so they conclude on several cores, each with its own reader and
 * texts. */
static void conclude(BlReader *reader, guint worker, guint index, gpointer data) {
  Conclusions *conclusions = data;
  const BlDetector *detector = conclusions->detectors[index];
  g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
  BlRangeSummary summary = *conclusions->summary;
  summary.reader = reader;
  summary.texts = texts;
  conclusions->found[index] = g_ptr_array_new();
  detector->conclude(conclusions->states[index],
                     &(BlDetection){&summary, detector, conclusions->found[index]});
  if (detector->end)
    detector->end(conclusions->states[index]);
}

static void run_detectors(BlRangeSummary *summary, const BlDetector *const *detectors, const bool *nodes,
                          GPtrArray *found) {
  Conclusions conclusions = {summary, .detectors = detectors};
  guint count = 0;
  while (detectors[count])
    count++;
  bl_walk_processes(summary, detectors, nodes, conclusions.states);
  bl_reader_share_work(summary->reader, count, conclude, &conclusions);
  for (guint i = 0; i < count; i++)
    g_ptr_array_extend_and_steal(found, conclusions.found[i]);
}

/* One fault, as all the bursts show it. */
typedef struct {
  BlFinding *worst;
  double worst_share; /* of its burst */
  BlSpan burst;
  BlSpan span;
  double cost_ns;
  int64_t bursts;
  bool is_serious;
} Fault;

static bool is_same_fault(const BlFinding *a, const BlFinding *b) {
  return a->detector == b->detector && a->node == b->node && g_str_equal(a->subject, b->subject);
}

/* Takes the finding. */
static void add_to_faults(GArray *faults, BlFinding *finding, BlSpan burst, BlSpan around) {
  guint place = 0;
  for (; place < faults->len; place++) {
    const BlFinding *known = g_array_index(faults, Fault, place).worst;
    if (is_same_fault(known, finding))
      break;
  }
  if (place == faults->len)
    g_array_append_vals(faults, &(Fault){.worst_share = -1, .span = around}, 1);
  Fault *fault = &g_array_index(faults, Fault, place);
  double share = (double)finding->cost_ns / (double)bl_span_length(burst);
  if (fault->bursts == 0 || fault->span.to_ns < around.to_ns) {
    fault->bursts++;
    fault->span = bl_span_join(fault->span, around);
    fault->cost_ns += share * (double)bl_span_length(around);
  }
  fault->is_serious |= finding->severity > BL_SEVERITY_INFO;
  if (share <= fault->worst_share) {
    bl_finding_free(finding);
    return;
  }
  g_clear_pointer(&fault->worst, bl_finding_free);
  fault->worst = finding;
  fault->worst_share = share;
  fault->burst = burst;
}

/* For each node, whether it is this one, or among those with which it has the most waits, either way. */
static bool *choose_partners(const BlRangeSummary *whole, uint32_t node) {
  uint32_t count = bl_recording_count_sources(whole->recording);
  bool *chosen = g_new0(bool, count);
  for (uint32_t best = node, round = 0; best < count && round <= MOST_PARTNERS; round++) {
    chosen[best] = true;
    best = count;
    double most_ns = BL_MENTIONED_SHARE * bl_summary_traced_ns(whole, node);
    for (uint32_t other = 0; other < count; other++) {
      double waits_ns = (double)bl_summary_blocked_on(&whole->nodes[node], other) +
                        (double)bl_summary_blocked_on(&whole->nodes[other], node);
      best = !chosen[other] && waits_ns > most_ns ? other : best;
      most_ns = best == other ? waits_ns : most_ns;
    }
  }
  return chosen;
}

/* A crowd that waits for another node shows only in its own node's bursts, however long the other's are. */
static bool is_shown_by(const BlRangeSummary *of_burst, uint32_t node, const BlFinding *finding) {
  return finding->node == node || (finding->detector->is_of_waits &&
                                   (double)bl_summary_blocked_on(&of_burst->nodes[node], finding->node) >=
                                       BL_SERIAL_WAITERS * (double)finding->cost_ns);
}

static void examine_burst(const BlRangeSummary *whole, uint32_t node, BlSpan burst, BlSpan around,
                          GArray *faults) {
  const BlDetector *detectors[BL_MOST_DETECTORS] = {0};
  int count = 0;
  for (const BlDetector *const *detector = bl_all_detectors(); *detector; detector++)
    if ((*detector)->is_by_burst)
      detectors[count++] = *detector;
  g_autoptr(BlRangeSummary) summary = bl_summary_new(whole->reader, (BlActorList *)whole->actor_list, burst);
  summary->stands_for_ns = bl_span_length(around);
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  g_autofree bool *nodes = choose_partners(whole, node);
  run_detectors(summary, detectors, nodes, found);
  bl_overhead_take_out(summary, found);
  for (guint i = 0; i < found->len; i++) {
    if (is_shown_by(summary, node, found->pdata[i]))
      add_to_faults(faults, found->pdata[i], burst, around);
    else
      bl_finding_free(found->pdata[i]);
  }
}

/* One burst among many may have been chance, unless it stands for a great deal. */
static BlFinding *conclude_fault(const Fault *fault, BlSpan range, guint examined) {
  BlFinding *finding = fault->worst;
  finding->span = fault->span;
  finding->cost_ns = (int64_t)MIN(fault->cost_ns, (double)bl_span_length(fault->span));
  finding->is_of_work = false;
  bl_finding_grade(finding, range,
                   fault->is_serious &&
                       (2 * fault->bursts >= examined || finding->cost_ns >= BL_WARNING_AT_ANY_SHARE_NS));
  g_autofree char *of_burst = g_steal_pointer(&finding->message);
  if (examined == 1)
    bl_finding_say(finding, "%s That was in one burst.", of_burst);
  else
    bl_finding_say(finding, "%s That was in one burst, and it showed in %s of the %s examined.", of_burst,
                   bl_format_count(fault->bursts).text, bl_format_count(examined).text);
  bl_finding_show(finding, "The figures are of the burst from %s to %s.",
                  bl_format_duration(fault->burst.from_ns).text, bl_format_duration(fault->burst.to_ns).text);
  return finding;
}

/* Takes the finding. Several nodes' bursts, and the whole range, can show one fault. */
static void keep_costlier(GPtrArray *found, BlFinding *finding) {
  for (guint i = 0; i < found->len; i++) {
    BlFinding *known = found->pdata[i];
    if (!is_same_fault(known, finding))
      continue;
    found->pdata[i] = known->cost_ns >= finding->cost_ns ? known : finding;
    bl_finding_free(found->pdata[i] == known ? finding : known);
    return;
  }
  g_ptr_array_add(found, finding);
}

static void examine_node(const BlRangeSummary *summary, uint32_t node, GPtrArray *found) {
  g_autoptr(GArray) bursts = bl_bursts_find(summary->reader, node, summary->range);
  for (guint i = bursts->len; i-- > 0;)
    if (bursts->len > 1 && bl_span_length(g_array_index(bursts, BlSpan, i)) < BL_WARNING_LEAST_NS)
      g_array_remove_index(bursts, i);
  const BlSpan *all = (const BlSpan *)bursts->data;
  guint examined = MIN(bursts->len, MOST_BURSTS_EXAMINED);
  g_autoptr(GArray) faults = g_array_new(FALSE, FALSE, sizeof(Fault));
  for (guint i = 0; i < examined; i++) {
    guint first = bursts->len * i / examined;
    guint limit = bursts->len * (i + 1) / examined;
    BlSpan around = {first > 0 ? all[first].from_ns : summary->range.from_ns,
                     limit < bursts->len ? all[limit].from_ns : summary->range.to_ns};
    examine_burst(summary, node, all[(first + limit) / 2], around, faults);
  }
  for (guint i = 0; i < faults->len; i++)
    keep_costlier(found, conclude_fault(&g_array_index(faults, Fault, i), summary->range, examined));
}

static int compare_ranks(gconstpointer a, gconstpointer b) {
  return BL_COMPARE((*(BlFinding *const *)a)->detector->rank, (*(BlFinding *const *)b)->detector->rank);
}

void bl_detect(BlRangeSummary *summary, GPtrArray *found) {
  run_detectors(summary, bl_all_detectors(), NULL, found);
  for (guint i = found->len; i-- > 0;) {
    const BlFinding *finding = found->pdata[i];
    if (finding->detector->is_by_burst && summary->nodes[finding->node].traced_share < 1)
      g_ptr_array_remove_index(found, i);
  }
  for (uint32_t node = 0; node < summary->recording->nodes->len; node++)
    if (summary->nodes[node].traced_share < 1)
      examine_node(summary, node, found);
  g_ptr_array_sort(found, compare_ranks);
}
