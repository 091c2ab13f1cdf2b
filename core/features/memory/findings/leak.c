/* Processes of one role, or ports of one owner's role, that pile up. */
#include "core/features/budget/bursts.h"
#include "core/features/memory/findings/forecast.h"
#include "core/features/scheduling/streams.h"

#include <math.h>

enum { STEPS = 40, MOST_ASKED = 25 };

typedef struct {
  int64_t change[STEPS + 1]; /* in the number alive, up to each step */
  int64_t births;
  uint32_t youngest;
} Lives;

static int step_of(BlSpan range, int64_t time_ns) {
  return time_ns <= range.from_ns
             ? 0
             : 1 + (int)((double)(time_ns - range.from_ns - 1) * STEPS / (double)bl_span_length(range));
}

/* A command's VM kills all its processes and ports as it stops. */
static bool has_ended(const BlActor *actor, BlSpan range) {
  return actor->end_ns != BL_UNKNOWN && actor->end_ns < range.to_ns &&
         !(g_strcmp0(actor->exit_reason, "killed") == 0 && step_of(range, actor->end_ns) > STEPS - 4);
}

static uint32_t role_of(const BlRangeSummary *summary, const BlActor *actor) {
  return bl_summary_role_of(summary, actor->is_port ? actor->parent : actor->id);
}

static bool see_wait(const BlRow *row, gpointer function) {
  if (bl_flags_state(row->values[BL_STATES_FLAGS]) == BL_STATE_WAITING)
    *(uint64_t *)function = row->values[BL_STATES_FUNCTION];
  return true;
}

/* Where most of those that stayed longest are waiting, or NULL. */
static const char *find_wait(const BlRangeSummary *summary, const BlIdSet *members) {
  uint64_t most = 0;
  int lead = 0;
  int asked = 0;
  for (uint32_t id = 0; asked < MOST_ASKED && (id = bl_id_set_next(members, id));) {
    const BlActor *process = &summary->actor_list->actors[id];
    uint64_t function = 0;
    if (process->start_ns == BL_UNKNOWN || has_ended(process, summary->range))
      continue;
    bl_track_visit(summary->reader, bl_actor_track(process, &bl_states_stream), summary->range, see_wait,
                   &function);
    most = lead ? most : function;
    lead += function == most ? 1 : -1;
    asked++;
  }
  return bl_reader_get_function_name(summary->reader, most);
}

/* `youngest` is NULL where births were not traced. */
static void report(BlDetection *detection, uint32_t role, BlTrend trend, const BlActor *youngest,
                   int64_t births) {
  const BlRangeSummary *summary = detection->summary;
  uint32_t node = bl_role(summary->roles, role)->node;
  bool are_ports = youngest && youngest->is_port;
  BlMemoryFigure figure = are_ports ? BL_COUNT_PORTS : BL_COUNT_PROCESSES;
  /* In bursts, it is the node's count that was seen to grow all along. */
  BlSpan seen = youngest && summary->nodes[node].traced_share < 1 ? summary->range : trend.span;
  BlFinding *finding = bl_detection_add_growth(detection, node, 0, trend.span,
                                               (double)bl_trend_growth(trend) / (double)trend.to,
                                               bl_span_length(seen) >= BL_GROWTH_LEAST_NS);
  bl_finding_widen(finding, summary, role);
  finding->series = bl_holders_node(summary->holders, node)->series[figure];
  const char *wait = youngest && !are_ports ? find_wait(summary, finding->involved) : NULL;
  g_autofree char *what =
      are_ports ? g_strconcat("Ports (", bl_actor_title(youngest), ")", NULL) : g_strdup("Processes");
  bl_finding_say(finding, "%s of %s pile up%s%s: from %s to %s in %s, or %s a second.", what,
                 finding->subject, wait ? ", waiting in " : "", wait ? wait : "",
                 bl_format_count(trend.from).text, bl_format_count(trend.to).text,
                 bl_format_duration(bl_span_length(trend.span)).text,
                 bl_format_count((int64_t)bl_trend_per_second(trend)).text);
  if (youngest)
    bl_finding_show(finding, "Of the %s that were %s, about %s stayed.", bl_format_count(births).text,
                    are_ports ? "opened" : "spawned",
                    bl_format_share(MIN(bl_trend_growth(trend), births), births).text);
  if (youngest && !are_ports && youngest->parent)
    bl_finding_show(finding, "They were spawned by %s.",
                    bl_summary_name_role(summary, bl_summary_role_of(summary, youngest->parent)));
  bl_finding_forecast(finding, summary, figure, bl_trend_per_second(trend), "its limit");
  finding->advice =
      are_ports
          ? "Close each one on every path, errors included, or open it in a process that ends."
          : "Give their wait a timeout, or have each monitor the process that it serves and end with it.";
}

