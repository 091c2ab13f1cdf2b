/* The replay of the schedulers: their ring, beside their run queues over time. */
#include "core/features/cluster/views/ring-paint.h"

#include "core/base/units.h"
#include "core/features/cluster/views/views.h"
#include "core/paint/plots.h"

#include <math.h>

enum { TOP = 64, SCALE_WIDTH = 44, AXIS_HEIGHT = 22, MOST_KEYS = 10, MOST_PLOTS = 64, BLOCKS = 8 };

/* The plots as they were last painted, since dozens take too long for each frame. One thread paints a scene.
 */
typedef struct {
  cairo_surface_t *surface;
  BlSpan range;
  BlRect box;
} Sheet;

typedef struct {
  BlScene base;
  Sheet *sheet;
  BlRing *ring;
  BlSchedulersOptions options;
  BlPlotGroup plots;
  BlPlot *blocks[BLOCKS]; /* which stand in for more than MOST_PLOTS run queues */
  double longest_queue;
  double longest_mean;
  char *note;
  const char *lack; /* why it has no curves, or NULL */
} Schedulers;

static BlRingLook look_of(const Schedulers *scene, const BlViewport *viewport) {
  double height = viewport->height - TOP - 4;
  return (BlRingLook){scene->ring,
                      scene->options.topology,
                      scene->options.shows_values,
                      viewport->has_playhead ? scene->longest_queue : scene->longest_mean,
                      {0, TOP, MIN(height + 24, viewport->width * 0.6), height}};
}

static BlRect plot_box(const Schedulers *scene, const BlViewport *viewport) {
  double left = round(look_of(scene, viewport).box.width + SCALE_WIDTH);
  double top = TOP + 6 * BL_CAPTION_LINE + AXIS_HEIGHT;
  return (BlRect){left, top, MAX(viewport->width - left - 16, 16), MAX(viewport->height - top - 14, 16)};
}

static BlTimeAxis get_axis(const BlScene *scene, const BlViewport *viewport) {
  BlRect box = plot_box((const Schedulers *)scene, viewport);
  return (BlTimeAxis){viewport->range, box.x, box.width};
}

static void paint_keys(const Schedulers *scene, BlPainter *painter, const BlFrame *frame, BlRect room) {
  static const char *const places[] = {"Within a core", "Between cores", "Between processors",
                                       "On one scheduler"};
  int64_t counts[4] = {0};
  for (guint i = 0; i < frame->edges->len; i++) {
    BlFlow flow = g_array_index(frame->edges, BlFrameEdge, i).flow;
    int64_t *count =
        &counts[flow.from == flow.to ? 3 : bl_topology_distance(scene->options.topology, flow.from, flow.to)];
    *count = MIN(*count + flow.count, BL_TIME_MAX);
  }
  bool has_topology = scene->options.topology.threads > 0;
  for (int place = 0; place < 3 + scene->ring->is_of_messages; place++) {
    if (!has_topology && place != BL_BETWEEN_CORES && place != 3)
      continue;
    g_autofree char *text =
        g_strdup_printf("%s: %s", has_topology || place == 3 ? places[place] : "Between schedulers",
                        bl_format_count(counts[place]).text);
    bl_caption_paint_key(
        painter, room, place == 3 ? painter->theme->rgb[BL_COLOR_BACKGROUND] : bl_distance_rgb(place), text);
    room.y += BL_CAPTION_LINE;
  }
}

