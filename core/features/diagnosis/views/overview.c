#include "core/features/diagnosis/views/overview.h"

#include "core/features/budget/bursts.h"
#include "core/features/memory/node-memory.h"
#include "core/model/origin.h"
#include "core/paint/measure.h"
#include "core/views/lanes/load.h"
#include "core/views/lanes/tooltips.h"

#include <math.h>

enum {
  GAP = 24,
  FACTS_HEIGHT = 26,
  AXIS_HEIGHT = 18,
  MOST_VERDICT_HEIGHT = 90,
  LEAST_MIDDLE = 230,
  MOST_MIDDLE = 420
};

static BlRect place_graphs(const BlViewport *viewport) {
  double left = round(viewport->width * 0.46);
  return (BlRect){left, 0, MAX(viewport->width - left - BL_OVERVIEW_MARGIN, 2 * BL_OVERVIEW_SCALE), 0};
}

BlTimeAxis bl_overview_get_axis(const BlScene *scene, const BlViewport *viewport) {
  BlRect area = bl_overview_plot_area(place_graphs(viewport));
  return (BlTimeAxis){viewport->range, area.x, area.width};
}

guint bl_overview_count_findings(const BlOverview *overview) {
  double room = overview->findings_box.height - BL_OVERVIEW_HEADING - BL_OVERVIEW_ROW;
  return overview->findings ? MIN(overview->findings->list->len, (guint)(room / BL_OVERVIEW_FINDING)) : 0;
}

static const BlTopItem *find_item(const BlOverview *overview, double x, double y, BlTopKind *kind,
                                  guint *index) {
  for (*kind = 0; overview->findings && *kind < BL_N_TOP_LISTS; ++*kind) {
    const GArray *items = overview->findings->survey.lists[*kind].items;
    for (*index = 0; *index < items->len; ++*index)
      if (bl_rect_contains(bl_overview_row(overview->card_boxes[*kind], *index, BL_OVERVIEW_ROW), x, y))
        return &g_array_index(items, BlTopItem, *index);
  }
  return NULL;
}

static BlHit hit_findings(const BlOverview *overview, double x, double y) {
  guint shown = bl_overview_count_findings(overview);
  for (guint i = 0; i < shown; i++)
    if (bl_rect_contains(bl_overview_row(overview->findings_box, i, BL_OVERVIEW_FINDING), x, y))
      return (BlHit){.kind = BL_HIT_FINDING, .id = i};
  BlRect rest = overview->findings_box;
  rest = (BlRect){rest.x, rest.y + rest.height - BL_OVERVIEW_ROW, rest.width, BL_OVERVIEW_ROW};
  return (BlHit){.kind = overview->findings && bl_rect_contains(rest, x, y) ? BL_HIT_MORE : BL_HIT_NOTHING};
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const BlOverview *overview = (const BlOverview *)scene;
  y += round(viewport->scroll_y);
  BlTopKind kind = 0;
  guint index = 0;
  const BlTopItem *item = find_item(overview, x, y, &kind, &index);
  if (item && kind == BL_TOP_MEMORY)
    return (BlHit){BL_HIT_HOLDER, item->process, .position = index};
  if (item)
    return (BlHit){item->function ? BL_HIT_FUNCTION : BL_HIT_LINK,
                   item->function ? item->function : item->process, .position = kind};
  if (bl_rect_contains(overview->graph_boxes[BL_GRAPH_LATENCY], x, y))
    return (BlHit){.kind = BL_HIT_ROUTE};
  if (bl_rect_contains(overview->graph_boxes[BL_GRAPH_MEMORY], x, y))
    return (BlHit){BL_HIT_HOLDER, .position = BL_TOP_LENGTH};
  if (bl_rect_contains(overview->graph_boxes[BL_GRAPH_CONCURRENCY], x, y))
    return (BlHit){.kind = BL_HIT_SECTION};
  return hit_findings(overview, x, y);
}

