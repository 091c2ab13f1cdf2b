/* A pool's server idles while its callers wait. Their waits end just after it hears from someone else who
 * asked for the same thing earlier, and so held it. The waits of idle workers end after it hears from a
 * producer instead. */
#include "core/analysis/majority.h"
#include "core/findings/finding.h"

enum { WAITS_KEPT = 1024, MOST_SUSPECTS = 32 };

#define SHORTEST_WAIT_NS (BL_MILLISECOND_NS / 2)

typedef struct {
  int64_t end_ns;
  uint32_t waiter;
} Wait;

/* The long waits for one server. */
typedef struct {
  uint32_t server;
  int64_t count;
  int64_t total_ns;
  BlSpan span;
  BlMajority label;
  GArray *kept; /* Wait: one of every `stride` */
  int64_t stride;
} Waits;

static void free_waits(gpointer waits) {
  g_array_unref(((Waits *)waits)->kept);
  g_free(waits);
}

static gpointer begin(const BlRangeSummary *summary) {
  return g_hash_table_new_full(NULL, NULL, NULL, free_waits);
}

static void halve(Waits *waits) {
  guint count = (waits->kept->len + 1) / 2;
  for (guint i = 0; i < count; i++)
    g_array_index(waits->kept, Wait, i) = g_array_index(waits->kept, Wait, (size_t)2 * i);
  g_array_set_size(waits->kept, count);
  waits->stride *= 2;
}

static void keep(Waits *waits, Wait wait) {
  if (waits->count++ % waits->stride == 0)
    g_array_append_val(waits->kept, wait);
  if (waits->kept->len >= WAITS_KEPT)
    halve(waits);
}

/* A recording or a burst may begin between a request and its answer, and then seems to show the server
 * speaking first. So here any wait counts that was ended by the one who was last spoken to. */
static BlBlock find_wait(const BlProcessRun *process_run) {
  const BlRun *run = process_run->run;
  if (process_run->block.answerer || run->wake != BL_WAKE_MESSAGE || run->waking.role != BL_ROLE_PLAIN ||
      run->last_send.role != BL_ROLE_PLAIN || run->waking.peer != run->last_send.peer)
    return process_run->block;
  return (BlBlock){run->wait, run->waking.peer, .label = run->last_send.label};
}

static void see(gpointer by_server, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  BlBlock wait = find_wait(process_run);
  const BlBlock *block = &wait;
  BlSpan span = bl_span_clip(block->span, summary->range);
  if (!block->answerer || bl_span_length(span) < SHORTEST_WAIT_NS)
    return;
  Waits *waits = g_hash_table_lookup(by_server, GUINT_TO_POINTER(block->answerer));
  if (!waits) {
    waits = g_memdup2(
        &(Waits){block->answerer, .span = span, .kept = g_array_new(FALSE, FALSE, sizeof(Wait)), .stride = 1},
        sizeof *waits);
    g_hash_table_insert(by_server, GUINT_TO_POINTER(block->answerer), waits);
  }
  waits->total_ns = MIN(waits->total_ns + bl_span_length(span), BL_TIME_MAX);
  waits->span = bl_span_join(waits->span, span);
  bl_majority_add(&waits->label, (BlMajority){block->label, 1});
  keep(waits, (Wait){block->span.to_ns, process_run->process->id});
}

static void merge_waits(gpointer into, gpointer from, const BlRangeSummary *summary) {
  Waits *waits = into;
  Waits *more = from;
  waits->count += more->count;
  waits->total_ns = MIN(waits->total_ns + more->total_ns, BL_TIME_MAX);
  waits->span = bl_span_join(waits->span, more->span);
  bl_majority_add(&waits->label, more->label);
  while (waits->stride != more->stride)
    halve(waits->stride < more->stride ? waits : more);
  if (g_array_append_vals(waits->kept, more->kept->data, more->kept->len)->len >= WAITS_KEPT)
    halve(waits);
}

static void merge(gpointer by_server, const BlRangeSummary *summary, gpointer next) {
  bl_findings_merge_tables(by_server, next, merge_waits, summary);
}

/* What the server's own runs show. A turn lasts from a request to the message that gives the thing back. */
typedef struct {
  GHashTable *askers; /* a process → the time of its request */
  BlIdSet *users;
  int64_t turns;
  double turns_ns;
  uint32_t releaser; /* the latest, or 0 if the server has since been woken by something else */
  guint next_wait;
  guint handed_on; /* of the kept waits */
} Server;

static void see_messages(Server *server, const Waits *waits, const BlRun *run) {
  int64_t turns = server->turns;
  for (guint i = 0; i < run->messages->len; i++) {
    const BlRunMessage *message = bl_run_message(run, i);
    gpointer peer = GUINT_TO_POINTER(message->peer);
    const int64_t *asked_ns = message->is_receive && peer ? g_hash_table_lookup(server->askers, peer) : NULL;
    if (message->is_receive && peer && message->label == waits->label.value) {
      g_hash_table_insert(server->askers, peer, g_memdup2(&message->time_ns, sizeof message->time_ns));
      bl_id_set_put(server->users, message->peer, true);
    } else if (asked_ns) {
      server->turns++;
      server->turns_ns += (double)(message->time_ns - *asked_ns);
      server->releaser = message->peer;
      g_hash_table_remove(server->askers, peer);
    } else if (message->is_receive && server->turns == turns) {
      server->releaser = 0;
    }
  }
}

