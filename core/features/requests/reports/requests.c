#include "core/export/report.h"
#include "core/features/requests/tail.h"
#include "core/features/requests/views/views.h"

static const BlColumn route_columns[] = {
    {"kind", "Kind", BL_CELL_TEXT},
    {"count", "Count", BL_CELL_COUNT},
    {"per_second", "A second", BL_CELL_MEAN},
    {"errors", "Errors", BL_CELL_COUNT},
    {"p50_ns", "p50", BL_CELL_DURATION},
    {"p90_ns", "p90", BL_CELL_DURATION},
    {"p99_ns", "p99", BL_CELL_DURATION},
    {"max_ns", "Slowest", BL_CELL_DURATION},
    {"total_ns", "In all", BL_CELL_DURATION},
    {"unfinished", "Unfinished", BL_CELL_COUNT},
    {"unstarted", "No start", BL_CELL_COUNT},
    {"ended_twice", "Ended twice", BL_CELL_COUNT},
    {"not_nested", "Not nested", BL_CELL_COUNT},
    {"name", "Name", BL_CELL_NAME},
    {0},
};

static void fill_routes(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(BlRoutes) routes = bl_routes_find(reader, query->actor_list, query->range);
  for (guint i = 0; i < routes->list->len; i++) {
    const BlRoute *route = routes->list->pdata[i];
    const BlCell cells[] = {
        {.text = bl_route_kind_names[route->kind]},
        {.number = route->latency.count},
        {.mean = route->per_second},
        {.number = route->kind == BL_ROUTE_OF_CALLS ? BL_UNKNOWN : route->outcomes[BL_OUTCOME_ERROR]},
        {.number = route->latency.p50_ns},
        {.number = route->latency.p90_ns},
        {.number = route->latency.p99_ns},
        {.number = route->latency.max_ns},
        {.number = route->latency.total_ns},
        {.number = route->outcomes[BL_OUTCOME_UNFINISHED]},
        {.number = route->outcomes[BL_OUTCOME_UNSTARTED]},
        {.number = route->outcomes[BL_OUTCOME_REPEATED]},
        {.number = route->not_nested},
        {.text = route->name},
    };
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_requests_report = {.name = "requests",
                                     .description = "each route, span and kind of call, with its percentiles",
                                     .columns = route_columns,
                                     .needs_actor_list = true,
                                     .fill = fill_routes};

/* The parts are in the order of bl_request_parts. */
static const BlColumn time_columns[] = {
    {"share", "Share", BL_CELL_SHARE},
    {"total_ns", "In all", BL_CELL_DURATION},
    {"running_ns", "Running", BL_CELL_DURATION},
    {"runnable_ns", "Runnable", BL_CELL_DURATION},
    {"gc_ns", "GC", BL_CELL_DURATION},
    {"queued_ns", "Queued", BL_CELL_DURATION},
    {"served_ns", "Served", BL_CELL_DURATION},
    {"port_ns", "Port", BL_CELL_DURATION},
    {"timer_ns", "Timer", BL_CELL_DURATION},
    {"network_ns", "Network", BL_CELL_DURATION},
    {"other_ns", "Other", BL_CELL_DURATION},
    {"node", NULL, BL_CELL_TEXT},
    {"pid", "Pid", BL_CELL_TEXT},
    {"name", "Name", BL_CELL_NAME},
    {0},
};

typedef struct {
  BlRoutes *routes;
  BlBreakdown breakdown;
} Time;

static void release(gpointer time) {
  bl_breakdown_clear(&((Time *)time)->breakdown);
  bl_routes_unref(((Time *)time)->routes);
  g_free(time);
}

static gpointer prepare(BlReader *reader, const BlReportQuery *query, GError **error) {
  g_autoptr(BlRoutes) routes = bl_routes_find(reader, query->actor_list, query->range);
  const BlRoute *route = bl_reader_check(reader, error)
                             ? bl_routes_choose(routes, bl_flags_get(query->flags, "request"),
                                                bl_reader_get_recording(reader)->title, error)
                             : NULL;
  if (!route)
    return NULL;
  g_autoptr(GArray) requests = bl_route_dup_requests(
      reader, routes, route, bl_flags_has(query->flags, "tail") ? BL_SLOWEST_REQUESTS : BL_ALL_REQUESTS,
      G_MAXINT);
  return g_memdup2(&(Time){bl_routes_ref(routes), bl_breakdown_of(reader, routes, requests, false)},
                   sizeof(Time));
}

static void fill_time(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const Time *time = query->prepared;
  const BlRoles *roles = time->routes->roles;
  for (guint i = 0; i < time->breakdown.charges->len; i++) {
    const BlCharge *charge = &g_array_index(time->breakdown.charges, BlCharge, i);
    BlCell cells[G_N_ELEMENTS(time_columns)] = {
        {.mean = (double)charge->total_ns / (double)time->breakdown.whole.total_ns},
        {.number = charge->total_ns}};
    BlCell *cell = cells + 2;
    for (int part = 0; part < BL_N_PARTS; part++)
      cell++->number = charge->of[bl_request_parts[part]];
    cell++->text =
        charge->role
            ? bl_recording_node(bl_reader_get_recording(reader), bl_role(roles, charge->role)->node)->name
            : NULL;
    cell++->text = charge->process ? roles->actor_list->actors[charge->process].pid : NULL;
    cell->text = bl_charge_name(charge, roles);
    bl_table_add_row(table, cells);
  }
}

static const BlFlag flags[] = {BL_REQUEST_FLAG, BL_TAIL_FLAG, {0}};

const BlReport bl_request_time_report = {.name = "request-time",
                                         .description = "who the time of a route's requests is charged to",
                                         .columns = time_columns,
                                         .needs_actor_list = true,
                                         .fill = fill_time,
                                         .flags = flags,
                                         .prepare = prepare,
                                         .release = release};
