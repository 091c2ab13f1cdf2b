/* One route's latencies over time, its slow requests against its typical ones, and a row for each route. */
#include "core/analysis/search.h"
#include "core/features/requests/tail.h"
#include "core/features/requests/views/heat-map.h"
#include "core/features/requests/views/parts.h"
#include "core/features/requests/views/views.h"

#include <math.h>

enum {
  MARGIN = 12,
  LINE = 18,
  ROW = 22,
  SLOWEST_SHOWN = 5,
  FIGURE_WIDTH = 68,
  SLOWEST_WIDTH = 200,
  SCALE_WIDTH = 68,
  BAR_TITLE_WIDTH = 128
};
enum {
  AXIS_TOP = 68,
  HEAT_TOP = AXIS_TOP + 22,
  HEAT_HEIGHT = 96,
  BARS_TOP = HEAT_TOP + HEAT_HEIGHT + 10,
  BAR_STEP = 40,
  HEADINGS_TOP = BARS_TOP + 2 * BAR_STEP + 2
};

typedef enum { COUNT, RATE, ERRORS, P50, P90, P99, SLOWEST, N_FIGURES } Figure;

static const char *const headings[N_FIGURES] = {"Count", "A second", "Errors", "p50",
                                                "p90",   "p99",      "Slowest"};

/* What is worked out for the chosen route. Scenes share it. */
typedef struct {
  BlRoutes *routes;
  const BlRoute *route; /* NULL if no request ended */
  BlSpan latencies;
  BlHeatMap *heat_map;
  GArray *slowest;
  bool is_of_bursts; /* Those are the slowest that were traced. */
  BlTail tail;       /* all 0 in a quick scene */
} Study;

typedef struct {
  BlScene base;
  Study *study;
  GPtrArray *rows; /* BlRoute */
} Requests;

static BlTimeAxis get_axis(const BlScene *scene, const BlViewport *viewport) {
  return (BlTimeAxis){viewport->range, SCALE_WIDTH,
                      MAX(viewport->width - SCALE_WIDTH - SLOWEST_WIDTH - 2 * MARGIN, 16)};
}

static BlRect place_slowest(const BlViewport *viewport, guint line) {
  return (BlRect){viewport->width - SLOWEST_WIDTH, AXIS_TOP + 4 + line * (LINE + 1), SLOWEST_WIDTH - MARGIN,
                  LINE + 1};
}

static void paint_slowest(const Study *study, BlPainter *painter, const BlViewport *viewport) {
  bl_paint_text(painter, place_slowest(viewport, 0),
                (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                study->is_of_bursts ? "The slowest traced" : "The slowest");
  for (guint i = 0; i < study->slowest->len; i++) {
    const BlRequest *request = &g_array_index(study->slowest, BlRequest, i);
    g_autofree char *when = g_strdup_printf("%sat %s", request->has_failed ? "failed, " : "",
                                            bl_format_duration(request->span.from_ns).text);
    bl_paint_text(painter, place_slowest(viewport, i + 1),
                  (BlTextStyle){BL_FONT_NORMAL, viewport->is_exported ? BL_COLOR_TEXT : BL_COLOR_ACCENT,
                                PANGO_ALIGN_LEFT},
                  bl_format_duration(bl_span_length(request->span)).text);
    bl_paint_text(painter, place_slowest(viewport, i + 1),
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT}, when);
  }
}

static const char *title_of_bar(const Study *study, int bar) {
  return bar == 0 ? "Typical" : bl_span_length(study->latencies) > 0 ? "Chosen" : "Slowest 1%";
}

