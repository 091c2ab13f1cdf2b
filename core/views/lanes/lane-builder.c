#include "core/views/lanes/lane-builder.h"

#include "core/features/messages/streams.h"
#include "core/features/processes/figures.h"
#include "core/features/scheduling/streams.h"
#include "core/store/shared-work.h"
#include "core/views/lanes/load.h"
#include "core/views/lanes/sampled.h"
#include "core/views/lanes/tooltips.h"

#include <math.h>
#include <string.h>

/* Messages show once a typical run is a few columns wide. */
enum { MESSAGES_COLUMN_NS = 2000 };
enum { SPARE_ROWS = 6, COLUMNS_PER_MARK = 5, COLUMNS_PER_MESSAGE = 10, QUICK_SUM = 48, SUM_BATCH = 512 };

const BlStackStyle bl_lane_style = {7,
                                    {{BL_CHANNEL_RUNNING, BL_COLOR_RUNNING},
                                     {BL_CHANNEL_GC, BL_COLOR_GC},
                                     {BL_CHANNEL_RUNNABLE, BL_COLOR_RUNNABLE},
                                     {BL_CHANNEL_ACTIVE, BL_COLOR_ACTIVE},
                                     {BL_CHANNEL_BLOCKED, BL_COLOR_BLOCKED},
                                     {BL_CHANNEL_WAITING, BL_COLOR_WAITING},
                                     {BL_CHANNEL_ALIVE, BL_COLOR_ALIVE}},
                                    false,
                                    0};

const BlStackStyle bl_busy_style = {4,
                                    {{BL_CHANNEL_RUNNING, BL_COLOR_RUNNING},
                                     {BL_CHANNEL_GC, BL_COLOR_GC},
                                     {BL_CHANNEL_RUNNABLE, BL_COLOR_RUNNABLE},
                                     {BL_CHANNEL_ACTIVE, BL_COLOR_ACTIVE}},
                                    false,
                                    0};

static const BlStackStyle port_style = {5,
                                        {{BL_CHANNEL_RUNNING, BL_COLOR_PORTS},
                                         {BL_CHANNEL_RUNNABLE, BL_COLOR_PORTS},
                                         {BL_CHANNEL_ACTIVE, BL_COLOR_PORTS},
                                         {BL_CHANNEL_WAITING, BL_COLOR_WAITING},
                                         {BL_CHANNEL_ALIVE, BL_COLOR_ALIVE}},
                                        false,
                                        0};

void bl_lane_builder_add_legend(BlLaneBuilder *builder, const char *text, BlColor color) {
  BlLegendItem item = {text, color, BL_SWATCH_SQUARE};
  g_array_append_val(builder->scene->legend, item);
}

static void add_state_legend(BlLaneBuilder *builder, BlContents contents) {
  bool has_runs = contents & BL_HAS_RUNS;
  if (has_runs)
    bl_lane_builder_add_legend(builder, "Running", BL_COLOR_RUNNING);
  if (has_runs && contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE))
    bl_lane_builder_add_legend(builder, "Runnable", BL_COLOR_RUNNABLE);
  if (contents & BL_HAS_UNSPLIT_ACTIVE)
    bl_lane_builder_add_legend(builder, "Active", BL_COLOR_ACTIVE);
  if (contents & (BL_HAS_RUNS | BL_HAS_PROCESS_PROFILE) && contents & BL_HAS_SENDS)
    bl_lane_builder_add_legend(builder, "Blocked", BL_COLOR_BLOCKED);
  if (contents & (BL_HAS_RUNS | BL_HAS_PROCESS_PROFILE))
    bl_lane_builder_add_legend(builder, contents & BL_HAS_SENDS ? "Idle" : "Waiting", BL_COLOR_WAITING);
  if (contents & BL_HAS_GC)
    bl_lane_builder_add_legend(builder, "GC", BL_COLOR_GC);
  if (has_runs && contents & BL_HAS_UNKNOWN_STATES)
    bl_lane_builder_add_legend(builder, "Unknown", BL_COLOR_ALIVE);
}

static const char *explain_states(BlContents contents) {
  if (!(contents & (BL_HAS_RUNS | BL_HAS_PROCESS_PROFILE)))
    return "Scheduling was not recorded, so lanes show only lifetimes. Record with the trace flag “running”.";
  if (!(contents & BL_HAS_RUNS))
    return "Active means running or runnable: this recording cannot tell them apart. Record with the trace "
           "flag “running”.";
  if (contents & BL_HAS_GUESSED_STATES)
    return "In this trace, runnable time is inferred from spawns, sends and the order of runs.";
  if (!(contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE)))
    return "This recording cannot tell runnable from waiting, so both count as waiting. "
           "Beamline’s own recorder tells them apart.";
  return NULL;
}

