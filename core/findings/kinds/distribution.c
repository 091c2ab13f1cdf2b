#include "core/analysis/node-traffic.h"
#include "core/findings/finding.h"

typedef struct {
  int64_t count;
  int64_t total_ns;
  int64_t longest_ns;
  uint32_t label; /* of the send that took that long */
} Suspensions;

static gpointer begin(const BlSurvey *survey) {
  return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void see(gpointer by_process, const BlSurvey *survey, const BlStride *stride) {
  if (!bl_turn_is_suspended(stride->turn))
    return;
  gpointer key = GUINT_TO_POINTER(stride->process->id);
  if (!g_hash_table_contains(by_process, key))
    g_hash_table_insert(by_process, key, g_new0(Suspensions, 1));
  Suspensions *sum = g_hash_table_lookup(by_process, key);
  int64_t length_ns = bl_span_length(bl_span_clip(stride->turn->wait, survey->range));
  sum->count++;
  sum->total_ns += length_ns;
  sum->label = length_ns > sum->longest_ns ? stride->turn->last_send.label : sum->label;
  sum->longest_ns = MAX(sum->longest_ns, length_ns);
}

static BlFlow find_heaviest_link(const BlSurvey *survey, uint32_t node) {
  g_autoptr(GArray) flows = bl_node_traffic_find(survey->reader, survey->range);
  BlFlow heaviest = {.to = BL_NO_SITE};
  for (guint i = 0; i < flows->len; i++) {
    BlFlow flow = g_array_index(flows, BlFlow, i);
    heaviest = flow.from == node && flow.to != node && flow.bytes > heaviest.bytes ? flow : heaviest;
  }
  return heaviest;
}

static void conclude_node(BlInquiry *inquiry, const BlNodeSurvey *node, GHashTable *by_process) {
  const BlSurvey *survey = inquiry->survey;
  BlEpisode episode = {.range = survey->range};
  /* Where every scheduler is busy, a sender that was only preempted looks the same. */
  for (int slice = 0; slice < BL_SLICES; slice++)
    if (node->suspended.of[slice] > 0 &&
        node->normal.busy.of[slice] < BL_BUSY_SHARE * bl_survey_capacity(node))
      bl_episode_add(&episode, slice, node->suspended.of[slice]);
  g_autoptr(BlIdSet) senders = bl_id_set_new();
  Suspensions worst = {0};
  uint32_t worst_id = 0;
  for (uint32_t id = 1; episode.slices > 0 && id < survey->roster->limit; id++) {
    const Suspensions *sum = g_hash_table_lookup(by_process, GUINT_TO_POINTER(id));
    if (!sum || survey->roster->actors[id].node != node->id)
      continue;
    bl_id_set_put(senders, id, true);
    worst_id = sum->total_ns > worst.total_ns ? id : worst_id;
    worst = sum->total_ns > worst.total_ns ? *sum : worst;
  }
  BlFlow link = worst_id ? find_heaviest_link(survey, node->id) : (BlFlow){.to = BL_NO_SITE};
  if (link.to == BL_NO_SITE)
    return;
  BlFinding *finding = bl_inquiry_add(inquiry, node->id, worst_id, episode.span, (int64_t)episode.lost_ns);
  bl_id_set_unref(finding->involved);
  finding->involved = bl_id_set_ref(senders);
  const char *peer = bl_recording_site_name(survey->recording, link.to);
  bl_finding_say(
      finding, "%s was suspended for %s in sends to another node, because the distribution buffer was full.",
      bl_survey_name_process(survey, worst_id), bl_format_duration(worst.total_ns).text);
  bl_finding_show(finding, "That happened %s, the longest for %s in sending %s. It happened to %s in all.",
                  bl_format_plural(worst.count, "time", "times").text,
                  bl_format_duration(worst.longest_ns).text,
                  bl_reader_spell_label(survey->reader, worst.label),
                  bl_format_plural(bl_id_set_count(senders), "process", "processes").text);
  bl_finding_show(finding, "The heaviest link from %s is to %s, with %s in %s.", node->node->name, peer,
                  bl_format_bytes(link.bytes).text, bl_format_plural(link.count, "message", "messages").text);
  finding->advice =
      "Send less, or wait for acknowledgements. See whether the other node or the network keeps up. "
      "A larger buffer (+zdbbl) helps with bursts.";
}

static void conclude(gpointer by_process, BlInquiry *inquiry) {
  for (uint32_t id = 0; id < inquiry->survey->recording->nodes->len; id++)
    conclude_node(inquiry, &inquiry->survey->nodes[id], by_process);
}

const BlDetector bl_distribution_detector = {"busy_distribution",
                                             "Busy distribution",
                                             "large_messages growing_backlog serial_bottleneck",
                                             bl_explain_lack_of_messages,
                                             begin,
                                             see,
                                             conclude,
                                             (GDestroyNotify)g_hash_table_unref};