/* Those who are born between bursts are all met at the next, which makes steps of a steady growth. So it is
 * the node's own count that has to grow steadily, with this role making a good part of that. */
static BlTrend find_trend_in_bursts(const BlRangeSummary *summary, const GArray *points,
                                    const BlActor *youngest) {
  const GArray *counts = bl_holders_node(summary->holders, youngest->node)
                             ->of[youngest->is_port ? BL_COUNT_PORTS : BL_COUNT_PROCESSES];
  g_autoptr(GArray) bursts = bl_bursts_find(summary->reader, youngest->node, summary->range);
  if (bursts->len == 0 || !bl_trend_find(counts).to)
    return (BlTrend){0};
  BlSpan span = {summary->range.from_ns, g_array_index(bursts, BlSpan, bursts->len - 1).to_ns};
  BlTrend trend = {span, bl_points_value_at(points, span.from_ns),
                   bl_points_value_at(points, summary->range.to_ns)};
  int64_t growth = bl_points_value_at(counts, span.to_ns) - bl_points_value_at(counts, span.from_ns);
  return 3 * bl_trend_growth(trend) >= growth ? trend : (BlTrend){0};
}

/* Numbers that only waver change by about the root of the births. */
static void judge_lives(BlDetection *detection, uint32_t role, const Lives *lives) {
  const BlRangeSummary *summary = detection->summary;
  const BlActor *youngest = &summary->actor_list->actors[lives->youngest];
  g_autoptr(GArray) points = bl_points_new();
  int64_t alive = 0;
  for (int step = 0; step <= STEPS; step++)
    bl_points_add(points, summary->range.from_ns + bl_span_length(summary->range) / STEPS * step,
                  alive += lives->change[step]);
  BlTrend trend = summary->nodes[youngest->node].traced_share < 1
                      ? find_trend_in_bursts(summary, points, youngest)
                      : bl_trend_find(points);
  if ((double)bl_trend_growth(trend) >= MAX(BL_LEAK_COUNT, 3 * sqrt((double)lives->births)))
    report(detection, role, trend, youngest, lives->births);
}

static void conclude_lives(BlDetection *detection, bool are_ports) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GPtrArray) of_role = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_set_size(of_role, (int)summary->roles->all->len);
  for (uint32_t id = 1; id < summary->actor_list->limit; id++) {
    const BlActor *actor = &summary->actor_list->actors[id];
    uint32_t role = role_of(summary, actor);
    if (actor->is_port != are_ports || !role || !bl_actor_lives_in(actor, summary->range) ||
        (!are_ports && bl_role(summary->roles, role)->members < BL_LEAK_COUNT))
      continue;
    Lives *lives = of_role->pdata[role] = of_role->pdata[role] ? of_role->pdata[role] : g_new0(Lives, 1);
    lives->change[step_of(summary->range, actor->start_ns)]++;
    if (has_ended(actor, summary->range))
      lives->change[step_of(summary->range, actor->end_ns)]--;
    lives->births += actor->start_ns > summary->range.from_ns;
    lives->youngest = id;
  }
  for (uint32_t role = 1; role < of_role->len; role++)
    if (of_role->pdata[role])
      judge_lives(detection, role, of_role->pdata[role]);
}

static void conclude(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  conclude_lives(detection, false);
  conclude_lives(detection, true);
  for (guint i = 0; i < summary->holders->list->len; i++) {
    const BlHolder *holder = summary->holders->list->pdata[i];
    BlTrend trend = holder->kind == BL_HOLDER_ROLE && !summary->nodes[holder->node].has_lives
                        ? bl_trend_find(holder->counts)
                        : (BlTrend){0};
    if (bl_trend_growth(trend) >= BL_LEAK_COUNT &&
        bl_trend_find(bl_holders_node(summary->holders, holder->node)->of[BL_COUNT_PROCESSES]).to)
      report(detection, holder->role, trend, NULL, 0);
  }
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->has_holders ? NULL : bl_explain_lack_of_lives(node);
}

const BlDetector bl_leak_detector = {
    .kind = "process_leak",
    .title = "Process leak",
    .rank = 63,
    .symptoms = "memory_growth process_churn",
    .explain_lack = explain_lack,
    .conclude = conclude,
};