BlLaneBuilder bl_lane_builder_begin(BlReader *reader, const BlViewRequest *request, bool has_shares) {
  BlLaneBuilder builder = {.reader = reader,
                           .recording = bl_reader_get_recording(reader),
                           .request = request,
                           .scene = bl_lane_scene_new(request->viewport.range, has_shares)};
  double width = bl_lane_scene_axis(&builder.scene->base, &request->viewport).width;
  builder.columns = (uint32_t)MAX(ceil(width * request->columns_per_unit), 1);
  builder.sampler = bl_sampler_new(request->viewport.range, builder.columns);
  builder.scene->has_only_active = !(builder.recording->contents & BL_HAS_RUNS);
  return builder;
}

void bl_lane_builder_explain_states(BlLaneBuilder *builder) {
  const BlRecording *recording = builder->recording;
  const char *note = bl_recording_is_foreign(recording)
                         ? "Samples do not show scheduling, so a lane shows when its thread was sampled."
                         : explain_states(recording->contents);
  if (bl_sampled_load_matters(recording) && !(recording->contents & BL_HAS_RUNS)) {
    note = "Sampled, not traced: busy schedulers, which may be spinning, under the length of the run queues.";
    bl_lane_builder_add_legend(builder, "Busy schedulers", BL_COLOR_RUNNING);
    bl_lane_builder_add_legend(builder, "In run queues", BL_COLOR_RUNNABLE);
  } else if (bl_sampled_load_matters(recording)) {
    g_ptr_array_add(builder->scene->notes,
                    "Where nothing was traced, the graphs and the schedulers are drawn from samples.");
  }
  builder->scene->has_legend = !bl_recording_is_foreign(recording);
  add_state_legend(builder, recording->contents);
  if (note)
    g_ptr_array_add(builder->scene->notes, (gpointer)note);
}

static void complete_legend(BlLaneBuilder *builder) {
  static const BlLegendItem messages[] = {{"Sent", BL_COLOR_TEXT, BL_SWATCH_SEND},
                                          {"Received", BL_COLOR_TEXT, BL_SWATCH_RECEIVE}};
  bool shows_lifetimes = false;
  bool shows_messages = false;
  for (guint i = 0; i < builder->scene->scrolling->len; i++) {
    const BlSceneRow *row = &g_array_index(builder->scene->scrolling, BlSceneRow, i);
    shows_lifetimes |= row->hit.kind == BL_HIT_ACTOR && row->shares.of[BL_FIGURE_ACTIVE_NS] == BL_UNKNOWN &&
                       row->coverage->count > 0 && row->style != &bl_samples_style;
    shows_messages |= row->messages && row->messages->len > 0;
  }
  if (shows_lifetimes)
    bl_lane_builder_add_legend(builder, "Alive, state not recorded", BL_COLOR_ALIVE);
  if (shows_messages)
    g_array_append_vals(builder->scene->legend, messages, G_N_ELEMENTS(messages));
}

BlScene *bl_lane_builder_end(BlLaneBuilder *builder) {
  complete_legend(builder);
  bl_sampler_free(builder->sampler);
  g_clear_pointer(&builder->chart, bl_stack_chart_free);
  return &builder->scene->base;
}

const char *bl_lane_builder_print(BlLaneBuilder *builder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_string_chunk_insert(builder->scene->texts, text);
}

static BlSceneRow *append_row(GArray *rows, BlSceneRow row) {
  return &g_array_index(g_array_append_val(rows, row), BlSceneRow, rows->len - 1);
}

static double graphs_height(const BlLaneScene *scene) {
  double height = 0;
  for (guint i = 0; i < scene->pinned->len; i++)
    height += g_array_index(scene->pinned, BlSceneRow, i).height;
  return height;
}

BlSceneRow *bl_lane_builder_add_graph(BlLaneBuilder *builder, const char *title, double height) {
  BlSceneRow row = {
      .kind = BL_ROW_GRAPH, .top = graphs_height(builder->scene), .height = round(height), .title = title};
  return append_row(builder->scene->pinned, row);
}

void bl_lane_builder_set_row_count(BlLaneBuilder *builder, uint32_t count) {
  BlScene *scene = &builder->scene->base;
  const BlViewport *viewport = &builder->request->viewport;
  scene->pinned_height = bl_lane_scene_graphs_top(builder->scene) + graphs_height(builder->scene) + 2;
  scene->scrolling_height = (double)count * BL_ROW_HEIGHT;
  double room = MAX(viewport->height - scene->pinned_height, 0);
  double scroll_y = MIN(viewport->scroll_y, MAX(scene->scrolling_height - room, 0));
  int spare = viewport->is_exported ? 0 : SPARE_ROWS;
  builder->first_row = (uint32_t)MAX(floor(scroll_y / BL_ROW_HEIGHT) - spare, 0);
  builder->end_row = (uint32_t)MIN(ceil((scroll_y + room) / BL_ROW_HEIGHT) + spare, count);
}

