#include "core/features/requests/routes.h"

#include "core/base/error.h"
#include "core/features/budget/bursts.h"
#include "core/features/messages/streams.h"
#include "core/model/names.h"
#include "core/store/tracks/tracks.h"

const char *const bl_route_kind_names[BL_N_ROUTE_KINDS] = {"request", "span", "call"};

typedef struct {
  BlReader *reader;
  const BlRoutes *routes;
  /* While they are counted. */
  GHashTable *by_name;
  GHashTable *times;     /* BlRoute → GArray */
  const double *weights; /* by source: how many requests a span stands for, and then a call */
  /* While one is visited. */
  const BlRoute *route;
  BlRequestFunc visit;
  gpointer data;
} Search;

static gpointer key_of_call(const BlRoutes *routes, uint32_t callee, uint32_t label) {
  return GSIZE_TO_POINTER(((gsize)routes->roles->of_actor[callee] + BL_ROUTE_OF_CALLS) << 32 | label);
}

const BlRoute *bl_routes_find_call(const BlRoutes *routes, uint32_t callee, uint32_t label) {
  return g_hash_table_lookup(routes->known, key_of_call(routes, callee, label));
}

static uint32_t known_actor(const BlRoutes *routes, uint64_t id) {
  return id < routes->roles->actor_list->limit ? (uint32_t)id : 0;
}

/* A file of OpenTelemetry's may have the very requests that were recorded, and they must not count twice. */
static char *dup_span_name(const Search *search, const BlRequest *request, const char *label,
                           BlRouteKind kind) {
  g_autofree char *key = g_strdup_printf("%d %s", kind, label);
  const BlRoute *namesake = g_hash_table_lookup(search->by_name, key);
  bool is_imported = request->source >= bl_reader_get_recording(search->reader)->nodes->len;
  return g_strconcat(label, is_imported && namesake && !namesake->is_imported ? " (OTLP)" : NULL, NULL);
}

/* An end with no start does not say whether it was inside another span, so it joins either route. */
static BlRoute *add_route(const Search *search, const BlRequest *request, BlRouteKind kind,
                          bool is_any_kind) {
  const BlRoles *roles = search->routes->roles;
  const char *label = bl_reader_spell_label(search->reader, request->label);
  const char *server = request->callee ? bl_role(roles, roles->of_actor[request->callee])->title : NULL;
  g_autofree char *name = server ? g_strconcat(bl_atom_as_shown(server), ": ", label, NULL)
                                 : dup_span_name(search, request, label, kind);
  g_autofree char *inner = g_strdup_printf("%d %s", BL_ROUTE_OF_SPANS, name);
  g_autofree char *key = g_strdup_printf("%d %s", kind, name);
  BlRoute *route = g_hash_table_lookup(search->by_name, key);
  route = route || !is_any_kind ? route : g_hash_table_lookup(search->by_name, inner);
  if (!route) {
    route = g_memdup2(&(BlRoute){g_steal_pointer(&name), kind,
                                 .is_of_the_vm = server && bl_actor_is_of_the_vm(
                                                               &roles->actor_list->actors[request->callee])},
                      sizeof *route);
    route->is_imported = request->source >= bl_reader_get_recording(search->reader)->nodes->len;
    g_ptr_array_add(search->routes->list, route);
    g_hash_table_insert(search->by_name, g_steal_pointer(&key), route);
    g_hash_table_insert(search->times, route, bl_times_new());
  }
  return route;
}

static void take(const Search *search, const BlRequest *request, BlRouteKind kind, uint64_t stored_outcome) {
  gpointer key = request->callee ? key_of_call(search->routes, request->callee, request->label)
                                 : GSIZE_TO_POINTER((gsize)kind << 32 | request->label);
  BlRoute *route = g_hash_table_lookup(search->routes->known, key);
  BlOutcome outcome = bl_span_outcome(stored_outcome);
  if (search->visit) {
    if (route == search->route && outcome <= BL_OUTCOME_ERROR)
      search->visit(request, search->data);
    return;
  }
  bool has_start = outcome < BL_OUTCOME_UNSTARTED;
  if (!route) {
    route = add_route(search, request, kind, !has_start);
    if (route->kind == kind)
      g_hash_table_insert(search->routes->known, key, route);
  }
  route->outcomes[outcome]++;
  route->not_nested += (stored_outcome & BL_SPAN_FLAG_NOT_NESTED) != 0;
  if (outcome > BL_OUTCOME_ERROR)
    return;
  route->per_second += search->weights[2 * (size_t)request->source + (request->callee != 0)];
  g_array_append_vals(g_hash_table_lookup(search->times, route), &(int64_t){bl_span_length(request->span)},
                      1);
}

