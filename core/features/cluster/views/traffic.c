/* A matrix of the traffic between all nodes, beside the size of each message of one pair against time. */
#include "core/base/units.h"
#include "core/features/budget/bursts.h"
#include "core/features/cluster/node-traffic.h"
#include "core/features/cluster/streams.h"
#include "core/features/cluster/views/views.h"
#include "core/paint/plots.h"
#include "core/views/caption.h"

#include <math.h>

enum {
  TOP = 50,
  MOST_NODES = 128,
  NAME_WIDTH = 76,
  SCALE_WIDTH = 64,
  DOT = 3,
  WIDEST_CELL = 84,
  AXIS_HEIGHT = 22
};

typedef struct {
  BlScene base;
  BlSpan range;
  GArray *flows; /* BlFlow */
  GPtrArray *names;
  uint32_t node_ids;
  uint32_t pair[2];
  BlFlow ways[2];
  bool has_sums;       /* A dot is the mean of an interval. */
  double traced_share; /* of the node that was traced least */
  double largest;
  uint32_t columns, rows;
  uint8_t *dots; /* by column and row: a bit for each way */
} Traffic;

typedef struct {
  double cell_width, cell_height;
  double top; /* of the cells */
  BlRect plot;
} Places;

static Places lay_out(const Traffic *traffic, const BlViewport *viewport) {
  double count = MAX(traffic->names->len, 1);
  Places places = {.cell_width = MAX(MIN((viewport->width * 0.62 - NAME_WIDTH) / count, WIDEST_CELL), 1)};
  places.top = TOP + (places.cell_width >= 60 ? 20 : NAME_WIDTH - 16);
  places.cell_height = CLAMP((viewport->height - places.top - 10) / count, 1, 44);
  double left = round(NAME_WIDTH + count * places.cell_width + SCALE_WIDTH + 10);
  places.plot =
      (BlRect){left, TOP + 2 * BL_CAPTION_LINE + AXIS_HEIGHT, MAX(viewport->width - left - 16, 16), 0};
  places.plot.height = MAX(viewport->height - places.plot.y - 14, 16);
  return places;
}

static BlRect cell_at(const Places *places, uint32_t from, uint32_t to) {
  double gap = MIN(places->cell_width, places->cell_height) > 8 ? 1 : 0;
  return (BlRect){NAME_WIDTH + to * places->cell_width, places->top + from * places->cell_height,
                  places->cell_width - gap, places->cell_height - gap};
}

static BlTimeAxis get_axis(const BlScene *scene, const BlViewport *viewport) {
  BlRect plot = lay_out((const Traffic *)scene, viewport).plot;
  return (BlTimeAxis){viewport->range, plot.x, plot.width};
}

static void paint_names(const Traffic *traffic, BlPainter *painter, const Places *places) {
  BlTextStyle style = {BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_RIGHT};
  uint32_t process_run = (uint32_t)ceil(12 / MIN(places->cell_width, places->cell_height));
  for (uint32_t node_id = 0; node_id < traffic->names->len; node_id += process_run) {
    BlRect cell = cell_at(places, node_id, node_id);
    const char *name = traffic->names->pdata[node_id];
    style.alignment = PANGO_ALIGN_RIGHT;
    bl_paint_text(painter, (BlRect){4, cell.y, NAME_WIDTH - 10, cell.height}, style, name);
    style.alignment = places->cell_width >= 60 ? PANGO_ALIGN_CENTER : PANGO_ALIGN_LEFT;
    cairo_save(painter->cr);
    cairo_translate(painter->cr, round(cell.x), places->top - 4);
    cairo_rotate(painter->cr, places->cell_width >= 60 ? 0 : -G_PI_2);
    bl_paint_text(painter,
                  places->cell_width >= 60 ? (BlRect){0, -14, cell.width, 14}
                                           : (BlRect){0, 0, NAME_WIDTH - 18, cell.width},
                  style, name);
    cairo_restore(painter->cr);
  }
}

static void paint_matrix(const Traffic *traffic, BlPainter *painter, const Places *places) {
  uint32_t count = traffic->names->len;
  bl_paint_rect(painter,
                (BlRect){NAME_WIDTH, places->top, count * places->cell_width, count * places->cell_height},
                BL_COLOR_GRID);
  for (guint i = 0; i < traffic->flows->len; i++) {
    const BlFlow *flow = &g_array_index(traffic->flows, BlFlow, i);
    if (MAX(flow->from, flow->to) >= count)
      continue;
    BlRect cell = cell_at(places, flow->from, flow->to);
    cairo_rectangle(painter->cr, cell.x, cell.y, cell.width, cell.height);
    bl_paint_set_color(painter, BL_COLOR_ACCENT,
                       0.1 + 0.55 * sqrt((double)flow->count /
                                         (double)MAX(g_array_index(traffic->flows, BlFlow, 0).count, 1)));
    cairo_fill(painter->cr);
    const BlText texts[] = {bl_format_count(flow->count), bl_format_bytes(flow->bytes)};
    int lines = cell.height >= 28 ? 2 : cell.height >= 14;
    for (int line = 0; line < lines && cell.width >= 30; line++)
      if (bl_text_width(painter, BL_FONT_SMALL, texts[line].text) <= cell.width - 2)
        bl_paint_text(painter,
                      (BlRect){cell.x, cell.y + cell.height / 2 + 14 * (line - lines / 2.0), cell.width, 14},
                      (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_CENTER}, texts[line].text);
  }
  for (int way = 0; way < 2 && MAX(traffic->pair[0], traffic->pair[1]) < count; way++) {
    BlRect cell = cell_at(places, traffic->pair[way], traffic->pair[!way]);
    cairo_rectangle(painter->cr, cell.x, cell.y, cell.width, cell.height);
    bl_paint_set_rgb(painter, bl_palette_rgb(way && traffic->pair[0] != traffic->pair[1]), 1);
    cairo_set_line_width(painter->cr, 2);
    cairo_stroke(painter->cr);
  }
}

