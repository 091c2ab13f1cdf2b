/* The sampler marks the VM's step past a message that did not match. A process that is often found there
 * searches its mailbox, and the rest of that search is the own time of the function with the receive. */
#include "core/features/code/libraries.h"
#include "core/features/messages/findings/mailboxes.h"
#include "core/findings/hot-spots.h"

enum { FEWEST_SAMPLES = 3 };

typedef struct {
  const BlCode *code;
  GHashTable *skips; /* a process → how many samples of it are at that step */
} Search;

static void count_skip(const BlStackSample *sample, gpointer data) {
  const Search *search = data;
  gpointer key = GUINT_TO_POINTER(sample->process);
  if (g_str_equal(bl_code_function_of(search->code, sample->stack)->name, BL_SKIPPING_FRAME))
    g_hash_table_insert(search->skips, key,
                        GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(search->skips, key)) + 1));
}

typedef struct {
  const BlCode *code;
  uint32_t stack; /* of the receive that most of its skips are in */
  int64_t lead;
  int64_t searching_ns;
  int64_t total_ns;
} Receive;

static void find_receive(const BlStackSample *sample, gpointer data) {
  Receive *receive = data;
  uint32_t outer = receive->code->nodes[sample->stack].parent;
  if (!g_str_equal(bl_code_function_of(receive->code, sample->stack)->name, BL_SKIPPING_FRAME))
    return;
  receive->stack = receive->lead ? receive->stack : outer;
  receive->lead +=
      receive->code->nodes[outer].function == receive->code->nodes[receive->stack].function ? 1 : -1;
}

static void measure_receive(const BlStackSample *sample, gpointer data) {
  Receive *receive = data;
  const BlCallNode *nodes = receive->code->nodes;
  bool is_step = bl_code_function_of(receive->code, sample->stack)->kind == BL_FUNCTION_NATIVE;
  if (nodes[is_step ? nodes[sample->stack].parent : sample->stack].function == nodes[receive->stack].function)
    receive->searching_ns += sample->weight_ns;
  receive->total_ns += sample->weight_ns;
}

static void judge(gpointer key, gpointer skips, gpointer data) {
  BlDetection *detection = data;
  const BlRangeSummary *summary = detection->summary;
  uint32_t process = GPOINTER_TO_UINT(key);
  if (GPOINTER_TO_UINT(skips) < FEWEST_SAMPLES)
    return;
  g_autoptr(BlIdSet) one = bl_id_set_new();
  bl_id_set_put(one, process, true);
  Receive receive = {.code = summary->code};
  bl_stack_samples_visit(summary, BL_CPU_PROFILE, one, summary->range, find_receive, &receive);
  bl_stack_samples_visit(summary, BL_CPU_PROFILE, one, summary->range, measure_receive, &receive);
  BlMailbox mailbox = bl_mailbox_find(summary, process);
  if (!receive.stack || (double)receive.searching_ns < BL_SEARCHING_SHARE * (double)receive.total_ns ||
      (mailbox.series && mailbox.peak < BL_SEARCHED_MESSAGES))
    return;
  BlFinding *finding = bl_detection_add(detection, summary->actor_list->actors[process].node, process,
                                        summary->range, receive.searching_ns);
  finding->series = mailbox.series;
  BlHotSpot spot = bl_hot_spot_of(summary->code, receive.stack);
  bool is_own = !bl_function_is_of_library(bl_code_function_of(summary->code, receive.stack));
  bl_finding_say(finding, "%s spent %s of its CPU time searching its mailbox, in a receive in %s.",
                 bl_summary_name_process(summary, process),
                 bl_format_share(receive.searching_ns, receive.total_ns).text,
                 is_own ? summary->code->functions[spot.function].name : bl_hot_spot_name(summary, spot));
  if (mailbox.series)
    bl_finding_show(finding, "Its mailbox held %s messages on average, and up to %s.",
                    bl_format_count((int64_t)mailbox.mean).text, bl_format_count((int64_t)mailbox.peak).text);
  finding->advice =
      "Make a reference just before the request and match it in every clause, as gen_server:call does, "
      "so that the VM skips the older messages. Or take the backlog out of the mailbox into a queue.";
}

static void conclude(gpointer state, BlDetection *detection) {
  g_autoptr(GHashTable) skips = g_hash_table_new(NULL, NULL);
  bl_stack_samples_visit(detection->summary, BL_CPU_PROFILE, NULL, detection->summary->range, count_skip,
                         &(Search){detection->summary->code, skips});
  g_hash_table_foreach(skips, judge, detection);
}

const BlDetector bl_selective_receive_detector = {
    .kind = "selective_receive",
    .title = "Selective receive",
    .rank = 42,
    .symptoms = "growing_backlog memory_growth gc_pressure serial_bottleneck scheduler_imbalance "
                "scheduler_saturation",
    .explain_lack = bl_explain_lack_of_stacks,
    .conclude = conclude,
};
