#include "core/analysis/majority.h"
#include "core/features/messages/findings/service-time.h"
#include "core/findings/finding.h"

enum { SPANS_BEFORE_SLICING = 32, MOST_SUSPECTS = 32 };

/* A process that received so many is measured during the walk, since reading it again would take long. */
enum { MESSAGES_OF_A_BUSY_SERVER = 20000 };

/* Most processes are waited for a few times, so slices are made only when there are more. */
typedef struct {
  GArray *spans;
  BlSlicedSeries *series;
  int64_t count;
  int64_t total_ns;
  uint32_t waiters;
  uint32_t last_waiter;
  BlMajority label;
} Waits;

typedef struct {
  uint32_t process;
  Waits asked;
  Waits fed;             /* of those who asked for nothing, and waited for work from it */
  BlServiceMeter *meter; /* or NULL */
} Awaited;

static void clear_waits(Waits *waits) {
  g_clear_pointer(&waits->spans, g_array_unref);
  g_free(waits->series);
}

static void free_awaited(gpointer data) {
  Awaited *awaited = data;
  clear_waits(&awaited->asked);
  clear_waits(&awaited->fed);
  g_clear_pointer(&awaited->meter, bl_service_meter_free);
  g_free(awaited);
}

static gpointer begin(const BlRangeSummary *summary) {
  return g_hash_table_new_full(NULL, NULL, NULL, free_awaited);
}

static BlSlicedSeries *get_slices(Waits *waits, BlSpan range) {
  waits->series = waits->series ? waits->series : g_new0(BlSlicedSeries, 1);
  for (guint i = 0; waits->spans && i < waits->spans->len; i++)
    bl_slices_add(waits->series, range, g_array_index(waits->spans, BlSpan, i));
  g_clear_pointer(&waits->spans, g_array_unref);
  return waits->series;
}

static void add_span(Waits *waits, BlSpan range, BlSpan span) {
  if (++waits->count > SPANS_BEFORE_SLICING) {
    bl_slices_add(get_slices(waits, range), range, span);
    return;
  }
  waits->spans = waits->spans ? waits->spans : g_array_new(FALSE, FALSE, sizeof(BlSpan));
  g_array_append_val(waits->spans, span);
}

static void add_wait(Waits *waits, BlSpan range, uint32_t waiter, BlSpan span, uint32_t label) {
  waits->total_ns += bl_span_length(bl_span_clip(span, range));
  waits->waiters += waiter != waits->last_waiter;
  waits->last_waiter = waiter;
  bl_majority_add(&waits->label, (BlMajority){label, 1});
  add_span(waits, range, span);
}

static Awaited *find_awaited(GHashTable *by_process, uint32_t process) {
  Awaited *awaited = g_hash_table_lookup(by_process, GUINT_TO_POINTER(process));
  if (!awaited) {
    g_hash_table_insert(by_process, GUINT_TO_POINTER(process), awaited = g_new0(Awaited, 1));
    awaited->process = process;
  }
  return awaited;
}

static void see(gpointer by_process, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  const BlBlock *block = &process_run->block;
  const BlRun *run = process_run->run;
  uint32_t waiter = process_run->process->id;
  uint32_t answerer = block->answerer ? block->answerer : block->callee;
  if (process_run->process->figures.of[BL_FIGURE_RECEIVED] >= MESSAGES_OF_A_BUSY_SERVER) {
    Awaited *server = find_awaited(by_process, waiter);
    server->meter = server->meter ? server->meter : bl_service_meter_new();
    bl_service_meter_see(server->meter, summary->range, process_run);
  }
  if (bl_span_length(block->span) > 0 && answerer)
    add_wait(&find_awaited(by_process, answerer)->asked, summary->range, waiter, block->span, block->label);
  else if (run->wake == BL_WAKE_MESSAGE &&
           bl_role(summary->roles, bl_summary_role_of(summary, waiter))->members > BL_SERIAL_WAITERS)
    add_wait(&find_awaited(by_process, run->waking.peer)->fed, summary->range, waiter, run->wait,
             run->waking.label);
}

