/* Samples that lie in the VM's code for waiting on a lock. A thread spins before it sleeps, so that is CPU
 * time. */
#include "core/features/code/libraries.h"
#include "core/findings/hot-spots.h"

/* The calls of one BIF by one function. */
typedef struct {
  uint32_t bif, caller;
  int64_t weight_ns;
  BlIdSet *processes;
  uint32_t process; /* one of those */
} Waiter;

typedef struct {
  const BlRangeSummary *summary;
  uint32_t node;
  GArray *waiters;
  int64_t total_ns, lock_ns;
} Search;

static void see_sample(const BlStackSample *sample, gpointer data) {
  enum { MOST_WAITERS = 256 };
  Search *search = data;
  const BlCode *code = search->summary->code;
  if (search->summary->actor_list->actors[sample->process].node != search->node)
    return;
  search->total_ns += sample->weight_ns;
  uint32_t outer = code->nodes[sample->stack].parent;
  if (!outer || !g_str_equal(bl_code_function_of(code, sample->stack)->name, BL_LOCK_FRAME))
    return;
  search->lock_ns += sample->weight_ns;
  BlHotSpot spot = bl_hot_spot_of(code, outer);
  Waiter wanted = {code->nodes[outer].function, bl_hot_spot_own_function(code, spot),
                   .process = sample->process};
  guint place = 0;
  while (place < search->waiters->len &&
         (g_array_index(search->waiters, Waiter, place).bif != wanted.bif ||
          g_array_index(search->waiters, Waiter, place).caller != wanted.caller))
    place++;
  if (place == MOST_WAITERS)
    return;
  if (place == search->waiters->len && (wanted.processes = bl_id_set_new()))
    g_array_append_val(search->waiters, wanted);
  Waiter *waiter = &g_array_index(search->waiters, Waiter, place);
  waiter->weight_ns += sample->weight_ns;
  bl_id_set_put(waiter->processes, sample->process, true);
}

static const char *advise(const BlCodeFunction *bif) {
  if (!g_str_equal(bif->module, "ets"))
    return "These processes contend for something that the VM has one of, such as one process’s mailbox. "
           "Spread the work over "
           "several, or record --with locks on a lock-counting VM to name the lock.";
  return g_regex_match_simple("^(lookup|member|select|match|next|prev|first|last|info|tab2list)",
                              bif->function, G_REGEX_RAW, 0)
             ? "Give the table {read_concurrency, true}, and {write_concurrency, auto} if it is also "
               "written. Data that "
               "seldom changes can go in persistent_term."
             : "Give the table {write_concurrency, auto} and {decentralized_counters, true}. If all write to "
               "one key, "
               "use the counters module, or a key for each scheduler.";
}

static const char *name_waiter(const BlRangeSummary *summary, const Waiter *waiter) {
  return bl_hot_spot_name(summary,
                          (BlHotSpot){waiter->bif, waiter->caller == waiter->bif ? 0 : waiter->caller, 0});
}

static void report(BlDetection *detection, const Search *search) {
  const BlRangeSummary *summary = detection->summary;
  const Waiter *waiters = (const Waiter *)search->waiters->data;
  double range_ns = (double)bl_span_length(summary->range);
  BlFinding *finding =
      bl_detection_add(detection, search->node, 0, summary->range,
                       (int64_t)((double)search->lock_ns / MAX((double)search->total_ns / range_ns, 1)));
  for (uint32_t id = 0; (id = bl_id_set_next(waiters->processes, id));)
    bl_id_set_put(finding->involved, id, true);
  bl_finding_grade(finding, summary->range, (double)search->lock_ns >= BL_LOCK_WARNING_CORES * range_ns);
  finding->function = waiters->caller;
  bl_finding_set_subject(finding, summary->code->functions[waiters->caller].name);
  bl_finding_say(finding, "Waiting for the VM’s locks took %s of the CPU time, mostly for %s, in %s.",
                 bl_format_share(search->lock_ns, search->total_ns).text, name_waiter(summary, waiters),
                 bl_summary_name_role(summary, bl_summary_role_of(summary, waiters->process)));
  for (guint i = 0; i < MIN(search->waiters->len, 3); i++)
    bl_finding_show(finding, "%s spun for %s, in %s.", name_waiter(summary, &waiters[i]),
                    bl_format_duration(waiters[i].weight_ns).text,
                    bl_format_plural(bl_id_set_count(waiters[i].processes), "process", "processes").text);
  finding->advice = advise(&summary->code->functions[waiters->bif]);
}

static int compare_waiters(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Waiter *)b)->weight_ns, ((const Waiter *)a)->weight_ns);
}

static bool has_lock_frames(const BlCode *code) {
  for (uint32_t id = 1; id < code->function_limit; id++)
    if (g_str_equal(code->functions[id].name, BL_LOCK_FRAME))
      return true;
  return false;
}

static void conclude(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  for (uint32_t node = 0; node < summary->recording->nodes->len && has_lock_frames(summary->code); node++) {
    g_autoptr(GArray) waiters = g_array_new(FALSE, FALSE, sizeof(Waiter));
    Search search = {summary, node, waiters, 0, 0};
    bl_stack_samples_visit(summary, BL_CPU_PROFILE, NULL, summary->range, see_sample, &search);
    g_array_sort(waiters, compare_waiters);
    if (search.lock_ns >= BL_WARNING_LEAST_NS &&
        (double)search.lock_ns >= BL_LOCK_SHARE * (double)search.total_ns)
      report(detection, &search);
    for (guint i = 0; i < waiters->len; i++)
      bl_id_set_unref(g_array_index(waiters, Waiter, i).processes);
  }
}

const BlDetector bl_lock_contention_detector = {
    .kind = "lock_contention",
    .title = "Lock contention",
    .rank = 9,
    .symptoms = "hot_function long_schedule scheduler_saturation cpu_starvation",
    .explain_lack = bl_explain_lack_of_stacks,
    .conclude = conclude,
};