BlSceneRow *bl_lane_builder_add_row(BlLaneBuilder *builder, uint32_t index, BlRowKind kind,
                                    const char *title) {
  BlSceneRow row = {
      .kind = kind, .top = (double)index * BL_ROW_HEIGHT, .height = BL_ROW_HEIGHT, .title = title};
  return append_row(builder->scene->scrolling, row);
}

GArray *bl_lane_builder_dup_few_rows(BlLaneBuilder *builder, BlTrack track) {
  return bl_track_dup_rows(builder->reader, track, builder->scene->range,
                           builder->columns / COLUMNS_PER_MARK);
}

bool bl_lane_builder_is_wide(const BlLaneBuilder *builder, BlSpan span) {
  return bl_span_length(bl_span_clip(span, builder->scene->range)) >
         bl_span_length(builder->scene->range) / 100;
}

static GArray *mark_states(BlLaneBuilder *builder, const GArray *spans) {
  GArray *marks = g_array_new(FALSE, FALSE, sizeof(BlMark));
  for (guint i = 0; i < spans->len; i++) {
    const BlRow *span = &g_array_index(spans, BlRow, i);
    if (!bl_lane_builder_is_wide(builder, span->span))
      continue;
    BlMark mark = {span->span, NULL, BL_COLOR_ON_DARK, 0};
    const char *function = bl_reader_get_function_name(builder->reader, span->values[BL_STATES_FUNCTION]);
    if (span->values[BL_STATES_FLAGS] & BL_FLAG_IN_GC) {
      mark.text = "GC";
    } else if (span->values[BL_STATES_FLAGS] & BL_FLAG_BLOCKED) {
      const BlActor *awaited = bl_reader_get_actor(builder->reader, span->values[BL_STATES_AWAITED]);
      mark.text =
          bl_lane_builder_print(builder, BL_WAITING_FOR "%s", awaited ? bl_actor_title(awaited) : "a reply");
      mark.text_color = BL_COLOR_ON_LIGHT;
    } else if (function) {
      mark.text = bl_lane_builder_print(builder, "%s", bl_keep_readable(builder->scene->texts, function));
      mark.text_color = BL_COLOR_DIM_TEXT;
    } else if (span->values[BL_STATES_SCHEDULER]) {
      mark.text =
          bl_lane_builder_print(builder, "%s", bl_name_scheduler(span->values[BL_STATES_SCHEDULER] - 1).text);
    }
    if (mark.text)
      g_array_append_val(marks, mark);
  }
  return marks;
}

/* A lane with no states has nothing else to show, so its messages may crowd. */
static GArray *tick_messages(BlLaneBuilder *builder, const BlActor *actor, const BlCoverage *life) {
  bool has_states = actor->figures.of[BL_FIGURE_ACTIVE_NS] != BL_UNKNOWN;
  BlSpan range = bl_range_for_figures(builder->recording, builder->scene->range);
  g_autoptr(GArray) rows =
      bl_track_dup_rows(builder->reader, bl_actor_track(actor, &bl_messages_stream), range,
                        has_states ? life->count / COLUMNS_PER_MESSAGE : builder->columns);
  GArray *ticks = g_array_new(FALSE, FALSE, sizeof(BlMessageTick));
  for (guint i = 0; rows && i < rows->len; i++) {
    const BlRow *row = &g_array_index(rows, BlRow, i);
    uint64_t delay = row->values[BL_MESSAGES_DELAY];
    BlMessageTick tick = {
        row->span.to_ns, row->values[BL_MESSAGES_IS_RECEIVE] != 0, (uint32_t)row->values[BL_MESSAGES_PEER],
        delay > 0 ? row->span.to_ns - (int64_t)MIN(delay - 1, (uint64_t)row->span.to_ns) : BL_UNKNOWN};
    g_array_append_val(ticks, tick);
  }
  return ticks;
}