/* A recording's first ends have no starts, and are counted once the others have shown what they are. */
static bool see_span(const BlRow *row, gpointer data) {
  const Search *search = data;
  const uint64_t *values = row->values;
  BlRequest request = {
      bl_row_span(row),
      known_actor(search->routes, values[values[BL_SPANS_ENDER] ? BL_SPANS_ENDER : BL_SPANS_PROCESS]),
      .label = (uint32_t)values[BL_SPANS_NAME],
      row->track.owner,
      (uint32_t)values[BL_SPANS_ID],
      bl_span_outcome(values[BL_SPANS_OUTCOME]) == BL_OUTCOME_ERROR};
  if (bl_span_outcome(values[BL_SPANS_OUTCOME]) < BL_OUTCOME_UNSTARTED)
    take(search, &request, values[BL_SPANS_PARENT] ? BL_ROUTE_OF_SPANS : BL_ROUTE_OF_REQUESTS,
         values[BL_SPANS_OUTCOME]);
  else if (!search->visit)
    g_array_append_vals(search->data, row, 1);
  return true;
}

static bool see_call(const BlRow *row, gpointer data) {
  const Search *search = data;
  BlRequest request = {bl_row_span(row), known_actor(search->routes, row->values[BL_CALLS_CALLER]),
                       known_actor(search->routes, row->track.owner), (uint32_t)row->values[BL_CALLS_LABEL],
                       .source = row->track.node};
  if (search->routes->roles->of_actor[request.callee])
    take(search, &request, BL_ROUTE_OF_CALLS,
         row->values[BL_CALLS_IS_ANSWERED] ? BL_OUTCOME_OK : BL_OUTCOME_UNFINISHED);
  return true;
}

static void measure(gpointer data, gpointer times, gpointer length_ns) {
  BlRoute *route = data;
  const GArray *sorted = times;
  route->latency = bl_latency_of(times);
  route->per_second *= 1e9 / (double)MAX(*(const int64_t *)length_ns, 1);
  for (guint i = 0; sorted->len > 0 && i < 2; i++)
    route->typical_ns[i] = g_array_index(sorted, int64_t, (size_t)sorted->len * (2 + i) / 5);
}

static int compare_routes(gconstpointer first, gconstpointer second) {
  const BlRoute *a = *(BlRoute *const *)first;
  const BlRoute *b = *(BlRoute *const *)second;
  int order = BL_COMPARE(a->kind + a->is_of_the_vm, b->kind + b->is_of_the_vm);
  order = order ? order : BL_COMPARE(b->latency.total_ns, a->latency.total_ns);
  return order ? order : strcmp(a->name, b->name);
}

static void free_route(gpointer route) {
  g_free(((BlRoute *)route)->name);
  g_free(route);
}

BlRoutes *bl_routes_find(BlReader *reader, BlActorList *actor_list, BlSpan range) {
  BlRoutes *routes = g_atomic_rc_box_new(BlRoutes);
  range.to_ns = range.to_ns >= bl_reader_get_recording(reader)->duration_ns ? BL_TIME_MAX : range.to_ns;
  *routes = (BlRoutes){bl_roles_new(actor_list), range, g_ptr_array_new_with_free_func(free_route),
                       g_hash_table_new(NULL, NULL)};
  bl_roles_merge_namesakes(routes->roles);
  g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) times = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  g_autoptr(GArray) stray_ends = g_array_new(FALSE, FALSE, sizeof(BlRow));
  uint32_t sources = bl_recording_count_sources(bl_reader_get_recording(reader));
  g_autofree double *weights = g_new(double, 2 * (size_t)sources);
  for (uint32_t i = 0; i < 2 * sources; i++)
    weights[i] =
        1 / MAX(bl_bursts_share(reader, i / 2, i % 2 ? BL_PAUSED_EVENTS : BL_PAUSED_SPANS, range), 1e-9);
  Search search = {reader, routes, by_name, times, weights, .data = stray_ends};
  bl_stream_visit(reader, &bl_spans_stream, range, see_span, &search);
  for (guint i = 0; i < stray_ends->len; i++) {
    const uint64_t *values = g_array_index(stray_ends, BlRow, i).values;
    take(&search,
         &(BlRequest){.label = (uint32_t)values[BL_SPANS_NAME],
                      .source = g_array_index(stray_ends, BlRow, i).track.owner},
         BL_ROUTE_OF_REQUESTS, values[BL_SPANS_OUTCOME]);
  }
  bl_stream_visit(reader, &bl_calls_stream, range, see_call, &search);
  g_hash_table_foreach(
      times, measure,
      &(int64_t){bl_span_length(bl_span_clip(range, bl_recording_axis(bl_reader_get_recording(reader))))});
  g_ptr_array_sort(routes->list, compare_routes);
  return routes;
}

