#include "core/features/budget/bursts.h"
#include "core/features/requests/views/views.h"

const char *bl_requests_explain_lack(const BlRecording *recording) {
  return bl_recording_has_requests(recording)
             ? NULL
             : "It has no spans and no messages. beamline record takes those of :telemetry with no options, "
               "and --span makes any function a request.";
}

bool bl_request_options_read(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error) {
  BlRequestOptions options = {.rank = (uint32_t)MAX(bl_flags_get_count(flags, "rank") - 1, 0)};
  if (bl_flags_has(flags, "request")) {
    g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
    g_autoptr(BlRoutes) routes = bl_routes_find(reader, actor_list, request->viewport.range);
    const BlRoute *route = bl_routes_choose(routes, bl_flags_get(flags, "request"),
                                            bl_reader_get_recording(reader)->title, error);
    if (!route)
      return false;
    options.route = g_intern_string(route->name);
  }
  request->options = g_bytes_new(&options, sizeof options);
  return true;
}

const BlRoute *bl_request_options_choose(const BlRequestOptions *options, const BlRoutes *routes) {
  const BlRoute *route = bl_routes_choose(routes, options->route, "", NULL);
  return route ? route : bl_routes_choose(routes, NULL, "", NULL);
}

typedef struct {
  BlSpan latencies;
  guint count;
  GArray *kept;
  const GPtrArray *bursts; /* by source, if only requests within one are wanted */
} Ranking;

static void rank(const BlRequest *request, gpointer data) {
  const Ranking *ranking = data;
  guint place = ranking->kept->len;
  if (bl_span_length(ranking->latencies) > 0 &&
      !bl_span_contains(ranking->latencies, bl_span_length(request->span)))
    return;
  if (ranking->bursts && !bl_bursts_hold(ranking->bursts->pdata[request->source], request->span))
    return;
  while (place > 0 && bl_span_length(g_array_index(ranking->kept, BlRequest, place - 1).span) <
                          bl_span_length(request->span))
    place--;
  if (place < ranking->count && g_array_insert_vals(ranking->kept, place, request, 1)->len > ranking->count)
    g_array_set_size(ranking->kept, ranking->count);
}

GArray *bl_request_options_dup_slowest(const BlRequestOptions *options, BlReader *reader,
                                       const BlRoutes *routes, const BlRoute *route, guint count,
                                       bool *is_of_bursts) {
  g_autoptr(GPtrArray) bursts = bl_bursts_find_all(reader);
  Ranking ranking = {options->latencies, count, g_array_new(FALSE, FALSE, sizeof(BlRequest)), bursts};
  bl_route_visit(reader, routes, route, rank, &ranking);
  *is_of_bursts = bursts && ranking.kept->len > 0;
  ranking.bursts = NULL;
  if (bursts && !*is_of_bursts)
    bl_route_visit(reader, routes, route, rank, &ranking);
  return ranking.kept;
}