static const char *name_of(const Traffic *traffic, uint32_t node_id) {
  return node_id < traffic->names->len ? traffic->names->pdata[node_id] : "…";
}

static void paint_scatter(const Traffic *traffic, BlPainter *painter, const BlViewport *viewport,
                          BlRect plot) {
  BlTimeAxis axis = get_axis(&traffic->base, viewport);
  bl_time_axis_paint(&axis, painter,
                     (BlRect){plot.x - 20, plot.y - AXIS_HEIGHT, plot.width + 36, AXIS_HEIGHT},
                     plot.y + plot.height);
  bl_paint_plot_scale(painter, &axis, (BlRect){plot.x - SCALE_WIDTH, plot.y, SCALE_WIDTH, plot.height},
                      &(BlPlotGroup){.high = traffic->largest});
  for (int way = 0; way < 1 + (traffic->pair[0] != traffic->pair[1]); way++) {
    g_autofree char *key = g_strdup_printf(
        "%s → %s: %s, %s", name_of(traffic, traffic->pair[way]), name_of(traffic, traffic->pair[!way]),
        bl_format_plural(traffic->ways[way].count, "message", "messages").text,
        bl_format_bytes(traffic->ways[way].bytes).text);
    bl_caption_paint_key(painter,
                         (BlRect){plot.x, TOP - 4 + way * BL_CAPTION_LINE, plot.width, BL_CAPTION_LINE},
                         bl_palette_rgb((uint32_t)way), key);
    for (uint32_t column = 0; column < traffic->columns; column++) {
      double x =
          bl_time_axis_x(&axis, traffic->range.from_ns + (int64_t)((double)bl_span_length(traffic->range) *
                                                                   (column + 0.5) / traffic->columns));
      for (uint32_t row = 0; x >= plot.x && x <= plot.x + plot.width && row < traffic->rows; row++)
        if (traffic->dots[(size_t)column * traffic->rows + row] >> way & 1)
          cairo_rectangle(painter->cr, round(x) - 2 + way,
                          round(plot.y + plot.height * (1 - row / (traffic->rows - 1.0))) - 2 + way,
                          DOT + 1 - way, DOT + 1 - way);
    }
    bl_paint_set_rgb(painter, bl_palette_rgb((uint32_t)way), 1);
    cairo_fill(painter->cr);
  }
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Traffic *traffic = (const Traffic *)scene;
  Places places = lay_out(traffic, viewport);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  g_autoptr(GString) note = g_string_new("Left: messages and bytes from each row’s node to each column’s");
  g_string_append(note, traffic->node_ids > traffic->names->len ? ", for the first 128 nodes." : ".");
  if (traffic->traced_share < 1)
    g_string_append_printf(note, " Only %s of the time was traced.",
                           bl_format_ratio(traffic->traced_share).text);
  bl_caption_paint_note(painter, viewport, 0, note->str);
  bl_caption_paint_note(
      painter, viewport, 1,
      traffic->has_sums
          ? "Right: the mean size in bytes of the marked pair’s messages, in each interval of the log."
          : "Right: the size in bytes of each message of the marked pair, when it was sent.");
  paint_names(traffic, painter, &places);
  paint_matrix(traffic, painter, &places);
  paint_scatter(traffic, painter, viewport, places.plot);
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const Traffic *traffic = (const Traffic *)scene;
  Places places = lay_out(traffic, viewport);
  double from = floor((y - places.top) / places.cell_height);
  double to = floor((x - NAME_WIDTH) / places.cell_width);
  if (MIN(from, to) < 0 || MAX(from, to) >= traffic->names->len)
    return (BlHit){0};
  return (BlHit){.kind = BL_HIT_PAIR, .id = (uint32_t)from + 1, .position = (uint32_t)to + 1};
}

