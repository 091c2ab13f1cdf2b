#include "core/features/code/libraries.h"
#include "core/findings/hot-spots.h"

/* How long others were blocked in calls to each process. */
static gpointer begin(const BlRangeSummary *summary) {
  return g_new0(int64_t, summary->actor_list->limit);
}

static void see(gpointer awaited_ns, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  ((int64_t *)awaited_ns)[process_run->block.callee] +=
      bl_span_length(bl_span_clip(process_run->block.span, summary->range));
}

static void merge(gpointer awaited_ns, const BlRangeSummary *summary, gpointer next) {
  for (uint32_t id = 0; id < summary->actor_list->limit; id++)
    ((int64_t *)awaited_ns)[id] += ((const int64_t *)next)[id];
}

/* Who was in one hot spot, and when. */
typedef struct {
  const BlCode *code;
  BlHotSpot spot;
  uint8_t *is_in_spot; /* by stack: 0 until that is known, and then 1 or 2 */
  BlIdSet *processes;
  BlSpan span;
  uint32_t process; /* whose samples are coming, with its time in the spot */
  int64_t process_ns;
  uint32_t busiest;
  int64_t busiest_ns;
} Users;

static void see_sample(const BlStackSample *sample, gpointer data) {
  Users *users = data;
  if (!users->is_in_spot[sample->stack]) {
    BlHotSpot spot = bl_hot_spot_of(users->code, sample->stack);
    users->is_in_spot[sample->stack] =
        spot.function == users->spot.function && spot.caller == users->spot.caller ? 1 : 2;
  }
  if (users->is_in_spot[sample->stack] != 1)
    return;
  BlSpan span = {sample->time_ns - sample->weight_ns, sample->time_ns};
  users->span = users->busiest ? bl_span_join(users->span, span) : span;
  users->process_ns = (sample->process == users->process ? users->process_ns : 0) + sample->weight_ns;
  users->process = sample->process;
  users->busiest = users->process_ns >= users->busiest_ns ? sample->process : users->busiest;
  users->busiest_ns = MAX(users->busiest_ns, users->process_ns);
  bl_id_set_put(users->processes, sample->process, true);
}

static const char *advise(const BlCodeFunction *function, bool is_awaited) {
  if (!bl_function_is_a_walk(function))
    return is_awaited
               ? "Others queue behind this work. Make it cheaper, cache its result, or do it in the callers."
               : "If this is the work that is meant to be done, only making it cheaper or more cores will "
                 "help.";
  if (g_str_equal(function->module, "ets"))
    return "It reads the whole table each time. Look up by the key, keep a second table as an index, or use "
           "an "
           "ordered_set whose key starts with what is known.";
  return strstr(function->function, "++") || g_str_equal(function->function, "append")
             ? "It copies its left side each time. Put new elements in front and reverse once, or build an "
               "iolist."
             : "It goes through the list each time. Use a map, a set or an ETS table, or keep the count "
               "beside the list.";
}