static void merge_waits(Waits *waits, const Waits *more, BlSpan range) {
  waits->total_ns += more->total_ns;
  waits->waiters += more->waiters;
  bl_majority_add(&waits->label, more->label);
  for (guint i = 0; more->spans && i < more->spans->len; i++)
    add_span(waits, range, g_array_index(more->spans, BlSpan, i));
  if (more->series) {
    bl_slices_merge(get_slices(waits, range), more->series);
    waits->count += more->count;
  }
}

static void merge_awaited(gpointer into, gpointer from, const BlRangeSummary *summary) {
  Awaited *awaited = into;
  Awaited *more = from;
  merge_waits(&awaited->asked, &more->asked, summary->range);
  merge_waits(&awaited->fed, &more->fed, summary->range);
  awaited->meter = awaited->meter ? awaited->meter : g_steal_pointer(&more->meter);
}

static void merge(gpointer by_process, const BlRangeSummary *summary, gpointer next) {
  bl_findings_merge_tables(by_process, next, merge_awaited, summary);
}

static bool are_fed(const Awaited *awaited) {
  const Waits *fed = &awaited->fed;
  return fed->total_ns > awaited->asked.total_ns &&
         fed->count >= (int64_t)fed->waiters * BL_SERIAL_FEEDS_EACH;
}

static const Waits *weightier_waits(const Awaited *awaited) {
  return are_fed(awaited) ? &awaited->fed : &awaited->asked;
}

static int compare_suspects(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(weightier_waits(*(Awaited *const *)b)->total_ns,
                    weightier_waits(*(Awaited *const *)a)->total_ns);
}

typedef struct {
  uint32_t processes[BL_SERIAL_LONGEST_CHAIN];
  unsigned length;
  BlServiceTime service; /* of the last */
  BlSlicedSeries held;   /* likewise */
} Chain;

/* One that pauses and then answers many at once is batching, and more of it would not help. */
static BlSlicedSeries find_held(const BlServiceTime *service, const Waits *waits, bool is_feeding) {
  bool is_one_by_one = !is_feeding && (service->sleeps + service->blocks) * 2 >= waits->count;
  BlSlicedSeries held = service->working;
  for (int slice = 0; is_one_by_one && slice < BL_SLICES; slice++)
    held.of[slice] = MIN(held.of[slice] + service->sleeping.of[slice] + service->blocked.of[slice], 1);
  return held;
}

static BlEpisode find_crowded(BlSpan range, const BlSlicedSeries *waiting, const BlSlicedSeries *held) {
  BlEpisode episode = {.range = range};
  for (int slice = 0; slice < BL_SLICES; slice++)
    if (waiting->of[slice] >= BL_SERIAL_WAITERS && held->of[slice] >= BL_SERIAL_HELD_SHARE)
      bl_episode_add(&episode, slice, 0);
  return episode;
}

/* False if it leads back into itself. */
static bool follow_chain(const BlRangeSummary *summary, BlProcessRuns *process_runs, const BlEpisode *crowded,
                         Chain *chain) {
  while (chain->length < BL_SERIAL_LONGEST_CHAIN && chain->service.next &&
         bl_episode_mean(crowded, &chain->service.on_next) >= BL_SERIAL_CHAIN_SHARE &&
         summary->running_ns[chain->service.next] > 0) {
    for (unsigned i = 0; i < chain->length; i++)
      if (chain->processes[i] == chain->service.next)
        return false;
    chain->processes[chain->length++] = chain->service.next;
    chain->service = bl_service_time_measure(summary, process_runs, chain->service.next, NULL);
  }
  return true;
}

