/* The concurrency graph and the active schedulers, above a lane for each scheduler, process and port. */
#include "core/base/units.h"
#include "core/features/cluster/node-traffic.h"
#include "core/features/counters/counters.h"
#include "core/features/counters/series-plots.h"
#include "core/features/processes/views/views.h"
#include "core/features/scheduling/streams.h"
#include "core/views/lanes/bands.h"
#include "core/views/lanes/calls.h"
#include "core/views/lanes/load.h"
#include "core/views/lanes/sampled.h"
#include "core/views/lanes/tooltips.h"

#include <math.h>

enum { SCHEDULERS_GRAPH_HEIGHT = 50, BLOCKED_GRAPH_HEIGHT = 60, SERIES_GRAPH_HEIGHT = 70, SECTIONS = 3 };

#define HAS_SCHEDULERS (BL_HAS_SCHEDULER_RUNS | BL_HAS_SCHEDULER_PROFILE)

/* A heading, and under it some lanes or a remark on why there are none. */
typedef struct {
  BlSection id;
  const char *title;
  const char *detail;
  const char *remark;
  uint32_t lanes;
  const BlLaneList *list; /* NULL for the schedulers */
} Section;

static void add_concurrency_graph(BlLaneBuilder *builder, BlCoverage *load) {
  const BlRecording *recording = builder->recording;
  bool has_states = bl_load_has_states(recording);
  /* The findings come late, and take their room from here so that the lanes stay where they are. */
  double height = CLAMP(builder->request->viewport.height * 0.17, 64, 150);
  BlSceneRow *row = bl_lane_builder_add_graph(
      builder, has_states ? "Concurrency" : "Processes",
      MAX(height - (bl_bands_have_findings(builder->request) ? BL_BAND_ROW_HEIGHT : 0), 60));
  row->detail = has_states ? "processes that could run" : "alive";
  if (bl_recording_is_foreign(recording)) {
    row->title = "Samples";
    row->detail = bl_lane_builder_print(builder, "in each %s",
                                        bl_format_duration(bl_span_length(load->span) / load->columns).text);
  }
  row->coverage = bl_coverage_ref(load);
  row->style = bl_load_style(recording, true);
  row->describe = bl_describe_load;
  if (has_states && recording->schedulers > 0) {
    row->guide = (double)recording->schedulers;
    row->guide_label = bl_lane_builder_print(
        builder, "%s", bl_format_plural(recording->schedulers, "scheduler", "schedulers").text);
  }
  row->maximum = bl_stack_choose_maximum(load, row->style, MAX(row->guide, 1));
  if (row->style->shows_peak && bl_span_length(load->span) / load->columns > 1000)
    bl_lane_builder_add_legend(builder, "Peak", BL_COLOR_PEAK);
}

/* No node counts its blocked processes, so this is a sum over all of them. */
static void add_blocked_graph(BlLaneBuilder *builder) {
  static const BlStackStyle style = {1, {{BL_CHANNEL_BLOCKED, BL_COLOR_BLOCKED}}, false, 0};
  g_autoptr(GArray) members = bl_id_set_dup_array(builder->request->order->listed_processes);
  BlSceneRow *row = bl_lane_builder_add_graph(builder, "Blocked", BLOCKED_GRAPH_HEIGHT);
  row->detail = "processes that wait for an answer";
  row->style = &style;
  bl_lane_builder_sum(builder, row, members);
  row->maximum = row->coverage ? bl_stack_choose_maximum(row->coverage, &style, 1) : 1;
}