static void paint_plots(const Schedulers *scene, BlPainter *painter, const BlTimeAxis *axis, BlRect box) {
  Sheet *sheet = scene->sheet;
  if (!sheet->surface || !bl_span_equal(sheet->range, axis->range) || sheet->box.width != box.width ||
      sheet->box.height != box.height) {
    g_clear_pointer(&sheet->surface, cairo_surface_destroy);
    *sheet = (Sheet){cairo_image_surface_create(CAIRO_FORMAT_ARGB32, (int)ceil(box.width * painter->scale),
                                                (int)ceil((box.height + 2) * painter->scale)),
                     axis->range, box};
    cairo_surface_set_device_scale(sheet->surface, painter->scale, painter->scale);
    BlPainter own = {.cr = cairo_create(sheet->surface), .theme = painter->theme};
    bl_paint_plots(&own, &(BlTimeAxis){axis->range, 0, box.width}, 1, box.height, &scene->plots, 0);
    cairo_destroy(own.cr);
  }
  cairo_set_source_surface(painter->cr, sheet->surface, box.x, box.y - 1);
  cairo_paint(painter->cr);
}

static void paint_queues(const Schedulers *scene, BlPainter *painter, const BlViewport *viewport) {
  BlRect box = plot_box(scene, viewport);
  BlTimeAxis axis = get_axis(&scene->base, viewport);
  bool is_derived = scene->ring->is_traced;
  if (scene->plots.count == 0) {
    bl_paint_paragraph(painter, box, BL_COLOR_DIM_TEXT,
                       is_derived ? "Run queues need to know when a process is runnable. Record with "
                                    "system_profile’s runnable_procs."
                                  : "No log of run queues is in this recording.");
    return;
  }
  BlRect line = {box.x, box.y - AXIS_HEIGHT - 2 * BL_CAPTION_LINE, box.width, BL_CAPTION_LINE};
  bl_paint_text(painter, line, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                is_derived ? "Run queues (derived)" : "Run queues");
  line.y += BL_CAPTION_LINE;
  bool has_keys = scene->ring->queues->len <= MOST_KEYS;
  for (uint32_t i = 0; has_keys && i < scene->plots.count; i++) {
    line.x = bl_caption_paint_key(painter, line, bl_palette_rgb(i), bl_format_count(i + 1).text);
    line.width = box.x + box.width - line.x;
  }
  if (!has_keys)
    bl_paint_text(painter, line, (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT},
                  !scene->blocks[0]         ? "One for each scheduler; the colours repeat."
                  : scene->plots.is_stacked ? "The sum for each eighth of the schedulers."
                                            : "The mean for each eighth of the schedulers.");
  bl_time_axis_paint(&axis, painter, (BlRect){box.x - 20, box.y - AXIS_HEIGHT, box.width + 36, AXIS_HEIGHT},
                     box.y + box.height);
  bl_paint_plot_scale(painter, &axis, (BlRect){box.x - SCALE_WIDTH, box.y, SCALE_WIDTH, box.height},
                      &scene->plots);
  if (viewport->is_exported)
    bl_paint_plots(painter, &axis, box.y, box.height, &scene->plots, 0);
  else
    paint_plots(scene, painter, &axis, box);
  bl_caption_paint_playhead(painter, viewport, &axis, box.y, box.height);
}

static void paint(const BlScene *base, BlPainter *painter, const BlViewport *viewport) {
  const Schedulers *scene = (const Schedulers *)base;
  BlRingLook look = look_of(scene, viewport);
  g_auto(BlFrame) frame = bl_transfer_sums_frame(scene->ring->sums, bl_viewport_playhead(viewport));
  bool is_of_messages = scene->ring->is_of_messages;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  if (scene->lack)
    bl_caption_paint_title(painter, viewport, scene->lack);
  else
    bl_caption_paint_frame(painter, viewport, &frame, is_of_messages ? "message" : "migration",
                           is_of_messages ? "messages" : "migrations");
  g_autoptr(GString) note = g_string_new(NULL);
  if (frame.edges->len > BL_MOST_CURVES)
    g_string_append_printf(note, "Showing the busiest %d of %s curves. ", BL_MOST_CURVES,
                           bl_format_count(frame.edges->len).text);
  if (scene->plots.count > 0)
    g_string_append_printf(
        note,
        "A full bar is a %srun queue of %s, and half a bar a quarter of that. Amber from %d, red from %d.",
        viewport->has_playhead ? "" : "mean ", bl_format_value(look.longest_queue).text, BL_FAIR_QUEUE,
        BL_LONG_QUEUE);
  bl_caption_paint_note(painter, viewport, 1, note->str);
  bl_caption_paint_note(painter, viewport, 1 + (note->len > 0), scene->note);
  bl_ring_paint(&look, painter, &frame, bl_viewport_playhead(viewport));
  BlRect box = plot_box(scene, viewport);
  if (!scene->lack)
    paint_keys(scene, painter, &frame, (BlRect){box.x, TOP, box.width, BL_CAPTION_LINE});
  paint_queues(scene, painter, viewport);
}

