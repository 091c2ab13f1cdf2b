#include "core/features/scheduling/findings/stalls.h"
#include "core/findings/finding.h"

#define ADVICE                                                                                               \
  "Look for a CPU quota on its container, or other load on the machine. Raise the quota, or start "          \
  "the VM with no more schedulers (+S) than it has cores"

static void conclude_node(BlDetection *detection, const BlNodeSummary *node) {
  g_auto(BlStalls) stalls = bl_stalls_judge(detection->summary, node);
  const BlEpisode *starved = &stalls.starved;
  if (starved->slices == 0)
    return;
  BlFinding *finding = bl_detection_add(detection, node->id, 0, starved->span, (int64_t)starved->lost_ns);
  finding->series = node->cpu_series;
  if (node->has_samples)
    bl_finding_say(finding, "%s was starved of CPU: for %s its schedulers wanted %s, and the VM got %s.",
                   node->node->name, bl_format_duration(bl_episode_length(starved)).text,
                   bl_format_mean_of(bl_episode_mean(starved, &node->cpu_wanted), "core", "cores").text,
                   bl_format_mean(bl_episode_mean(starved, &node->cpu_got)).text);
  else
    bl_finding_say(
        finding, "%s was probably starved of CPU: runs stalled at random, in whichever process was running.",
        node->node->name);
  if (stalls.other_count > 0)
    bl_finding_show(finding, "%s of %s stalled, the longest for %s. Those processes are not to blame.",
                    bl_format_plural(stalls.other_count, "run", "runs").text,
                    bl_format_plural(stalls.other_processes, "process", "processes").text,
                    bl_format_duration(stalls.longest_other.length_ns).text);
  if (node->schedulers > 0)
    bl_finding_show(finding, "It has %s.",
                    bl_format_plural(node->schedulers, "scheduler", "schedulers").text);
  finding->advice = node->node->contents & BL_HAS_NO_BUSY_WAIT ? ADVICE "." : ADVICE ", and with +sbwt none.";
}

static void conclude(gpointer state, BlDetection *detection) {
  for (uint32_t id = 0; id < detection->summary->recording->nodes->len; id++)
    conclude_node(detection, &detection->summary->nodes[id]);
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->has_samples ? NULL : "the CPU time that the VM got, which beamline record samples";
}

const BlDetector bl_starvation_detector = {
    .kind = "cpu_starvation",
    .title = "CPU starvation",
    .rank = 10,
    .symptoms = "scheduler_saturation scheduler_imbalance gc_pressure",
    .explain_lack = explain_lack,
    .conclude = conclude,
};