static void add_schedulers_graph(BlLaneBuilder *builder, BlCoverage *load) {
  static const BlStackStyle style = {1, {{BL_LOAD_SCHEDULERS, BL_COLOR_SCHEDULERS}}, false, BL_LOAD_UNTRACED};
  double traced = 1 - bl_coverage_mean(load, BL_LOAD_UNTRACED) / MAX(builder->recording->nodes->len, 1);
  BlSceneRow *row = bl_lane_builder_add_graph(builder, "Active schedulers", SCHEDULERS_GRAPH_HEIGHT);
  row->detail = bl_lane_builder_print(
      builder, "mean %s of %s",
      traced > 1e-6 ? bl_format_mean(bl_coverage_mean(load, BL_LOAD_SCHEDULERS) / traced).text : "unknown",
      bl_format_count(builder->recording->schedulers).text);
  row->coverage = bl_coverage_ref(load);
  row->style = &style;
  row->maximum = (double)MAX(builder->recording->schedulers, 1);
  row->describe = bl_describe_load;
}

static void describe_series(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span,
                            BlSpan near) {
  g_autoptr(GArray) found = bl_counters_find(reader, row->hit.id);
  g_string_append_printf(text, "From %s to %s", bl_format_exact(span.from_ns).text,
                         bl_format_exact(span.to_ns).text);
  if (found->len > 0)
    bl_series_describe(text, reader, &g_array_index(found, BlSeries, 0), span);
}

/* A plot reads all of its rows, so a quick frame keeps the one before. */
static void add_pinned_series(BlLaneBuilder *builder, uint32_t id) {
  g_autoptr(GArray) found = bl_counters_find(builder->reader, id);
  if (found->len == 0)
    return;
  const BlSeries *series = &g_array_index(found, BlSeries, 0);
  BlSceneRow *row = bl_lane_builder_add_graph(builder, bl_lane_builder_print(builder, "%s", series->name),
                                              SERIES_GRAPH_HEIGHT);
  row->is_of_bytes = g_str_equal(series->unit, "B");
  const char *unit = row->is_of_bytes ? "" : series->unit;
  row->detail = bl_lane_builder_print(builder, "%s%s%s", unit, *unit ? " · " : "",
                                      bl_recording_source(builder->recording, series->source)->name);
  row->hit.id = id;
  row->describe = describe_series;
  const BlLaneScene *previous = bl_lane_scene_cast(builder->request->previous);
  const BlSceneRow *old =
      previous ? &g_array_index(previous->pinned, BlSceneRow, previous->pinned->len - 1) : NULL;
  BlPlot *kept = old && old->hit.id == id ? old->plot : NULL;
  bool is_current =
      kept && bl_span_equal(kept->span, builder->scene->range) && kept->columns == builder->columns;
  row->plot = is_current || (kept && builder->request->is_quick)
                  ? bl_plot_ref(kept)
                  : bl_series_plot(builder->reader, series, builder->scene->range, builder->columns);
  builder->scene->base.is_unfinished |= row->plot == kept && !is_current;
}

static GArray *mark_runs(BlLaneBuilder *builder, BlTrack track) {
  g_autoptr(GArray) spans = bl_lane_builder_dup_few_rows(builder, track);
  GArray *marks = g_array_new(FALSE, FALSE, sizeof(BlMark));
  for (guint i = 0; spans && i < spans->len; i++) {
    const BlRow *span = &g_array_index(spans, BlRow, i);
    BlMark mark = {span->span, NULL, BL_COLOR_ON_DARK, (uint32_t)span->values[BL_SCHEDULER_PROCESS]};
    const BlActor *process = bl_lane_builder_is_wide(builder, span->span)
                                 ? bl_reader_get_actor(builder->reader, mark.actor)
                                 : NULL;
    if (process)
      mark.text = bl_lane_builder_print(builder, "%s", bl_actor_title(process));
    if (mark.actor)
      g_array_append_val(marks, mark);
  }
  return marks;
}