BlRoutes *bl_routes_ref(BlRoutes *routes) {
  return g_atomic_rc_box_acquire(routes);
}

static void clear_routes(gpointer data) {
  BlRoutes *routes = data;
  bl_roles_free(routes->roles);
  g_ptr_array_unref(routes->list);
  g_hash_table_unref(routes->known);
}

void bl_routes_unref(BlRoutes *routes) {
  g_atomic_rc_box_release_full(routes, clear_routes);
}

const BlRoute *bl_routes_choose(const BlRoutes *routes, const char *name, const char *title, GError **error) {
  g_autofree char *server = name ? g_strconcat(bl_atom_as_shown(name), ": ", NULL) : NULL;
  const BlRoute *partial[2] = {0};
  for (guint i = 0; i < routes->list->len; i++) {
    const BlRoute *route = routes->list->pdata[i];
    if (route->latency.count == 0)
      continue;
    if (!name || g_str_equal(route->name, name) || g_str_has_prefix(route->name, server))
      return route;
    if (strcasestr(route->name, name) && !partial[1] && (!partial[0] || partial[0]->kind == route->kind))
      partial[partial[0] != NULL] = route;
  }
  if (partial[1])
    bl_fail(error, BL_ERROR_USAGE, "“%s” could be “%s” or “%s”.", name, partial[0]->name, partial[1]->name);
  else if (!partial[0] && name)
    bl_fail(error, BL_ERROR_INPUT,
            "%s has no request “%s” that ended in this range; report requests lists them.", title, name);
  else if (!name)
    bl_fail(error, BL_ERROR_INPUT, "%s has no request that ended in this range.", title);
  return partial[1] ? NULL : partial[0];
}

void bl_route_visit(BlReader *reader, const BlRoutes *routes, const BlRoute *route, BlRequestFunc visit,
                    gpointer data) {
  bool is_of_calls = route->kind == BL_ROUTE_OF_CALLS;
  bl_stream_visit(reader, is_of_calls ? &bl_calls_stream : &bl_spans_stream, routes->range,
                  is_of_calls ? see_call : see_span, &(Search){reader, routes, .route = route, visit, data});
}

typedef struct {
  BlSpan latencies;
  guint most;
  GArray *kept; /* one of every `stride` */
  int64_t seen;
  int64_t stride;
  const GPtrArray *bursts; /* by source, if only requests within one are wanted */
} Sample;

static void sample(const BlRequest *request, gpointer data) {
  Sample *taken = data;
  if (!bl_span_contains(taken->latencies, bl_span_length(request->span)) ||
      (taken->bursts && !bl_bursts_hold(taken->bursts->pdata[request->source], request->span)) ||
      taken->seen++ % taken->stride != 0)
    return;
  if (g_array_append_vals(taken->kept, request, 1)->len <= taken->most)
    return;
  for (guint i = 0; i < taken->kept->len; i += 2)
    g_array_index(taken->kept, BlRequest, i / 2) = g_array_index(taken->kept, BlRequest, i);
  g_array_set_size(taken->kept, (taken->kept->len + 1) / 2);
  taken->stride *= 2;
}

static int compare_starts(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlRequest *)a)->span.from_ns, ((const BlRequest *)b)->span.from_ns);
}

static GArray *take_sample(BlReader *reader, const BlRoutes *routes, const BlRoute *route, Sample taken) {
  taken.kept = g_array_new(FALSE, FALSE, sizeof(BlRequest));
  taken.stride = 1;
  bl_route_visit(reader, routes, route, sample, &taken);
  g_array_sort(taken.kept, compare_starts);
  return taken.kept;
}

GArray *bl_route_dup_requests_within(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                                     BlSpan latencies, guint most) {
  return take_sample(reader, routes, route, (Sample){latencies, .most = most});
}

GArray *bl_route_dup_requests(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                              BlRequestChoice choice, guint most) {
  const BlSpan latencies[] = {
      BL_SPAN_ALL, {route->typical_ns[0], route->typical_ns[1] + 1}, {route->latency.p99_ns, BL_TIME_MAX}};
  g_autoptr(GPtrArray) bursts = bl_bursts_find_all(reader);
  GArray *traced = take_sample(reader, routes, route, (Sample){latencies[choice], most, .bursts = bursts});
  if (traced->len > 0 || !bursts)
    return traced;
  g_array_unref(traced);
  return bl_route_dup_requests_within(reader, routes, route, latencies[choice], most);
}
