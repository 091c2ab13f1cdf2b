#include "core/features/requests/costs.h"

#include "core/features/heaps/streams.h"
#include "core/features/requests/breakdown.h"

enum { MOST_ROUTES_FOLLOWED = 20, MOST_REQUESTS_FOLLOWED = 2000, WORD_BYTES = 8 };

/* What the processes of a role did in all. */
typedef struct {
  double running_ns;
  double messages;
  double bytes;
} Work;

typedef struct {
  const BlRoles *roles;
  Work *of_role;
  uint64_t *words_and_one; /* by process: its heap when it was last seen */
} Allocations;

/* A heap grows between collections by what was allocated. */
static bool see_heap(const BlRow *row, gpointer data) {
  const Allocations *allocations = data;
  const BlActorList *actor_list = allocations->roles->actor_list;
  uint64_t id = row->values[BL_HEAPS_PROCESS];
  if (id >= actor_list->limit)
    return true;
  double before = (double)allocations->words_and_one[id] - 1;
  if (before >= 0 || actor_list->actors[id].start_ns != BL_UNKNOWN)
    allocations->of_role[allocations->roles->of_actor[id]].bytes +=
        WORD_BYTES * MAX((double)row->values[BL_HEAPS_WORDS] - before, 0);
  allocations->words_and_one[id] = row->values[BL_HEAPS_WORDS] + 1;
  return true;
}

static Work *dup_work_of_roles(BlReader *reader, const BlRoles *roles) {
  Work *of_role = g_new0(Work, roles->all->len);
  g_autofree uint64_t *words_and_one = g_new0(uint64_t, roles->actor_list->limit);
  bl_stream_visit(reader, &bl_heaps_stream, BL_SPAN_ALL, see_heap,
                  &(Allocations){roles, of_role, words_and_one});
  for (uint32_t id = 1; id < roles->actor_list->limit; id++) {
    const BlFigures *figures = &roles->actor_list->actors[id].figures;
    of_role[roles->of_actor[id]].running_ns += (double)MAX(figures->of[BL_FIGURE_RUNNING_NS], 0);
    of_role[roles->of_actor[id]].messages += (double)MAX(figures->of[BL_FIGURE_SENT], 0);
  }
  return of_role;
}

static BlRequestCost describe(const char *name, BlLatency latency, double per_second) {
  return (BlRequestCost){name, latency.count, per_second, latency.p50_ns, latency.p99_ns, -1, -1, -1};
}

static void share_out(BlRequestCost *cost, Work work, int64_t requests, BlContents contents) {
  cost->cpu_ns = contents & BL_HAS_RUNS ? work.running_ns / (double)requests : -1;
  cost->messages = contents & BL_HAS_SENDS ? work.messages / (double)requests : -1;
  cost->bytes = contents & BL_HAS_HEAP_SIZES ? work.bytes / (double)requests : -1;
}

/* A role's allocations are divided as its running time is. */
static void follow(BlRequestCost *cost, BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                   const Work *of_role) {
  g_autoptr(GArray) requests =
      bl_route_dup_requests(reader, routes, route, BL_ALL_REQUESTS, MOST_REQUESTS_FOLLOWED);
  g_auto(BlBreakdown) breakdown = bl_breakdown_of(reader, routes, requests, false);
  Work work = {(double)bl_charge_cpu_ns(&breakdown.whole), (double)breakdown.messages, 0};
  for (guint i = 0; i < breakdown.charges->len; i++) {
    const BlCharge *charge = &g_array_index(breakdown.charges, BlCharge, i);
    work.bytes += (double)bl_charge_cpu_ns(charge) * of_role[charge->role].bytes /
                  MAX(of_role[charge->role].running_ns, 1);
  }
  if (work.running_ns > 0)
    share_out(cost, work, breakdown.requests, bl_reader_get_recording(reader)->contents);
}

typedef struct {
  uint32_t sources; /* the first so many count */
  GArray *times;
} Latencies;

static bool see_span(const BlRow *row, gpointer data) {
  const Latencies *latencies = data;
  if (row->track.owner < latencies->sources && !row->values[BL_SPANS_PARENT] &&
      bl_span_outcome(row->values[BL_SPANS_OUTCOME]) <= BL_OUTCOME_ERROR)
    g_array_append_vals(latencies->times, &(int64_t){bl_span_length(bl_row_span(row))}, 1);
  return true;
}

/* Imported spans count only where none were recorded, since they may be the same requests. */
static BlRequestCost describe_all(BlReader *reader, const BlRoles *roles, const Work *of_role) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(GArray) times = bl_times_new();
  bl_stream_visit(reader, &bl_spans_stream, BL_SPAN_ALL, see_span,
                  &(Latencies){recording->nodes->len, times});
  if (times->len == 0)
    bl_stream_visit(reader, &bl_spans_stream, BL_SPAN_ALL, see_span, &(Latencies){UINT32_MAX, times});
  BlRequestCost cost =
      describe(NULL, bl_latency_of(times), times->len * 1e9 / (double)MAX(recording->duration_ns, 1));
  Work work = {0};
  for (guint role = 1; role < roles->all->len; role++)
    work = (Work){work.running_ns + of_role[role].running_ns, work.messages + of_role[role].messages,
                  work.bytes + of_role[role].bytes};
  share_out(&cost, work, MAX(cost.count, 1), recording->contents);
  return cost;
}

GArray *bl_request_costs_find(BlReader *reader, const BlRoutes *routes) {
  GArray *costs = g_array_new(FALSE, FALSE, sizeof(BlRequestCost));
  g_autofree Work *of_role = dup_work_of_roles(reader, routes->roles);
  BlRequestCost all = describe_all(reader, routes->roles, of_role);
  if (all.count == 0)
    return costs;
  g_array_append_val(costs, all);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < routes->list->len; i++) {
    const BlRoute *route = routes->list->pdata[i];
    if (route->kind == BL_ROUTE_OF_CALLS || route->latency.count == 0 ||
        !g_hash_table_add(names, route->name))
      continue;
    BlRequestCost cost = describe(route->name, route->latency, route->per_second);
    if (route->kind == BL_ROUTE_OF_REQUESTS && i < MOST_ROUTES_FOLLOWED)
      follow(&cost, reader, routes, route, of_role);
    g_array_append_val(costs, cost);
  }
  return costs;
}