static void fill_scheduler_lane(BlLaneBuilder *builder, BlSceneRow *row, const BlNode *node) {
  static const BlStackStyle style = {4,
                                     {{BL_SCHEDULER_RUNNING, BL_COLOR_RUNNING},
                                      {BL_SCHEDULER_AWAKE, BL_COLOR_AWAKE},
                                      {BL_SCHEDULER_ASLEEP, BL_COLOR_WAITING},
                                      {BL_SCHEDULER_UNTRACED, BL_COLOR_ALIVE}},
                                     false,
                                     0};
  BlTrack track = bl_scheduler_track(row->node, row->scheduler);
  if (node->contents & HAS_SCHEDULERS)
    bl_track_sample(builder->reader, track, builder->sampler);
  bl_sampled_scheduler_add(builder->reader, row->node, row->scheduler, builder->sampler);
  row->coverage = bl_sampler_take(builder->sampler);
  row->style = &style;
  row->marks = mark_runs(builder, track);
  unsigned busy = (node->contents & HAS_SCHEDULERS) == BL_HAS_SCHEDULER_PROFILE ? BL_SCHEDULER_AWAKE
                                                                                : BL_SCHEDULER_RUNNING;
  int64_t traced = llround((1 - bl_coverage_mean(row->coverage, BL_SCHEDULER_UNTRACED)) * 1e9);
  if (traced > 1000)
    row->detail = bl_lane_builder_print(
        builder, "%s", bl_format_share(llround(bl_coverage_mean(row->coverage, busy) * 1e9), traced).text);
}

/* The VM does not say which dirty scheduler runs a process, so they share a lane. */
static void fill_dirty_lane(BlLaneBuilder *builder, BlSceneRow *row) {
  static const BlStackStyle style = {1, {{BL_LOAD_DIRTY, BL_COLOR_RUNNING}}, false, 0};
  bl_track_sample(builder->reader, bl_load_track(row->node), builder->sampler);
  row->coverage = bl_sampler_take(builder->sampler);
  row->style = &style;
  row->maximum = bl_stack_choose_maximum(row->coverage, &style, 1);
  row->detail = bl_lane_builder_print(builder, "0 to %s busy", bl_format_count((int64_t)row->maximum).text);
}

static uint32_t count_scheduler_lanes(const BlRecording *recording, uint32_t id) {
  const BlNode *node = bl_recording_node(recording, id);
  return (node->contents & HAS_SCHEDULERS || bl_node_has_sampled_load(recording, id) ? node->schedulers : 0) +
         (node->contents & BL_HAS_DIRTY_RUNS ? 1 : 0);
}

static void add_scheduler_lane(BlLaneBuilder *builder, uint32_t index, uint32_t position) {
  uint32_t node_id = 0;
  for (; position >= count_scheduler_lanes(builder->recording, node_id); node_id++)
    position -= count_scheduler_lanes(builder->recording, node_id);
  const BlNode *node = bl_recording_node(builder->recording, node_id);
  bool is_dirty = node->contents & BL_HAS_DIRTY_RUNS &&
                  position + 1 == count_scheduler_lanes(builder->recording, node_id);
  bool names_node = builder->recording->nodes->len > 1;
  g_autofree char *node_name = bl_node_dup_short_name(builder->recording, node_id);
  BlSceneRow *row = bl_lane_builder_add_row(
      builder, index, BL_ROW_LANE,
      bl_lane_builder_print(builder, "%s%s%s",
                            is_dirty ? "Dirty schedulers" : bl_name_scheduler(position + 1).text,
                            names_node ? " · " : "", names_node ? node_name : ""));
  row->node = node_id;
  row->scheduler = is_dirty ? BL_DIRTY_SCHEDULER : position + 1;
  row->describe = bl_describe_scheduler;
  if (is_dirty)
    fill_dirty_lane(builder, row);
  else
    fill_scheduler_lane(builder, row, node);
}

static void add_fold_lane(BlLaneBuilder *builder, uint32_t index, const BlLaneFold *fold) {
  BlText count = bl_format_count(fold->members->len);
  BlSceneRow *row = bl_lane_builder_add_row(
      builder, index, BL_ROW_LANE,
      fold->entry ? bl_lane_builder_print(builder, "%s more %s", count.text, fold->entry)
                  : bl_lane_builder_print(builder, BL_VM_FOLD_TITLE " %s", count.text));
  row->hit = (BlHit){.kind = BL_HIT_FOLD, .id = fold->key};
  row->is_open = fold->is_open;
  row->style = &bl_lane_style;
  bl_lane_builder_sum(builder, row, fold->members);
}