static void count_waits_until(Server *server, const Waits *waits, int64_t time_ns) {
  for (; server->next_wait < waits->kept->len; server->next_wait++) {
    const Wait *wait = &g_array_index(waits->kept, Wait, server->next_wait);
    if (wait->end_ns >= time_ns)
      break;
    server->handed_on += server->releaser && server->releaser != wait->waiter;
  }
}

static int compare_waits(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Wait *)a)->end_ns, ((const Wait *)b)->end_ns);
}

static void report(BlDetection *detection, const Waits *waits, const Server *server) {
  const BlRangeSummary *summary = detection->summary;
  double requests = (double)(server->turns + g_hash_table_size(server->askers));
  double wait_ns =
      (double)waits->total_ns / MAX(requests - g_hash_table_size(server->askers) / 2.0, (double)waits->count);
  double held_ns = MAX(server->turns_ns / (double)server->turns - wait_ns, 1);
  double length_ns = (double)bl_span_length(waits->span);
  BlFinding *finding =
      bl_detection_add(detection, summary->actor_list->actors[waits->server].node, waits->server, waits->span,
                       (int64_t)(length_ns * wait_ns / (wait_ns + held_ns)));
  bl_finding_grade(finding, summary->range,
                   finding->severity > BL_SEVERITY_INFO && wait_ns >= BL_POOL_WAIT_TO_HOLD * held_ns);
  bl_finding_say(finding,
                 "%s is exhausted: %s waited %s each to be handed something that is then held for %s.",
                 bl_summary_name_process(summary, waits->server),
                 bl_format_mean_of((double)waits->total_ns / length_ns, "process", "processes").text,
                 bl_format_duration((int64_t)wait_ns).text, bl_format_duration((int64_t)held_ns).text);
  bl_finding_show(finding, "They asked with %s. It was given back %s, and about %s were out at once.",
                  bl_reader_spell_label(summary->reader, waits->label.value),
                  bl_format_plural(server->turns, "time", "times").text,
                  bl_format_mean(held_ns * (double)server->turns / length_ns).text);
  bl_finding_show(finding, "The server itself ran for only %s of that time.",
                  bl_format_ratio((double)summary->running_ns[waits->server] / length_ns).text);
  for (uint32_t id = 0; (id = bl_id_set_next(server->users, id));)
    bl_id_set_put(finding->involved, id, true);
  finding->names_all_functions = true;
  finding->advice =
      "Make the pool larger if what is behind it can bear that, hold each one for a shorter time, or "
      "admit fewer callers.";
}

static void examine(BlDetection *detection, BlProcessRuns *process_runs, const Waits *waits) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GHashTable) askers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(BlIdSet) users = bl_id_set_new();
  Server server = {askers, .users = users};
  g_array_sort(waits->kept, compare_waits);
  bl_process_runs_open(process_runs, &summary->actor_list->actors[waits->server], summary->range);
  for (const BlProcessRun *process_run; (process_run = bl_process_runs_next(process_runs));) {
    count_waits_until(&server, waits, process_run->run->running.from_ns);
    if ((double)(server.next_wait - server.handed_on) > (1 - BL_POOL_HANDED_SHARE) * waits->kept->len + 1)
      return;
    see_messages(&server, waits, process_run->run);
  }
  count_waits_until(&server, waits, BL_TIME_MAX);
  if (server.turns > 0 && server.handed_on >= BL_POOL_HANDED_SHARE * waits->kept->len)
    report(detection, waits, &server);
}

static int compare_suspects(gconstpointer a, gconstpointer b) {
  return BL_COMPARE((*(Waits *const *)b)->total_ns, (*(Waits *const *)a)->total_ns);
}

static void conclude(gpointer by_server, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GPtrArray) suspects = g_ptr_array_new();
  GHashTableIter each;
  g_hash_table_iter_init(&each, by_server);
  for (Waits *waits = NULL; g_hash_table_iter_next(&each, NULL, (gpointer *)&waits);) {
    double length_ns = (double)bl_span_length(waits->span);
    if (waits->count >= BL_POOL_WAITS && (double)waits->total_ns >= BL_POOL_WAITERS * length_ns &&
        (double)summary->running_ns[waits->server] < BL_BUSY_SHARE * length_ns)
      g_ptr_array_add(suspects, waits);
  }
  g_ptr_array_sort(suspects, compare_suspects);
  g_autoptr(BlProcessRuns) process_runs = bl_process_runs_new(summary->reader, summary->actor_list);
  for (guint i = 0; i < MIN(suspects->len, MOST_SUSPECTS); i++)
    examine(detection, process_runs, suspects->pdata[i]);
}

const BlDetector bl_pool_detector = {
    .kind = "pool_exhausted",
    .title = "Pool exhausted",
    .rank = 43,
    .is_by_burst = true,
    .is_of_waits = true,
    .symptoms = "growing_backlog process_leak memory_growth serial_bottleneck slow_peer",
    .explain_lack = bl_explain_lack_of_messages,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = (GDestroyNotify)g_hash_table_unref,
};