static char *describe_graph(const BlOverview *overview, BlReader *reader, const BlTimeAxis *axis, double x,
                            double y) {
  BlRect latencies = bl_overview_plot_area(overview->graph_boxes[BL_GRAPH_LATENCY]);
  int64_t time_ns = bl_time_axis_time(axis, x);
  if (bl_rect_contains(latencies, x, y))
    return bl_heat_map_describe(overview->latencies, time_ns, 1 - (y - latencies.y) / latencies.height);
  if (bl_rect_contains(bl_overview_plot_area(overview->graph_boxes[BL_GRAPH_MEMORY]), x, y)) {
    const BlPlotColumn *column = bl_plot_column_at(overview->memory, time_ns);
    return g_strdup_printf(
        "At %s\nThe VM’s total: %s", bl_format_duration(time_ns).text,
        bl_format_bytes(bl_column_has_value(column) ? (int64_t)bl_column_mean(column) : BL_UNKNOWN).text);
  }
  if (!bl_rect_contains(bl_overview_plot_area(overview->graph_boxes[BL_GRAPH_CONCURRENCY]), x, y))
    return NULL;
  GString *text = g_string_new(NULL);
  bl_describe_load(text, reader, NULL, bl_time_axis_between(axis, floor(x), floor(x) + 1), (BlSpan){0});
  return g_string_free(text, FALSE);
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const BlOverview *overview = (const BlOverview *)scene;
  y += round(viewport->scroll_y);
  BlTopKind kind = 0;
  const BlTopItem *item = find_item(overview, x, y, &kind, &(guint){0});
  if (item && kind == BL_TOP_MEMORY)
    return g_strdup_printf("%s\n%s, %s in the range", item->name, bl_format_bytes(item->amount).text,
                           bl_format_bytes_change(item->growth).text);
  if (item)
    return g_strdup_printf("%s\n%s of %s", item->name, bl_format_duration(item->amount).text,
                           bl_format_duration(overview->findings->survey.lists[kind].total).text);
  BlHit found = hit_findings(overview, x, y);
  if (found.kind == BL_HIT_FINDING) {
    const BlFinding *finding = bl_findings_get(overview->findings, found.id);
    return g_strdup_printf("%s\n%s\nTry: %s", finding->detector->title, finding->message, finding->advice);
  }
  BlTimeAxis axis = bl_overview_get_axis(scene, viewport);
  return describe_graph(overview, reader, &axis, x, y);
}

static void clear(BlScene *scene) {
  BlOverview *overview = (BlOverview *)scene;
  g_free(overview->facts);
  g_free(overview->verdict);
  g_clear_pointer(&overview->findings, bl_findings_unref);
  g_clear_pointer(&overview->load, bl_coverage_unref);
  g_free(overview->latencies);
  g_clear_pointer(&overview->memory, bl_plot_unref);
}

BlFindings *bl_overview_scene_get_findings(const BlScene *scene) {
  return scene ? ((const BlOverview *)scene)->findings : NULL;
}

const BlRoute *bl_overview_scene_get_route(const BlScene *scene) {
  return scene ? ((const BlOverview *)scene)->route : NULL;
}

static bool is_of_range(const BlFindings *findings, BlSpan range) {
  return findings && bl_span_equal(findings->range, range);
}

/* The session looks for those of the whole recording, so a quick scene waits for them. */
static BlFindings *dup_findings(BlOverview *overview, BlReader *reader, const BlViewRequest *request) {
  const BlOverviewOptions *options = BL_VIEW_OPTIONS(BlOverviewOptions, request);
  BlSpan whole = {0, bl_reader_get_recording(reader)->duration_ns};
  BlSpan range = bl_span_clip(overview->range, whole);
  BlFindings *given = request->notes.findings;
  BlFindings *before = bl_overview_scene_get_findings(request->previous);
  if (is_of_range(given, range) || (given && options->is_live))
    return bl_findings_ref(given);
  if (is_of_range(before, range))
    return bl_findings_ref(before);
  if (options->is_importing || options->is_live || (!given && !request->viewport.is_exported))
    return NULL;
  overview->base.is_unfinished = request->is_quick;
  if (request->is_quick)
    return NULL;
  g_autoptr(BlActorList) actor_list =
      given ? bl_actor_list_ref(given->actor_list) : bl_actor_list_load(reader);
  return bl_findings_find(reader, actor_list, range);
}