BlSceneRow *bl_lane_builder_add_actor(BlLaneBuilder *builder, uint32_t index, uint32_t id,
                                      uint32_t position) {
  const BlActor *actor = bl_reader_get_actor(builder->reader, id);
  if (!actor)
    return NULL;
  BlSceneRow *row = bl_lane_builder_add_row(builder, index, BL_ROW_LANE,
                                            bl_lane_builder_print(builder, "%s", bl_actor_title(actor)));
  /* Only the timeline has its lanes under their nodes. */
  bool has_pid = bl_actor_title(actor) != actor->pid;
  g_autofree char *tag = builder->scene->has_shares ? bl_actor_dup_tag(actor, builder->recording, has_pid)
                                                    : g_strdup(has_pid ? actor->pid : "");
  row->detail = *tag ? bl_lane_builder_print(builder, "%s", tag) : NULL;
  row->hit = (BlHit){.kind = BL_HIT_ACTOR, .id = id, .position = position};
  row->describe = bl_describe_actor;
  row->style = actor->is_port ? &port_style : &bl_lane_style;
  row->has_shares = builder->scene->has_shares;
  row->shares =
      row->has_shares ? bl_actor_figures(builder->reader, actor, builder->scene->range) : actor->figures;
  if (bl_recording_is_foreign(builder->recording)) {
    row->style = &bl_samples_style;
    row->coverage =
        bl_samples_cover(builder->reader, actor, builder->request->profile.index, builder->sampler);
    return row;
  }
  BlTrack track = bl_actor_track(actor, &bl_states_stream);
  bl_track_sample(builder->reader, track, builder->sampler);
  row->coverage = bl_sampler_take(builder->sampler);
  g_autoptr(GArray) spans =
      row->coverage->count > COLUMNS_PER_MESSAGE ? bl_lane_builder_dup_few_rows(builder, track) : NULL;
  if (spans) {
    row->marks = actor->is_port ? NULL : mark_states(builder, spans);
    if (bl_sampler_get_column_ns(builder->sampler) <= MESSAGES_COLUMN_NS ||
        actor->figures.of[BL_FIGURE_ACTIVE_NS] == BL_UNKNOWN)
      row->messages = tick_messages(builder, actor, row->coverage);
  }
  return row;
}

static const BlSceneRow *find_previous_sum(const BlLaneBuilder *builder, const BlSceneRow *row) {
  const BlLaneScene *previous = bl_lane_scene_cast(builder->request->previous);
  const GArray *rows = NULL;
  if (previous)
    rows = row->kind == BL_ROW_GRAPH ? previous->pinned : previous->scrolling;
  for (guint i = 0; rows && i < rows->len; i++) {
    const BlSceneRow *old = &g_array_index(rows, BlSceneRow, i);
    if (old->members && old->coverage && old->hit.id == row->hit.id)
      return old;
  }
  return NULL;
}

static bool is_up_to_date(const BlLaneBuilder *builder, const BlSceneRow *old, const GArray *members) {
  return bl_span_equal(old->coverage->span, builder->scene->range) &&
         old->coverage->columns == builder->columns && old->members->len == members->len &&
         (old->members == members ||
          memcmp(old->members->data, members->data, members->len * sizeof(uint32_t)) == 0);
}

typedef struct {
  const BlLaneBuilder *builder;
  const GArray *members;
  BlSampler *samplers[BL_MOST_WORKERS];
} Sum;

static void sum_batch(BlReader *reader, guint worker, guint batch, gpointer data) {
  Sum *sum = data;
  const BlLaneOrder *order = sum->builder->request->order;
  BlSpan range = sum->builder->scene->range;
  if (!sum->samplers[worker])
    sum->samplers[worker] = bl_sampler_new(range, sum->builder->columns);
  for (guint i = batch * SUM_BATCH; i < MIN((batch + 1) * SUM_BATCH, sum->members->len); i++) {
    uint32_t id = g_array_index(sum->members, uint32_t, i);
    const BlActor *actor = order ? &order->actor_list->actors[id] : bl_reader_get_actor(reader, id);
    if (actor && bl_actor_lives_in(actor, range))
      bl_track_sample(reader, bl_actor_track(actor, &bl_states_stream), sum->samplers[worker]);
  }
}

void bl_lane_builder_sum(BlLaneBuilder *builder, BlSceneRow *row, GArray *members) {
  const BlSceneRow *old = find_previous_sum(builder, row);
  bool is_current = old && is_up_to_date(builder, old, members);
  row->describe = bl_describe_sum;
  if (is_current || (builder->request->is_quick && members->len > QUICK_SUM)) {
    builder->scene->base.is_unfinished |= !is_current;
    row->members = g_array_ref(old ? old->members : members);
    row->coverage = old ? bl_coverage_ref(old->coverage) : NULL;
    return;
  }
  Sum sum = {builder, members, {builder->sampler}};
  bl_reader_share_work(builder->reader, (members->len + SUM_BATCH - 1) / SUM_BATCH, sum_batch, &sum);
  for (int worker = 1; worker < BL_MOST_WORKERS; worker++) {
    g_autoptr(BlSampler) part = sum.samplers[worker];
    if (part)
      bl_sampler_merge(builder->sampler, part);
  }
  row->members = g_array_ref(members);
  row->coverage = bl_sampler_take(builder->sampler);
}