static char *describe(const BlScene *base, BlReader *reader, const BlViewport *viewport, double x, double y) {
  const Schedulers *scene = (const Schedulers *)base;
  BlRingLook look = look_of(scene, viewport);
  uint32_t scheduler = bl_ring_find_scheduler(&look, x, y);
  int64_t playhead_ns = bl_viewport_playhead(viewport);
  if (!scheduler)
    return NULL;
  if (scene->lack)
    return g_strdup_printf("Scheduler %u\nRun queue %s", scheduler,
                           bl_format_mean(bl_ring_queue_length(scene->ring, scheduler, playhead_ns)).text);
  g_auto(BlFrame) frame = bl_transfer_sums_frame(scene->ring->sums, playhead_ns);
  BlFlow sums[2] = {0};
  for (guint i = 0; i < frame.edges->len; i++) {
    BlFlow flow = g_array_index(frame.edges, BlFrameEdge, i).flow;
    if ((flow.from == scheduler) != (flow.to == scheduler))
      bl_flow_add(&sums[flow.to == scheduler], flow.count, flow.bytes);
  }
  return g_strdup_printf(
      "Scheduler %u\nRun queue %s\nSpawned here in the range so far: %s\n%s: %s in, %s out", scheduler,
      bl_format_mean(bl_ring_queue_length(scene->ring, scheduler, playhead_ns)).text,
      bl_format_count(bl_ring_count_spawned(scene->ring, scheduler, playhead_ns)).text,
      scene->ring->is_of_messages ? "Messages" : "Migrations", bl_format_count(sums[1].count).text,
      bl_format_count(sums[0].count).text);
}

static void clear(BlScene *scene) {
  bl_ring_unref(((Schedulers *)scene)->ring);
  g_free(((Schedulers *)scene)->note);
  for (int block = 0; block < BLOCKS; block++)
    g_clear_pointer(&((Schedulers *)scene)->blocks[block], bl_plot_unref);
  g_clear_pointer(&((Schedulers *)scene)->sheet->surface, cairo_surface_destroy);
  g_free(((Schedulers *)scene)->sheet);
}

static void merge_into_blocks(Schedulers *scene) {
  const BlPlotGroup all = scene->plots;
  for (guint block = 0; block < BLOCKS; block++) {
    guint first = block * all.count / BLOCKS;
    scene->blocks[block] = bl_plot_group_merge(&(BlPlotGroup){
        all.plots + first, (block + 1) * all.count / BLOCKS - first, .is_stacked = all.is_stacked});
  }
  scene->plots.plots = scene->blocks;
  scene->plots.count = BLOCKS;
}

static void find_scales(Schedulers *scene) {
  const GPtrArray *queues = scene->ring->queues;
  scene->plots = bl_plot_group((BlPlot *const *)queues->pdata, queues->len, scene->options.is_stacked);
  for (guint i = 0; i < queues->len; i++) {
    const BlPlot *plot = queues->pdata[i];
    scene->longest_mean = MAX(scene->longest_mean, bl_column_mean(&plot->whole));
    for (uint32_t column = 0; column < plot->columns; column++)
      scene->longest_queue = MAX(scene->longest_queue, bl_column_mean(&plot->of[column]));
  }
  scene->longest_mean = ceil(MAX(scene->longest_mean, 3));
  scene->longest_queue = ceil(MAX(scene->longest_queue, 3));
}

