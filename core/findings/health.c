#include "core/findings/health.h"

#include "core/features/cluster/node-traffic.h"
#include "core/features/processes/figures.h"
#include "core/findings/crashes.h"
#include "core/findings/finding.h"

G_GNUC_PRINTF(4, 5)
static void set(BlResource *resource, BlSign sign, double value, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  resource->value[sign] = value;
  resource->text[sign] = g_strdup_vprintf(format, arguments);
  va_end(arguments);
}

static void set_errors(BlResource *resource, int64_t count, const char *one, const char *many) {
  set(resource, BL_ERRORS, (double)count, "%s", count ? bl_format_plural(count, one, many).text : "none");
}

static BlResource *add_resource(BlHealth *health, const char *name) {
  health->resources[health->count] = (BlResource){name, .value = {-1, -1, -1}};
  return &health->resources[health->count++];
}

/* A scheduler that waits for a core counts as busy, so its figure alone would flatter. */
static char *describe_parallelism(const BlRangeSummary *summary, double busy, double schedulers) {
  double cores = 0;
  for (uint32_t id = 0; id < summary->recording->nodes->len; id++)
    cores += summary->nodes[id].has_samples ? bl_slices_mean(&summary->nodes[id].cpu_got) : busy;
  GString *text = g_string_new("Parallelism achieved: ");
  g_string_append(text, bl_format_mean(busy).text);
  if (schedulers > 0)
    g_string_append_printf(text, " of %s", bl_format_count((int64_t)schedulers).text);
  g_string_append(text, " schedulers, on average");
  if (cores < busy - MAX(busy / 4, BL_IDLE_SHARE))
    g_string_append_printf(text, ", which got only %s between them",
                           bl_format_mean_of(cores, "core", "cores").text);
  return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void assess_schedulers(BlHealth *health, const BlRangeSummary *summary) {
  BlResource *normal = add_resource(health, "Schedulers");
  BlResource *dirty = add_resource(health, "Dirty schedulers");
  double busy = 0, queued = 0, dirty_busy = 0, dirty_queued = 0, schedulers = 0;
  bool has_use = false, has_queues = false;
  for (uint32_t id = 0; id < summary->recording->nodes->len; id++) {
    const BlNodeSummary *node = &summary->nodes[id];
    busy += bl_slices_mean(&node->normal.busy);
    queued += bl_slices_mean(&node->normal.queued);
    dirty_busy += bl_slices_mean(&node->dirty.busy);
    dirty_queued += bl_slices_mean(&node->dirty.queued);
    schedulers += node->schedulers;
    has_use |= node->has_samples || node->node->contents & (BL_HAS_RUNS | BL_HAS_UNSPLIT_ACTIVE);
    has_queues |= node->has_queues;
  }
  if (!has_use)
    return;
  health->parallelism = describe_parallelism(summary, busy + dirty_busy, schedulers);
  if (schedulers > 0) {
    set(normal, BL_UTILISATION, busy / schedulers, "%s busy", bl_format_ratio(busy / schedulers).text);
    set(dirty, BL_UTILISATION, dirty_busy, "%s busy", bl_format_mean(dirty_busy).text);
  }
  if (has_queues)
    set(normal, BL_SATURATION, queued, "%s queued", bl_format_mean_of(queued, "process", "processes").text);
  if (has_queues && schedulers > 0)
    set(dirty, BL_SATURATION, dirty_queued, "%s queued",
        bl_format_mean_of(dirty_queued, "process", "processes").text);
  int64_t long_runs = 0;
  for (guint i = 0; i < summary->stalls->len; i++)
    long_runs += g_array_index(summary->stalls, BlStall, i).length_ns >= BL_LONG_RUN_NS;
  if (summary->recording->contents & BL_HAS_RUNS)
    set_errors(normal, long_runs, "long run", "long runs");
}

typedef struct {
  uint32_t busiest;
  int64_t busiest_ns;
  int64_t queued_ns;
  int64_t crashes;
  int64_t lost_connections;
} Actors;

static Actors count_actors(const BlRangeSummary *summary, bool are_ports) {
  Actors sum = {.queued_ns = BL_UNKNOWN};
  for (uint32_t id = 1; id < summary->actor_list->limit; id++) {
    const BlActor *actor = &summary->actor_list->actors[id];
    if (actor->is_port != are_ports || !bl_actor_lives_in(actor, summary->range))
      continue;
    BlFigures figures =
        are_ports ? bl_actor_figures(summary->reader, actor, summary->range) : bl_figures_unknown();
    int64_t busy_ns = are_ports ? bl_figures_busy_ns(&figures) : summary->running_ns[id];
    if (busy_ns > sum.busiest_ns) {
      sum.busiest = id;
      sum.busiest_ns = busy_ns;
    }
    if (figures.of[BL_FIGURE_RUNNABLE_NS] != BL_UNKNOWN)
      sum.queued_ns = MAX(sum.queued_ns, 0) + figures.of[BL_FIGURE_RUNNABLE_NS];
    if (bl_has_crashed(summary, actor)) {
      sum.crashes++;
      sum.lost_connections +=
          strstr(actor->exit_reason, "noconnection") || strstr(actor->exit_reason, "nodedown");
    }
  }
  return sum;
}

static BlResource *assess_actors(BlHealth *health, const BlRangeSummary *summary, const char *name,
                                 Actors actors, bool has_ends) {
  BlResource *resource = add_resource(health, name);
  double share = (double)actors.busiest_ns /
                 bl_summary_traced_ns(summary, summary->actor_list->actors[actors.busiest].node);
  if (actors.busiest)
    set(resource, BL_UTILISATION, share, "%s for %s", bl_format_ratio(share).text,
        bl_summary_name_process(summary, actors.busiest));
  if (has_ends)
    set_errors(resource, actors.crashes, "abnormal exit", "abnormal exits");
  return resource;
}

static void assess_links(BlHealth *health, const BlRangeSummary *summary, int64_t lost_connections) {
  BlResource *links = add_resource(health, "Links between nodes");
  if (!(summary->recording->contents & BL_HAS_TRAFFIC))
    return;
  g_autoptr(GArray) flows = bl_node_traffic_find(summary->reader, summary->range);
  double bytes = 0, suspended = 0;
  for (guint i = 0; i < flows->len; i++) {
    const BlFlow *flow = &g_array_index(flows, BlFlow, i);
    double share = flow->from < summary->recording->nodes->len ? summary->nodes[flow->from].traced_share : 1;
    bytes += flow->from == flow->to || share == 0 ? 0 : (double)flow->bytes / share;
  }
  for (uint32_t id = 0; id < summary->recording->nodes->len; id++)
    suspended += bl_slices_mean(&summary->nodes[id].suspended);
  double rate = MIN(bytes * 1e9 / (double)bl_span_length(summary->range), 1e18);
  set(links, BL_UTILISATION, rate, "%s a second", bl_format_bytes((int64_t)rate).text);
  if (summary->recording->contents & BL_HAS_RUNS) {
    set(links, BL_SATURATION, suspended, "%s senders suspended", bl_format_mean(suspended).text);
    set_errors(links, lost_connections, "exit for a lost node", "exits for a lost node");
  }
}

BlHealth bl_health_assess(const BlRangeSummary *summary) {
  BlHealth health = {0};
  bool has_lives = false;
  for (uint32_t id = 0; id < summary->recording->nodes->len; id++)
    has_lives |= summary->nodes[id].has_lives;
  assess_schedulers(&health, summary);
  Actors processes = count_actors(summary, false);
  BlResource *resource = assess_actors(&health, summary, "Processes", processes, has_lives);
  double blocked = 0;
  for (uint32_t role = 1; role < summary->roles->all->len; role++)
    blocked += (double)summary->of_role[role].blocked_ns /
               bl_summary_traced_ns(summary, bl_role(summary->roles, role)->node);
  if (processes.busiest && summary->recording->paired_messages != BL_UNKNOWN)
    set(resource, BL_SATURATION, blocked, "%s waiting for an answer", bl_format_mean(blocked).text);
  Actors ports = count_actors(summary, true);
  resource = assess_actors(&health, summary, "Ports", ports, summary->recording->ports > 0 && has_lives);
  double queued = (double)ports.queued_ns / (double)bl_span_length(summary->range);
  if (ports.queued_ns != BL_UNKNOWN)
    set(resource, BL_SATURATION, queued, "%s ports queued", bl_format_mean(queued).text);
  assess_links(&health, summary, processes.lost_connections);
  return health;
}

void bl_health_clear(BlHealth *health) {
  for (unsigned i = 0; i < health->count; i++)
    for (int sign = 0; sign < BL_N_SIGNS; sign++)
      g_free(health->resources[i].text[sign]);
  g_free(health->parallelism);
}