/* The one that a finding is about, or else the one with the most time. */
static const BlRoute *choose_route(const BlFindings *findings) {
  const BlRoutes *routes = findings->survey.routes;
  const char *name = NULL;
  for (guint i = 0; !name && i < findings->serious; i++)
    name = bl_findings_get(findings, i)->request;
  const BlRoute *route = routes ? bl_routes_choose(routes, name, "", NULL) : NULL;
  return route && route->latency.count > 0 && (name || !route->is_of_the_vm) ? route : NULL;
}

static void add_latencies(BlOverview *overview, BlReader *reader, const BlOverview *previous) {
  overview->route = overview->findings ? choose_route(overview->findings) : NULL;
  if (!overview->route)
    return;
  bool is_kept =
      previous && previous->route == overview->route && bl_span_equal(previous->range, overview->range);
  overview->latencies =
      is_kept ? g_memdup2(previous->latencies, sizeof(BlHeatMap))
              : bl_heat_map_new(reader, overview->findings->survey.routes, overview->route, overview->range);
}

static BlPlot *plot_memory(BlReader *reader, BlSpan range, uint32_t columns) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(GPtrArray) plots = g_ptr_array_new_with_free_func((GDestroyNotify)bl_plot_unref);
  for (uint32_t node = 0; node < recording->nodes->len; node++) {
    BlNodeMemory memory = bl_node_memory_read(reader, node, bl_range_for_figures(recording, range));
    g_ptr_array_add(plots, bl_memory_plot(memory.of[BL_MEMORY_TOTAL], bl_recording_node(recording, node),
                                          range, columns));
    bl_node_memory_clear(&memory);
  }
  return bl_plot_group_merge(&(BlPlotGroup){(BlPlot *const *)plots->pdata, plots->len, .is_stacked = true});
}

static char *dup_verdict(const BlFindings *findings, const BlOverviewOptions *options) {
  if (!findings)
    return g_strdup(options->is_importing ? "The findings come when the whole recording has been imported."
                                          : "Looking for what is wrong…");
  const char *remark = findings->remarks->len > 1 ? findings->remarks->pdata[0] : NULL;
  return g_strconcat(bl_findings_verdict(findings), remark ? " " : NULL, remark, NULL);
}

static char *dup_facts(BlReader *reader, BlSpan range) {
  g_autofree char *origin = bl_recording_describe_origin(bl_reader_get_recording(reader));
  g_autofree char *budget = bl_budget_describe(reader, range);
  return g_strchug(g_strconcat(origin ? origin : "", " ", budget, NULL));
}

/* Gives their height. */
static double lay_out_cards(BlOverview *overview, double width) {
  const BlTopList *lists = overview->findings ? overview->findings->survey.lists : NULL;
  guint cards = 0, rows = 0;
  for (BlTopKind kind = 0; lists && kind < BL_N_TOP_LISTS; kind++) {
    cards += lists[kind].items->len > 0;
    rows = MAX(rows, lists[kind].items->len);
  }
  BlRect box = {BL_OVERVIEW_MARGIN, 0, floor((width + GAP) / MAX(cards, 2) - GAP),
                BL_OVERVIEW_HEADING + rows * BL_OVERVIEW_ROW};
  for (BlTopKind kind = 0; lists && kind < BL_N_TOP_LISTS; kind++) {
    if (lists[kind].items->len > 0) {
      overview->card_boxes[kind] = box;
      box.x += box.width + GAP;
    }
  }
  return cards > 0 ? box.height : 0;
}