static void add_actor_lane(BlLaneBuilder *builder, uint32_t index, const BlLane *lane, uint32_t position) {
  BlSceneRow *row = bl_lane_builder_add_actor(builder, index, lane->actor, position);
  if (!row)
    return;
  row->is_open = lane->is_open;
  row->has_stack = bl_stack_chart_exists(builder->reader, bl_reader_get_actor(builder->reader, lane->actor),
                                         &builder->request->profile);
}

static bool is_open(const BlLaneBuilder *builder, const Section *section) {
  return !(builder->request->closed_sections & section->id);
}

static uint32_t count_rows(const BlLaneBuilder *builder, const Section *section) {
  if (section->lanes == 0 && !section->remark)
    return 0;
  return 1 + (is_open(builder, section) ? MAX(section->lanes, 1) : 0);
}

static void add_section_row(BlLaneBuilder *builder, const Section *section, uint32_t index, uint32_t place) {
  if (place == 0) {
    BlSceneRow *row = bl_lane_builder_add_row(builder, index, BL_ROW_HEADING, section->title);
    row->detail = section->detail;
    row->hit = (BlHit){.kind = BL_HIT_SECTION, .id = section->id};
    row->is_open = is_open(builder, section);
  } else if (section->lanes == 0) {
    bl_lane_builder_add_row(builder, index, BL_ROW_REMARK, section->remark);
  } else if (!section->list) {
    add_scheduler_lane(builder, index, place - 1);
  } else {
    const BlLane *lane = &g_array_index(section->list->lanes, BlLane, place - 1);
    if (lane->fold)
      add_fold_lane(builder, index, lane->fold);
    else if (lane->heading)
      bl_lane_builder_add_row(builder, index, BL_ROW_HEADING,
                              bl_lane_builder_print(builder, "%s", lane->heading));
    else if (lane->stack_of)
      bl_lane_builder_add_level(builder, index, lane->stack_of, lane->level);
    else
      add_actor_lane(builder, index, lane, section->id == BL_SECTION_PORTS ? BL_NO_POSITION : place - 1);
  }
}

static Section schedulers_section(const BlRecording *recording) {
  Section section = {.id = BL_SECTION_SCHEDULERS, .title = "Schedulers"};
  for (guint node = 0; node < recording->nodes->len; node++)
    section.lanes += count_scheduler_lanes(recording, node);
  if (!bl_recording_is_foreign(recording))
    section.remark = "Not recorded. Record with the trace flags “running” and “scheduler_id”.";
  if (section.lanes > 0)
    section.detail = recording->contents & BL_HAS_SCHEDULER_RUNS
                         ? "share of the range spent on traced processes"
                     : recording->contents & BL_HAS_SCHEDULER_PROFILE ? "share of the range spent awake"
                                                                      : "share of the range spent busy";
  return section;
}

static Section actors_section(BlLaneBuilder *builder, BlSection id, const BlLaneList *list) {
  bool are_ports = id == BL_SECTION_PORTS;
  int64_t all = are_ports ? builder->recording->ports : builder->recording->processes;
  Section section = {id, are_ports ? "Ports" : "Processes", NULL, NULL, list->lanes->len, list};
  section.detail = list->actors == all
                       ? bl_lane_builder_print(builder, "%s", bl_format_count(all).text)
                       : bl_lane_builder_print(builder, "showing %s of %s",
                                               bl_format_count(list->actors).text, bl_format_count(all).text);
  if (!are_ports && !bl_recording_knows_processes(builder->recording))
    section.detail = NULL;
  if (!are_ports)
    section.remark = all > 0 ? "None in this range matches."
                     : bl_sampled_load_matters(builder->recording)
                         ? "Only counters were sampled. Full tracing gives each process a lane."
                         : "No record is about a process. Record with the trace flag “procs”.";
  return section;
}