static BlFlow find_flow(const GArray *flows, uint32_t from, uint32_t to) {
  for (guint i = 0; i < flows->len; i++)
    if (g_array_index(flows, BlFlow, i).from == from && g_array_index(flows, BlFlow, i).to == to)
      return g_array_index(flows, BlFlow, i);
  return (BlFlow){from, to, 0, 0};
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  BlHit cell = hit(scene, viewport, x, y);
  if (!cell.kind)
    return NULL;
  BlFlow flow = find_flow(((const Traffic *)scene)->flows, cell.id - 1, cell.position - 1);
  return g_strdup_printf(
      "%s → %s\n%s, %s B", bl_recording_node_name(bl_reader_get_recording(reader), flow.from),
      bl_recording_node_name(bl_reader_get_recording(reader), flow.to),
      bl_format_plural(flow.count, "message", "messages").text, bl_format_count(flow.bytes).text);
}

static void clear(BlScene *scene) {
  Traffic *traffic = (Traffic *)scene;
  g_array_unref(traffic->flows);
  g_ptr_array_unref(traffic->names);
  g_free(traffic->dots);
}

/* The first pass finds the scale, and the second places the dots. */
static bool see_message(const BlRow *row, gpointer data) {
  Traffic *traffic = data;
  BlFlow flow = bl_transfer_flow(row);
  int way = flow.from != traffic->pair[0];
  if (flow.from != traffic->pair[way] || flow.to != traffic->pair[!way] || flow.count == 0)
    return true;
  double size = (double)flow.bytes / (double)flow.count;
  double across = (double)(row->span.to_ns - traffic->range.from_ns) / (double)bl_span_length(traffic->range);
  traffic->has_sums |= flow.count > 1;
  traffic->largest = MAX(traffic->largest, size);
  if (traffic->dots)
    traffic->dots[(size_t)CLAMP(across * traffic->columns, 0, traffic->columns - 1) * traffic->rows +
                  (size_t)round(size / traffic->largest * (traffic->rows - 1))] |= (uint8_t)(1 << way);
  return true;
}

static void visit_pair(Traffic *traffic, BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++)
    if (id >= recording->nodes->len || id == traffic->pair[0] || id == traffic->pair[1])
      bl_track_visit(reader, bl_node_track(&bl_traffic_stream, id), range, see_message, traffic);
}

/* An end that is not given is the one that makes the busiest pair. */
static void choose_pair(Traffic *traffic, const uint32_t *asked) {
  traffic->pair[0] = asked[0] ? asked[0] - 1 : 0;
  traffic->pair[1] = asked[1] ? asked[1] - 1 : traffic->pair[0];
  for (guint i = traffic->flows->len; !asked[1] && i-- > 0;) {
    const BlFlow *flow = &g_array_index(traffic->flows, BlFlow, i);
    bool is_back = asked[0] && flow->to + 1 == asked[0];
    if (flow->from != flow->to && (!asked[0] || is_back || flow->from + 1 == asked[0])) {
      traffic->pair[is_back] = flow->from;
      traffic->pair[!is_back] = flow->to;
    }
  }
  for (int way = 0; way < 2; way++)
    traffic->ways[way] = find_flow(traffic->flows, traffic->pair[way], traffic->pair[!way]);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {
      .paint = paint, .get_axis = get_axis, .hit = hit, .describe = describe, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  const Traffic *previous = (const Traffic *)request->previous;
  Traffic *traffic = (Traffic *)bl_scene_new(&class, sizeof(Traffic));
  BlSpan counted = bl_range_for_figures(recording, traffic->range = request->viewport.range);
  traffic->flows = previous && bl_span_equal(previous->range, traffic->range)
                       ? g_array_ref(previous->flows)
                       : bl_node_traffic_find(reader, counted);
  traffic->traced_share = 1;
  for (uint32_t id = 0; id < recording->nodes->len; id++)
    traffic->traced_share =
        MIN(traffic->traced_share, bl_bursts_share(reader, id, BL_PAUSED_EVENTS, traffic->range));
  traffic->node_ids = bl_recording_count_all_nodes(recording);
  traffic->names = g_ptr_array_new_with_free_func(g_free);
  for (uint32_t node_id = 0; node_id < MIN(traffic->node_ids, MOST_NODES); node_id++)
    g_ptr_array_add(traffic->names, bl_node_dup_short_name(recording, node_id));
  choose_pair(traffic, BL_VIEW_OPTIONS(BlTrafficOptions, request)->pair);
  visit_pair(traffic, reader, counted);
  traffic->largest = bl_round_up_nicely(MAX(traffic->largest, 1));
  BlRect plot = lay_out(traffic, &request->viewport).plot;
  traffic->columns = (uint32_t)(plot.width / DOT);
  traffic->rows = (uint32_t)(plot.height / DOT);
  traffic->dots = g_malloc0((size_t)traffic->columns * traffic->rows);
  visit_pair(traffic, reader, counted);
  return &traffic->base;
}

const BlView bl_traffic_view = {
    .name = "traffic",
    .title = "Traffic",
    .description = "a matrix of all nodes, and one pair's message sizes over time",
    .flags = bl_traffic_flags,
    .read_flags = bl_traffic_read_flags,
    .explain_lack = bl_node_traffic_explain_lack,
    .build = build,
};