static void explain(BlFinding *finding, const BlRangeSummary *summary, const Chain *chain,
                    const BlEpisode *episode) {
  const BlServiceTime *service = &chain->service;
  double working = bl_episode_mean(episode, &service->working);
  double sleeping = bl_episode_mean(episode, &service->sleeping);
  double blocked = bl_episode_mean(episode, &service->blocked);
  bool is_outside = service->outside_sleeps * 2 > service->sleeps;
  bl_finding_show(finding,
                  "In that time it worked for %s, waited for %s for %s, and for other processes for %s.",
                  bl_format_ratio(working).text, is_outside ? "ports or unrecorded senders" : "timers",
                  bl_format_ratio(sleeping).text, bl_format_ratio(blocked).text);
  for (unsigned i = 0; i + 1 < chain->length; i++) {
    bl_id_set_put(finding->involved, chain->processes[i], true);
    bl_finding_show(finding, "%s only passes the work on, to %s.",
                    bl_summary_name_process(summary, chain->processes[i]),
                    bl_actor_title(&summary->actor_list->actors[chain->processes[i + 1]]));
  }
  finding->advice =
      working >= MAX(sleeping, blocked)
          ? "Move the work into the callers, split the process into several by key, or let readers use "
            "an ETS table."
      : blocked > sleeping
          ? "It lets one through at a time. Hold it for less, split it by key, or let it "
            "go on without waiting for each."
          : "Do not wait inside it: hand each request to a process of its own or to a pool, and let "
            "that reply.";
}

static bool is_of_loader(const BlFinding *finding) {
  return g_str_equal(finding->subject, "code_server") || g_str_equal(finding->subject, "erl_prim_loader");
}

/* Loading code is serial in every VM, and it is over soon. */
static bool is_serious(const BlFinding *finding, const BlRangeSummary *summary) {
  if (is_of_loader(finding))
    return finding->cost_ns >= BL_WARNING_AT_ANY_SHARE_NS;
  return finding->severity > BL_SEVERITY_INFO ||
         (finding->cost_ns >= BL_SERIAL_LEAST_NS &&
          (double)finding->cost_ns >= BL_SERIAL_WARNING_SHARE * (double)bl_span_length(summary->range));
}

/* The cost is what sharing the work among the idle schedulers, or doing the waits side by side, would save.
 */
static BlEpisode weigh(const BlNodeSummary *node, const BlEpisode *crowded, const BlSlicedSeries *waiting,
                       const Chain *chain) {
  BlEpisode episode = {.range = crowded->range};
  double capacity = bl_summary_capacity(node);
  for (int slice = 0; slice < BL_SLICES; slice++) {
    double idle = capacity - node->normal.busy.of[slice];
    double working = MIN(chain->service.working.of[slice], chain->held.of[slice]);
    double waiters = waiting->of[slice];
    if (crowded->holds[slice] && idle >= BL_SERIAL_IDLE_SCHEDULERS)
      bl_episode_add(&episode, slice,
                     working * (1 - 1 / MIN(waiters, idle + 1)) +
                         (chain->held.of[slice] - working) * (1 - 1 / waiters));
  }
  return episode;
}