static void paint_bars(const Study *study, BlPainter *painter, const BlViewport *viewport) {
  const BlBreakdown *both[] = {&study->tail.typical, &study->tail.slow};
  int64_t means_ns[] = {MAX(bl_mean(both[0]->whole.total_ns, both[0]->requests), 1),
                        MAX(bl_mean(both[1]->whole.total_ns, both[1]->requests), 1)};
  double room = viewport->width - BAR_TITLE_WIDTH - 2 * MARGIN;
  for (int i = 0; i < 2; i++) {
    double top = BARS_TOP + i * BAR_STEP;
    if (both[i]->requests == 0)
      continue;
    bl_paint_text(painter, (BlRect){MARGIN, top, BAR_TITLE_WIDTH, 16},
                  (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, title_of_bar(study, i));
    bl_paint_text(painter, (BlRect){MARGIN, top + 17, BAR_TITLE_WIDTH, LINE},
                  (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                  bl_format_duration(means_ns[i]).text);
    bl_paint_parts(painter,
                   (BlRect){MARGIN + BAR_TITLE_WIDTH, top,
                            MAX(room * (double)means_ns[i] / (double)MAX(means_ns[0], means_ns[1]), 2), 15},
                   &both[i]->whole);
    bl_paint_part_keys(painter, (BlRect){MARGIN + BAR_TITLE_WIDTH, top + 17, room, LINE}, &both[i]->whole,
                       both[i]->requests);
  }
}

static void paint_study(const Requests *requests, BlPainter *painter, const BlViewport *viewport) {
  const Study *study = requests->study;
  BlTimeAxis axis = get_axis(&requests->base, viewport);
  BlRect line = {MARGIN, 6, viewport->width - 2 * MARGIN, LINE + 4};
  bl_paint_text(painter, line, (BlTextStyle){BL_FONT_TITLE, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                study->route ? study->route->name : "No request ended in this range");
  if (!study->route)
    return;
  bl_paint_lines(painter, (BlRect){MARGIN, 30, line.width, 2 * LINE},
                 (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                 requests->base.is_unfinished ? "Following the slowest through their processes…"
                 : study->tail.sentence       ? study->tail.sentence
                                              : "No request is chosen.");
  bl_time_axis_paint(&axis, painter, (BlRect){axis.x - 30, AXIS_TOP, axis.width + 46, HEAT_TOP - AXIS_TOP},
                     HEAT_TOP + HEAT_HEIGHT);
  bl_heat_map_paint(study->heat_map, painter, &axis, HEAT_TOP, HEAT_HEIGHT, study->latencies);
  paint_slowest(study, painter, viewport);
  paint_bars(study, painter, viewport);
}

static BlRect place_figure(const BlViewport *viewport, Figure figure, double top) {
  return (BlRect){viewport->width - MARGIN - (N_FIGURES - figure) * FIGURE_WIDTH, top, FIGURE_WIDTH, ROW};
}

/* "span · 3 unfinished · 1 ended twice" */
static char *dup_remarks(const BlRoute *route) {
  const struct {
    int64_t count;
    const char *text;
  } oddities[] = {{route->outcomes[BL_OUTCOME_UNFINISHED], "unfinished"},
                  {route->outcomes[BL_OUTCOME_REPEATED], "ended twice"},
                  {route->not_nested, "not nested"},
                  {route->outcomes[BL_OUTCOME_UNSTARTED], "with no start"}};
  GString *text = g_string_new(route->kind == BL_ROUTE_OF_SPANS ? "inside requests" : NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(oddities); i++)
    if (oddities[i].count > 0)
      g_string_append_printf(text, "%s%s %s", text->len ? " · " : "", bl_format_count(oddities[i].count).text,
                             oddities[i].text);
  return g_string_free(text, FALSE);
}

static void paint_row(const BlRoute *route, BlPainter *painter, const BlViewport *viewport, double top) {
  const BlLatency *latency = &route->latency;
  const BlText figures[N_FIGURES] = {
      bl_format_count(latency->count),
      bl_format_mean(route->per_second),
      bl_format_count(route->kind == BL_ROUTE_OF_CALLS ? BL_UNKNOWN : route->outcomes[BL_OUTCOME_ERROR]),
      bl_format_duration(latency->p50_ns),
      bl_format_duration(latency->p90_ns),
      bl_format_duration(latency->p99_ns),
      bl_format_duration(latency->max_ns)};
  g_autofree char *remarks = dup_remarks(route);
  double room = place_figure(viewport, 0, top).x - MARGIN;
  double used =
      8 +
      bl_paint_text(painter, (BlRect){MARGIN, top, room, ROW},
                    (BlTextStyle){route->kind == BL_ROUTE_OF_REQUESTS ? BL_FONT_BOLD : BL_FONT_NORMAL,
                                  route->is_of_the_vm ? BL_COLOR_DIM_TEXT : BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                    route->name);
  bl_paint_text(painter, (BlRect){MARGIN + used, top, room - used, ROW},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, remarks);
  for (Figure figure = 0; figure < N_FIGURES; figure++)
    bl_paint_text(painter, place_figure(viewport, figure, top),
                  (BlTextStyle){BL_FONT_NORMAL,
                                figure == ERRORS && route->outcomes[BL_OUTCOME_ERROR] ? BL_COLOR_PLAYHEAD
                                                                                      : BL_COLOR_TEXT,
                                PANGO_ALIGN_RIGHT},
                  figures[figure].text);
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Requests *requests = (const Requests *)scene;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  paint_study(requests, painter, viewport);
  bl_paint_text(painter, (BlRect){MARGIN, HEADINGS_TOP, 200, ROW},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, "Route, span or call");
  for (Figure figure = 0; figure < N_FIGURES; figure++)
    bl_paint_text(painter, place_figure(viewport, figure, HEADINGS_TOP),
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT}, headings[figure]);
  bl_paint_rect(painter, (BlRect){0, scene->pinned_height - 1, viewport->width, 1}, BL_COLOR_BORDER);
  bl_paint_push_clip(
      painter, (BlRect){0, scene->pinned_height, viewport->width, viewport->height - scene->pinned_height});
  for (guint i = (guint)(viewport->scroll_y / ROW);
       i < requests->rows->len && i * ROW < viewport->scroll_y + viewport->height; i++) {
    double top = scene->pinned_height + i * ROW - round(viewport->scroll_y);
    if (requests->rows->pdata[i] == requests->study->route)
      bl_paint_rect(painter, (BlRect){0, top, viewport->width, ROW}, BL_COLOR_SELECTED_ROW);
    paint_row(requests->rows->pdata[i], painter, viewport, top);
  }
  cairo_restore(painter->cr);
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const Requests *requests = (const Requests *)scene;
  double row = (y - scene->pinned_height + round(viewport->scroll_y)) / ROW;
  if (y >= scene->pinned_height)
    return row < requests->rows->len ? (BlHit){BL_HIT_ROUTE, .id = (uint32_t)row} : (BlHit){0};
  for (guint i = 0; requests->study->route && i < requests->study->slowest->len; i++)
    if (bl_rect_contains(place_slowest(viewport, i + 1), x, y))
      return (BlHit){BL_HIT_REQUEST, .id = i};
  return (BlHit){0};
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const Study *study = ((const Requests *)scene)->study;
  BlTimeAxis axis = get_axis(scene, viewport);
  BlHit found = hit(scene, viewport, x, y);
  if (found.kind == BL_HIT_ROUTE) {
    const BlRoute *route = ((const Requests *)scene)->rows->pdata[found.id];
    g_autofree char *remarks = dup_remarks(route);
    return g_strdup_printf("%s\n%s in all\n%s", route->name, bl_format_duration(route->latency.total_ns).text,
                           remarks);
  }
  if (study->route && bl_rect_contains((BlRect){axis.x, HEAT_TOP, axis.width, HEAT_HEIGHT}, x, y))
    return bl_heat_map_describe(study->heat_map, bl_time_axis_time(&axis, x),
                                1 - (y - HEAT_TOP) / HEAT_HEIGHT);
  int bar = y >= BARS_TOP + BAR_STEP;
  const BlBreakdown *breakdown = bar ? &study->tail.slow : &study->tail.typical;
  return y >= BARS_TOP && y < HEADINGS_TOP && breakdown->requests > 0
             ? bl_parts_describe(title_of_bar(study, bar), &breakdown->whole, breakdown->requests)
             : NULL;
}

static void clear_study(gpointer data) {
  Study *study = data;
  bl_routes_unref(study->routes);
  g_free(study->heat_map);
  g_clear_pointer(&study->slowest, g_array_unref);
  bl_tail_clear(&study->tail);
}

static void clear(BlScene *scene) {
  g_atomic_rc_box_release_full(((Requests *)scene)->study, clear_study);
  g_ptr_array_unref(((Requests *)scene)->rows);
}

static const BlSceneClass class = {
    .paint = paint, .get_axis = get_axis, .hit = hit, .describe = describe, .clear = clear};

static void compare_tail(Study *study, BlReader *reader) {
  bool is_chosen = bl_span_length(study->latencies) > 0;
  g_autoptr(GArray) slow = is_chosen
                               ? bl_route_dup_requests_within(reader, study->routes, study->route,
                                                              study->latencies, BL_MOST_COMPARED_REQUESTS)
                               : bl_route_dup_requests(reader, study->routes, study->route,
                                                       BL_SLOWEST_REQUESTS, BL_MOST_COMPARED_REQUESTS);
  study->tail = bl_tail_compare(reader, study->routes, study->route, slow, is_chosen ? "chosen" : "slowest");
}

static Study *find_study(BlReader *reader, const BlViewRequest *request) {
  const BlRequestOptions *options = BL_VIEW_OPTIONS(BlRequestOptions, request);
  BlSpan range = bl_range_for_figures(bl_reader_get_recording(reader), request->viewport.range);
  Study *before =
      request->previous && request->previous->class == &class ? ((Requests *)request->previous)->study : NULL;
  bool has_routes = before && bl_span_equal(before->routes->range, range);
  g_autoptr(BlRoutes) routes = has_routes ? bl_routes_ref(before->routes)
                                          : bl_routes_find(reader, request->figures->actor_list, range);
  const BlRoute *route = bl_request_options_choose(options, routes);
  if (has_routes && before->route == route && bl_span_equal(before->latencies, options->latencies) &&
      (request->is_quick || before->tail.slow.charges))
    return g_atomic_rc_box_acquire(before);
  Study *study = g_atomic_rc_box_new(Study);
  *study = (Study){bl_routes_ref(routes), route, .latencies = options->latencies};
  if (!route)
    return study;
  study->heat_map = bl_heat_map_new(reader, routes, route, request->viewport.range);
  study->slowest =
      bl_request_options_dup_slowest(options, reader, routes, route, SLOWEST_SHOWN, &study->is_of_bursts);
  /* A watch would have moved on before a second scene was ready. */
  if (!request->is_quick || bl_reader_get_recording(reader)->records < BL_RECORDS_READ_QUICKLY)
    compare_tail(study, reader);
  return study;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  Requests *requests = (Requests *)bl_scene_new(&class, sizeof(Requests));
  const Study *study = requests->study = find_study(reader, request);
  g_autoptr(GRegex) search = bl_search_new(request->search);
  requests->rows = g_ptr_array_new();
  for (guint i = 0; i < study->routes->list->len; i++)
    if (!search || g_regex_match(search, ((const BlRoute *)study->routes->list->pdata[i])->name, 0, NULL))
      g_ptr_array_add(requests->rows, study->routes->list->pdata[i]);
  requests->base.is_unfinished = study->route && !study->tail.slow.charges;
  requests->base.row_height = ROW;
  requests->base.pinned_height = HEADINGS_TOP + ROW;
  requests->base.scrolling_height = (double)requests->rows->len * ROW;
  return &requests->base;
}

const char *bl_requests_scene_get_route(const BlScene *scene, guint row) {
  const GPtrArray *rows = scene ? ((const Requests *)scene)->rows : NULL;
  return rows && row < rows->len ? g_intern_string(((const BlRoute *)rows->pdata[row])->name) : NULL;
}

guint bl_requests_scene_get_chosen_row(const BlScene *scene) {
  const Requests *requests = (const Requests *)scene;
  guint row = 0;
  return scene && g_ptr_array_find(requests->rows, requests->study->route, &row) ? row : G_MAXUINT;
}

int64_t bl_requests_scene_get_latency(const BlScene *scene, double y) {
  const BlHeatMap *map = scene ? ((const Requests *)scene)->study->heat_map : NULL;
  return map && y < BARS_TOP ? bl_heat_map_latency_at(map, 1 - (y - HEAT_TOP) / HEAT_HEIGHT) : BL_UNKNOWN;
}

static const BlFlag flags[] = {BL_REQUEST_FLAG, {0}};

const BlView bl_requests_view = {
    .name = "requests",
    .title = "Requests",
    .description = "the routes, and one's latencies over time",
    .flags = flags,
    .read_flags = bl_request_options_read,
    .needs_figures = true,
    .explain_lack = bl_requests_explain_lack,
    .build = build,
};