static char *dup_note(Schedulers *scene, const BlRecording *recording) {
  uint32_t node = bl_ring_find_node(recording, scene->ring->subject);
  if (scene->options.topology.threads == 0 && node != BL_NO_NODE)
    scene->options.topology = bl_recording_node(recording, node)->facts.topology;
  BlTopology topology = scene->options.topology;
  uint32_t room = topology.processors * topology.cores * topology.threads;
  GString *note = g_string_new(NULL);
  if (node != BL_NO_NODE && recording->nodes->len > 1)
    g_string_append_printf(note, "On %s. ", bl_recording_node(recording, node)->name);
  if (room > 0 && room < scene->ring->schedulers) {
    g_string_append_printf(note, "The topology is left out: it has room for %u of %u schedulers. ", room,
                           scene->ring->schedulers);
    scene->options.topology = (BlTopology){0};
  }
  if (scene->options.shows_values)
    g_string_append(note, "Values: run queue, +processes spawned there. ");
  if (scene->ring->is_traced && scene->plots.count > 0)
    g_string_append(note, "Derived: a runnable process counts for the scheduler on which it next runs. ");

  return g_string_free(note, FALSE);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {
      .paint = paint, .get_axis = get_axis, .describe = describe, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  Schedulers *scene = (Schedulers *)bl_scene_new(&class, sizeof(Schedulers));
  scene->options = *BL_VIEW_OPTIONS(BlSchedulersOptions, request);
  scene->sheet = g_new0(Sheet, 1);
  g_autoptr(GArray) subjects = bl_ring_dup_subjects(recording);
  uint32_t subject = g_array_index(subjects, uint32_t, MIN(scene->options.ring, subjects->len - 1));
  bool has_only_messages =
      subject == BL_RING_OF_LOGS &&
      (recording->contents & (BL_HAS_LOGGED_MIGRATIONS | BL_HAS_LOGGED_EXCHANGES)) == BL_HAS_LOGGED_EXCHANGES;
  bool is_of_messages = scene->options.shows_messages || has_only_messages;
  BlRing *old = request->previous ? ((const Schedulers *)request->previous)->ring : NULL;
  bool is_current = old && old->subject == subject && old->is_of_messages == is_of_messages &&
                    bl_span_equal(bl_transfer_sums_get_range(old->sums), request->viewport.range);
  scene->ring =
      is_current ? bl_ring_ref(old) : bl_ring_new(reader, subject, request->viewport.range, is_of_messages);
  if (!scene->ring->is_traced && subject != BL_RING_OF_LOGS &&
      (is_of_messages || !(bl_recording_source(recording, subject)->contents & BL_HAS_LOGGED_MIGRATIONS)))
    scene->lack = is_of_messages ? "Messages between schedulers need full tracing"
                                 : "Run queues only: the aspect “Migrations” is off";
  find_scales(scene);
  if (scene->plots.count > MOST_PLOTS)
    merge_into_blocks(scene);
  scene->note = dup_note(scene, recording);
  return &scene->base;
}

static const char *explain_lack(const BlRecording *recording) {
  g_autoptr(GArray) subjects = bl_ring_dup_subjects(recording);
  return subjects->len > 0
             ? NULL
             : "No process was seen on a scheduler. Record with the trace flags “running”, “scheduler_id” "
               "and a timestamp, or add Percept2’s logs of migrations or run queues.";
}

const BlView bl_schedulers_view = {
    .name = "schedulers",
    .title = "Schedulers",
    .description = "migrations on a ring, and run queues",
    .flags = bl_schedulers_flags,
    .read_flags = bl_schedulers_read_flags,
    .explain_lack = explain_lack,
    .build = build,
};