static void examine(BlDetection *detection, BlProcessRuns *process_runs, Awaited *awaited, BlIdSet *blamed) {
  const BlRangeSummary *summary = detection->summary;
  Waits *waits = are_fed(awaited) ? &awaited->fed : &awaited->asked;
  const BlSlicedSeries *waiting = get_slices(waits, summary->range);
  Chain chain = {{awaited->process},
                 1,
                 .service = bl_service_time_measure(summary, process_runs, awaited->process, awaited->meter)};
  chain.held = find_held(&chain.service, waits, are_fed(awaited));
  BlEpisode crowded = find_crowded(summary->range, waiting, &chain.held);
  if (crowded.slices == 0 || !follow_chain(summary, process_runs, &crowded, &chain))
    return;
  const BlActor *culprit = &summary->actor_list->actors[chain.processes[chain.length - 1]];
  const BlNodeSummary *node = &summary->nodes[culprit->node];
  BlEpisode episode = weigh(node, &crowded, waiting, &chain);
  if (episode.slices == 0 || bl_id_set_has(blamed, culprit->id))
    return;
  bl_id_set_put(blamed, culprit->id, true);
  BlFinding *finding =
      bl_detection_add(detection, culprit->node, culprit->id, episode.span, (int64_t)episode.lost_ns);
  finding->is_of_work = summary->running_ns[culprit->id] >= bl_episode_length(&episode) / 2;
  bl_finding_grade(finding, summary->range, is_serious(finding, summary));
  bl_finding_say(finding, "%s is a serial bottleneck: for %s, %s waited for it while %s idled.",
                 bl_summary_name_process(summary, culprit->id),
                 bl_format_duration(bl_episode_length(&episode)).text,
                 bl_format_mean_of(bl_episode_mean(&episode, waiting), "process", "processes").text,
                 bl_format_mean_of(bl_summary_capacity(node) - bl_episode_mean(&episode, &node->normal.busy),
                                   "scheduler", "schedulers")
                     .text);
  bl_finding_show(finding, "%s waited %s, for %s in all, %s %s.",
                  bl_format_plural(waits->waiters, "process", "processes").text,
                  bl_format_plural(waits->count, "time", "times").text,
                  bl_format_duration(waits->total_ns).text,
                  are_fed(awaited) ? "to be sent messages such as" : "after sending messages such as",
                  bl_reader_spell_label(summary->reader, waits->label.value));
  explain(finding, summary, &chain, &episode);
  if (is_of_loader(finding))
    finding->advice =
        "It loads modules one at a time. Load them beforehand, with code:ensure_modules_loaded/1 or "
        "a release in embedded mode. If this is only the start-up, look at a later range.";
}

/* Several alike that are held up at once already share the work. */
static void excuse_shards(BlDetection *detection) {
  const BlActor *actors = detection->summary->actor_list->actors;
  for (guint i = 0; i < detection->found->len; i++) {
    BlFinding *finding = detection->found->pdata[i];
    for (guint j = 0; j < detection->found->len; j++) {
      const BlFinding *other = detection->found->pdata[j];
      if (j != i && actors[other->process].entry &&
          actors[other->process].entry == actors[finding->process].entry && other->node == finding->node &&
          other->cost_ns > finding->cost_ns / 2 &&
          bl_span_length(bl_span_clip(other->span, finding->span)) > bl_span_length(finding->span) / 2)
        finding->severity = BL_SEVERITY_INFO;
    }
  }
}

static void conclude(gpointer by_process, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GPtrArray) suspects = g_ptr_array_new();
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, by_process);
  for (gpointer awaited; g_hash_table_iter_next(&iterator, NULL, &awaited);)
    if (weightier_waits(awaited)->waiters >= BL_SERIAL_WAITERS &&
        (double)weightier_waits(awaited)->total_ns >=
            BL_MENTIONED_SHARE * (double)bl_span_length(summary->range))
      g_ptr_array_add(suspects, awaited);
  g_ptr_array_sort(suspects, compare_suspects);
  g_autoptr(BlProcessRuns) process_runs = bl_process_runs_new(summary->reader, summary->actor_list);
  g_autoptr(BlIdSet) blamed = bl_id_set_new();
  for (guint i = 0; i < MIN(suspects->len, MOST_SUSPECTS); i++)
    examine(detection, process_runs, suspects->pdata[i], blamed);
  excuse_shards(detection);
}

const BlDetector bl_serial_detector = {
    .kind = "serial_bottleneck",
    .title = "Serial bottleneck",
    .rank = 100,
    .is_by_burst = true,
    .is_of_waits = true,
    .symptoms = "slow_peer scheduler_imbalance",
    .explain_lack = bl_explain_lack_of_messages,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = (GDestroyNotify)g_hash_table_unref,
};