static void add_sections(BlLaneBuilder *builder, const BlLaneOrder *order) {
  const Section sections[SECTIONS] = {schedulers_section(builder->recording),
                                      actors_section(builder, BL_SECTION_PROCESSES, &order->processes),
                                      actors_section(builder, BL_SECTION_PORTS, &order->ports)};
  uint32_t starts[SECTIONS + 1] = {0};
  for (int i = 0; i < SECTIONS; i++)
    starts[i + 1] = starts[i] + count_rows(builder, &sections[i]);
  builder->scene->base.first_lane_row = starts[1] + 1;
  bl_lane_builder_set_row_count(builder, starts[SECTIONS]);
  for (int i = 0; i < SECTIONS; i++)
    for (uint32_t index = MAX(starts[i], builder->first_row); index < MIN(starts[i + 1], builder->end_row);
         index++)
      add_section_row(builder, &sections[i], index, index - starts[i]);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  BlLaneBuilder builder = bl_lane_builder_begin(reader, request, false);
  BlContents contents = builder.recording->contents;
  bl_lane_builder_explain_states(&builder);
  builder.scene->has_openers = builder.recording->profiles->len > 0;
  if (contents & BL_HAS_PORT_ACTIVITY)
    bl_lane_builder_add_legend(&builder, "Ports", BL_COLOR_PORTS);
  if (contents & BL_HAS_SCHEDULER_PROFILE)
    bl_lane_builder_add_legend(&builder, "Scheduler awake", BL_COLOR_AWAKE);
  g_autoptr(BlCoverage) load = bl_load_sample(reader, request, builder.sampler);
  bl_lane_builder_add_bands(&builder);
  add_concurrency_graph(&builder, load);
  if (BL_VIEW_OPTIONS(BlTimelineOptions, request)->shows_blocked && request->order)
    add_blocked_graph(&builder);
  if (contents & HAS_SCHEDULERS)
    add_schedulers_graph(&builder, load);
  if (request->notes.pinned)
    add_pinned_series(&builder, request->notes.pinned);
  g_autoptr(BlLaneOrder) order =
      request->order ? bl_lane_order_ref(request->order) : bl_lane_order_new_first(reader);
  add_sections(&builder, order);
  return bl_lane_builder_end(&builder);
}

static const BlFlag flags[] = {
    {"stacks", NULL, "open each lane into its call stack", NULL},
    {"blocked", NULL, "show how many processes were blocked", NULL},
    {"findings", NULL, "mark the findings", NULL},
    {"critical-path", NULL, "draw the critical path", NULL},
    {"pin", "NAME", "show this series too", NULL},
    {0},
};

/* The processes that were named are all of its lanes, so none is drawn as chosen. */
static bool read_flags(const BlFlags *given, BlReader *reader, BlViewRequest *request, GError **error) {
  BlActorList *actor_list = request->figures->actor_list;
  BlSpan range = request->figures->range;
  g_autoptr(BlIdSet) pinned = bl_id_set_new();
  const char *pin = bl_flags_get(given, "pin");
  if (pin && !bl_counters_match(reader, request->viewport.selection, pin, pinned, error))
    return false;
  request->notes.pinned = bl_id_set_next(pinned, 0);
  request->options =
      g_bytes_new(&(BlTimelineOptions){bl_flags_has(given, "blocked")}, sizeof(BlTimelineOptions));
  g_clear_pointer(&request->viewport.selection, bl_id_set_unref);
  if (bl_flags_has(given, "stacks"))
    bl_lane_order_open_stacks(request->order, reader,
                              &(BlProfileQuery){request->viewport.range, request->order->listed_processes,
                                                .options = request->profile});
  if (bl_flags_has(given, "findings"))
    request->notes.findings = bl_findings_find(reader, actor_list, range);
  if (bl_flags_has(given, "critical-path"))
    request->notes.path = bl_path_find(reader, actor_list, (BlPathQuery){.range = range});
  return true;
}

const BlView bl_timeline_view = {
    .name = "timeline",
    .title = "Timeline",
    .description = "concurrency, and a lane for each scheduler and process",
    .flags = flags,
    .read_flags = read_flags,
    .build = build,
};
