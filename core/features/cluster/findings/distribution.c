#include "core/features/cluster/node-traffic.h"
#include "core/findings/finding.h"
#include "core/findings/samples.h"

typedef struct {
  int64_t count;
  int64_t total_ns;
  int64_t longest_ns;
  uint32_t label; /* of the send that took that long; 0 if it was before the recording */
} Suspensions;

static gpointer begin(const BlRangeSummary *summary) {
  return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void see(gpointer by_process, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  if (!bl_run_is_suspended(process_run->run))
    return;
  gpointer key = GUINT_TO_POINTER(process_run->process->id);
  if (!g_hash_table_contains(by_process, key))
    g_hash_table_insert(by_process, key, g_new0(Suspensions, 1));
  Suspensions *sum = g_hash_table_lookup(by_process, key);
  int64_t length_ns = bl_span_length(bl_span_clip(process_run->run->wait, summary->range));
  sum->count++;
  sum->total_ns += length_ns;
  sum->label = length_ns > sum->longest_ns ? process_run->run->last_send.label : sum->label;
  sum->longest_ns = MAX(sum->longest_ns, length_ns);
}

static void merge(gpointer by_process, const BlRangeSummary *summary, gpointer next) {
  bl_findings_merge_tables(by_process, next, NULL, NULL);
}

static BlFlow find_heaviest_link(const BlRangeSummary *summary, uint32_t node) {
  g_autoptr(GArray) flows = bl_node_traffic_find(summary->reader, summary->range);
  BlFlow heaviest = {.to = BL_NO_NODE};
  for (guint i = 0; i < flows->len; i++) {
    BlFlow flow = g_array_index(flows, BlFlow, i);
    heaviest = flow.from == node && flow.to != node && flow.bytes > heaviest.bytes ? flow : heaviest;
  }
  return heaviest;
}

/* The link whose queue was at the VM's limit for longest, by the samples. */
typedef struct {
  BlEpisode episode;
  uint32_t series;
  const char *peer;
  double peak_bytes;
  double limit_bytes;
} Jam;

static Jam find_jam(const BlRangeSummary *summary, const BlNodeSummary *node) {
  const GArray *all = summary->recording->series;
  Jam jam = {0};
  for (guint i = 0; i < all->len; i++) {
    const BlSeries *series = &g_array_index(all, BlSeries, i);
    if (series->metric == BL_METRIC_DISTRIBUTION_LIMIT && bl_samples_find_node(summary, series) == node) {
      BlSlicedSeries limit = bl_samples_read(summary, series);
      jam.limit_bytes = bl_slices_peak(&limit);
    }
  }
  for (guint i = 0; jam.limit_bytes > 0 && i < all->len; i++) {
    const BlSeries *series = &g_array_index(all, BlSeries, i);
    if (series->metric != BL_METRIC_DISTRIBUTION_QUEUE || bl_samples_find_node(summary, series) != node)
      continue;
    BlSlicedSeries queue = bl_samples_read(summary, series);
    BlEpisode episode = {.range = summary->range};
    for (int slice = 0; slice < BL_SLICES; slice++)
      if (queue.of[slice] >= jam.limit_bytes)
        bl_episode_add(&episode, slice, 1);
    if (episode.slices > jam.episode.slices)
      jam = (Jam){episode, i + 1, series->subject, bl_slices_peak(&queue), jam.limit_bytes};
  }
  return jam;
}

/* Where preemptions are inferred and every scheduler is busy, a sender that was only preempted looks the
 * same. */
static BlEpisode find_suspensions(const BlRangeSummary *summary, const BlNodeSummary *node) {
  BlEpisode episode = {.range = summary->range};
  bool is_sure = !(node->node->contents & BL_HAS_GUESSED_STATES);
  for (int slice = 0; slice < BL_SLICES; slice++)
    if (node->suspended.of[slice] > 0 &&
        (is_sure || node->normal.busy.of[slice] < BL_BUSY_SHARE * bl_summary_capacity(node)))
      bl_episode_add(&episode, slice, node->suspended.of[slice]);
  return episode;
}

static void tell_of_sender(BlFinding *finding, const BlRangeSummary *summary, const Suspensions *worst,
                           uint32_t senders) {
  bl_finding_say(
      finding, "%s was suspended for %s in sends to another node, because the distribution buffer was full.",
      bl_summary_name_process(summary, finding->process), bl_format_duration(worst->total_ns).text);
  bl_finding_show(finding, "That happened %s, the longest for %s %s %s. It happened to %s in all.",
                  bl_format_plural(worst->count, "time", "times").text,
                  bl_format_duration(worst->longest_ns).text, worst->label ? "in sending" : "from before",
                  worst->label ? bl_reader_spell_label(summary->reader, worst->label) : "the recording",
                  bl_format_plural(senders, "process", "processes").text);
}

static void conclude_node(BlDetection *detection, const BlNodeSummary *node, GHashTable *by_process) {
  const BlRangeSummary *summary = detection->summary;
  Jam jam = find_jam(summary, node);
  BlEpisode episode = find_suspensions(summary, node);
  g_autoptr(BlIdSet) senders = bl_id_set_new();
  Suspensions worst = {0};
  uint32_t worst_id = 0;
  for (uint32_t id = 1; episode.slices > 0 && id < summary->actor_list->limit; id++) {
    const Suspensions *sum = g_hash_table_lookup(by_process, GUINT_TO_POINTER(id));
    /* With neither its send nor a full buffer to show, it may have been suspended for anything. */
    if (!sum || summary->actor_list->actors[id].node != node->id || (!sum->label && !jam.series))
      continue;
    bl_id_set_put(senders, id, true);
    worst_id = sum->total_ns > worst.total_ns ? id : worst_id;
    worst = sum->total_ns > worst.total_ns ? *sum : worst;
  }
  BlFlow link = worst_id ? find_heaviest_link(summary, node->id) : (BlFlow){.to = BL_NO_NODE};
  if (link.to == BL_NO_NODE && !jam.series)
    return;
  episode = worst_id ? episode : jam.episode;
  BlFinding *finding =
      bl_detection_add(detection, node->id, worst_id, episode.span, (int64_t)episode.lost_ns);
  bl_id_set_unref(finding->involved);
  finding->involved = bl_id_set_ref(senders);
  finding->series = jam.series;
  if (worst_id)
    tell_of_sender(finding, summary, &worst, bl_id_set_count(senders));
  else
    bl_finding_say(
        finding, "The distribution buffer from %s to %s was full for %s, which suspends whoever sends there.",
        node->node->name, jam.peer, bl_format_duration(bl_episode_length(&jam.episode)).text);
  if (jam.series)
    bl_finding_show(finding, "The queue to %s reached %s, and the limit is %s.", jam.peer,
                    bl_format_bytes((int64_t)jam.peak_bytes).text,
                    bl_format_bytes((int64_t)jam.limit_bytes).text);
  else
    bl_finding_show(finding, "The heaviest link from %s is to %s, with %s in %s.", node->node->name,
                    bl_recording_node_name(summary->recording, link.to), bl_format_bytes(link.bytes).text,
                    bl_format_plural(link.count, "message", "messages").text);
  finding->advice =
      "Send less, or wait for acknowledgements. See whether the other node or the network keeps up. "
      "A larger buffer (+zdbbl) helps with bursts.";
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->has_samples ? NULL : bl_explain_lack_of_messages(node);
}

static void conclude(gpointer by_process, BlDetection *detection) {
  for (uint32_t id = 0; id < detection->summary->recording->nodes->len; id++)
    conclude_node(detection, &detection->summary->nodes[id], by_process);
}

const BlDetector bl_distribution_detector = {
    .kind = "busy_distribution",
    .title = "Busy distribution",
    .rank = 30,
    .symptoms = "large_messages growing_backlog serial_bottleneck",
    .explain_lack = explain_lack,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = (GDestroyNotify)g_hash_table_unref,
};