static void report(BlDetection *detection, const int64_t *awaited_ns, const BlIdSet *of_node, BlHotSpot spot,
                   int64_t total_ns) {
  const BlRangeSummary *summary = detection->summary;
  const BlCodeFunction *function = &summary->code->functions[spot.function];
  g_autofree uint8_t *is_in_spot = g_new0(uint8_t, summary->code->node_limit);
  Users users = {summary->code, spot, is_in_spot, .processes = bl_id_set_new()};
  bl_stack_samples_visit(summary, BL_CPU_PROFILE, of_node, summary->range, see_sample, &users);
  /* A reader that has stopped gives no samples. */
  if (!users.busiest) {
    bl_id_set_unref(users.processes);
    return;
  }
  double range_ns = (double)bl_span_length(summary->range);
  double waited_ns = 0, running_ns = 0;
  for (uint32_t id = 0; (id = bl_id_set_next(users.processes, id));) {
    double scale = range_ns / bl_summary_traced_ns(summary, summary->actor_list->actors[id].node);
    waited_ns += scale * (double)awaited_ns[id];
    running_ns += scale * (double)summary->running_ns[id];
  }
  bool is_walk = bl_function_is_a_walk(function);
  bool is_awaited = waited_ns >= BL_HOT_QUEUEING * running_ns && running_ns > 0 &&
                    (double)spot.weight_ns >= BL_HOT_AWAITED_SHARE * running_ns;
  bool is_of_one = (double)users.busiest_ns >= BL_DOMINANT_SHARE * (double)spot.weight_ns;
  BlFinding *finding = bl_detection_add(
      detection, summary->actor_list->actors[users.busiest].node, is_of_one ? users.busiest : 0, users.span,
      (int64_t)((double)spot.weight_ns / MAX((double)total_ns / range_ns, 1)));
  bl_id_set_unref(finding->involved);
  finding->involved = users.processes;
  finding->is_evidence_too = !is_walk;
  bl_finding_grade(finding, summary->range,
                   (is_walk || is_awaited) && (double)spot.weight_ns >= BL_HOT_WARNING_CORES * range_ns &&
                       spot.weight_ns >= 2 * BL_WARNING_LEAST_NS);
  finding->function = bl_hot_spot_own_function(summary->code, spot);
  bl_finding_set_subject(finding, summary->code->functions[finding->function].name);
  bl_finding_say(finding, "%s took %s of the CPU time, in %s%s.", bl_hot_spot_name(summary, spot),
                 bl_format_share(spot.weight_ns, total_ns).text,
                 is_of_one ? bl_summary_name_process(summary, users.busiest)
                           : bl_summary_name_role(summary, bl_summary_role_of(summary, users.busiest)),
                 !is_walk                               ? ""
                 : g_str_equal(function->module, "ets") ? ": it walks a whole table"
                                                        : ": it walks a whole list");
  bl_finding_show(finding, "That is %s, or %s on average.", bl_format_duration(spot.weight_ns).text,
                  bl_format_mean_of((double)spot.weight_ns / range_ns, "core", "cores").text);
  if (is_awaited)
    bl_finding_show(finding, "%s waited for an answer meanwhile, on average.",
                    bl_format_mean_of(waited_ns / range_ns, "caller", "callers").text);
  finding->advice = advise(function, is_awaited);
}

static void conclude_node(BlDetection *detection, const int64_t *awaited_ns, uint32_t node) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(BlIdSet) of_node = summary->recording->nodes->len > 1 ? bl_id_set_new() : NULL;
  for (uint32_t id = 1; of_node && id < summary->actor_list->limit; id++)
    bl_id_set_put(of_node, id, summary->actor_list->actors[id].node == node);
  g_auto(BlHotSpots) spots = bl_hot_spots_find(summary, BL_CPU_PROFILE, of_node, summary->range);
  for (guint i = 0; i < spots.list->len; i++) {
    BlHotSpot spot = g_array_index(spots.list, BlHotSpot, i);
    if ((double)spot.weight_ns < BL_HOT_SHARE * (double)spots.total_ns ||
        spot.weight_ns < BL_WARNING_LEAST_NS)
      break;
    /* Collections and searches of a mailbox are kinds of their own. */
    if (summary->code->functions[spot.function].kind == BL_FUNCTION_ERLANG)
      report(detection, awaited_ns, of_node, spot, spots.total_ns);
  }
}

static void conclude(gpointer awaited_ns, BlDetection *detection) {
  for (uint32_t node = 0; node < detection->summary->recording->nodes->len; node++)
    if (detection->summary->nodes[node].has_stacks)
      conclude_node(detection, awaited_ns, node);
}

const BlDetector bl_hot_function_detector = {
    .kind = "hot_function",
    .title = "Hot function",
    .rank = 46,
    .symptoms = "growing_backlog gc_pressure long_schedule serial_bottleneck scheduler_imbalance "
                "scheduler_saturation",
    .explain_lack = bl_explain_lack_of_stacks,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = g_free,
};