static void lay_out(BlOverview *overview, const BlViewRequest *request) {
  const BlViewport *viewport = &request->viewport;
  double width = viewport->width - 2 * BL_OVERVIEW_MARGIN;
  overview->verdict_box = (BlRect){
      BL_OVERVIEW_MARGIN, *overview->facts ? FACTS_HEIGHT : 10, width,
      bl_measure_lines(request->font_family, BL_FONT_TITLE, width, MOST_VERDICT_HEIGHT, overview->verdict) +
          1};
  double top = overview->verdict_box.y + overview->verdict_box.height + 6;
  double cards_height = lay_out_cards(overview, width);
  double middle =
      floor(CLAMP(viewport->height - top - cards_height - BL_OVERVIEW_ROW, LEAST_MIDDLE, MOST_MIDDLE));
  BlRect graph = place_graphs(viewport);
  overview->findings_box = (BlRect){BL_OVERVIEW_MARGIN, top, graph.x - BL_OVERVIEW_MARGIN - GAP, middle};
  const bool is_shown[BL_N_GRAPHS] = {overview->load != NULL, overview->latencies != NULL,
                                      overview->memory != NULL};
  graph.y = top;
  graph.height = floor((middle - AXIS_HEIGHT) / MAX(is_shown[0] + is_shown[1] + is_shown[2], 1));
  for (BlOverviewGraph which = 0; which < BL_N_GRAPHS; which++) {
    overview->graph_boxes[which] = is_shown[which] ? graph : (BlRect){0};
    graph.y += is_shown[which] ? graph.height : 0;
  }
  for (BlTopKind kind = 0; kind < BL_N_TOP_LISTS; kind++)
    overview->card_boxes[kind].y = top + middle + 6;
  overview->base.row_height = 1;
  overview->base.scrolling_height = top + middle + 6 + cards_height + 8;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {.paint = bl_overview_paint,
                                     .get_axis = bl_overview_get_axis,
                                     .hit = hit,
                                     .describe = describe,
                                     .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlOverview *overview = (BlOverview *)bl_scene_new(&class, sizeof(BlOverview));
  overview->range = request->viewport.range;
  overview->findings = dup_findings(overview, reader, request);
  overview->facts = dup_facts(reader, overview->range);
  overview->verdict = dup_verdict(overview->findings, BL_VIEW_OPTIONS(BlOverviewOptions, request));
  uint32_t columns =
      (uint32_t)MAX(bl_overview_get_axis(NULL, &request->viewport).width * request->columns_per_unit, 1);
  g_autoptr(BlSampler) sampler = bl_sampler_new(overview->range, columns);
  overview->load = bl_load_has_states(recording) ? bl_load_sample(reader, request, sampler) : NULL;
  overview->load_style = bl_load_style(recording, false);
  overview->has_active = recording->contents & BL_HAS_UNSPLIT_ACTIVE;
  overview->schedulers = (double)MAX(recording->schedulers, 0);
  if (overview->load)
    overview->load_maximum =
        bl_stack_choose_maximum(overview->load, overview->load_style, MAX(overview->schedulers, 1));
  add_latencies(overview, reader, (const BlOverview *)request->previous);
  if (bl_recording_has_memory(recording))
    overview->memory = plot_memory(reader, overview->range, columns);
  lay_out(overview, request);
  if (bl_overview_count_findings(overview) > 0)
    overview->base.next_hit.kind = BL_HIT_FINDING;
  return &overview->base;
}

static const char *explain_lack(const BlRecording *recording) {
  return recording->nodes->len > 0 && bl_recording_is_timed(recording) && !bl_recording_is_foreign(recording)
             ? NULL
             : "It needs a trace with timestamps, or samples of a node. beamline record takes both.";
}

const BlView bl_overview_view = {
    .name = "overview",
    .title = "Overview",
    .description = "the verdict, the findings, and where the time and the memory went",
    .explain_lack = explain_lack,
    .build = build,
};
