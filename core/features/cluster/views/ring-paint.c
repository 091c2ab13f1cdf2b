#include "core/features/cluster/views/ring-paint.h"

#include "core/base/units.h"

#include <math.h>

/* In the widths of one scheduler. */
#define CORE_GAP 0.45
#define PROCESSOR_GAP 1.0

typedef struct {
  double x, y;
  double radius;  /* of the schedulers' centres */
  double spoke;   /* the length of a full bar */
  double slot;    /* the angle that one scheduler takes */
  double size;    /* the radius of one */
  double numbers; /* the room for their numbers outside them; 0 if these fit inside */
} Circle;

static double slots_before(const BlRingLook *look, uint32_t scheduler) {
  BlTopology topology = look->topology;
  uint32_t cores = topology.threads ? (scheduler - 1) / topology.threads : 0;
  uint32_t processors = topology.threads && topology.processors > 1 ? cores / topology.cores : 0;
  return scheduler - 1 + (topology.threads > 1 ? cores * CORE_GAP : 0) +
         processors * MAX(PROCESSOR_GAP, look->ring->schedulers / 64.0);
}

static Circle measure(const BlRingLook *look) {
  double outer = MAX(MIN(look->box.width, look->box.height) / 2 - (look->shows_values ? 74 : 8), 30);
  Circle circle = {look->box.x + look->box.width / 2, look->box.y + look->box.height / 2,
                   outer * (look->ring->queues->len > 0 ? 0.66 : 0.88),
                   .slot = 2 * G_PI / slots_before(look, look->ring->schedulers + 1)};
  circle.size = CLAMP(circle.radius * circle.slot * 0.42, 0.8, 17);
  circle.numbers = circle.size >= 8.5 ? 0 : 22;
  circle.spoke = MAX(outer - circle.radius - circle.size - circle.numbers - 3, 4);
  return circle;
}

static double angle_of(const BlRingLook *look, const Circle *circle, uint32_t scheduler) {
  return -G_PI_2 + (slots_before(look, scheduler) + 0.5) * circle->slot;
}

static BlRect box_at(const Circle *circle, double angle, double radius, double width) {
  return (BlRect){circle->x + radius * cos(angle) - width / 2, circle->y + radius * sin(angle) - 7, width,
                  14};
}

double bl_ring_queue_length(const BlRing *ring, uint32_t scheduler, int64_t playhead_ns) {
  if (ring->queues->len == 0)
    return -1;
  const BlPlot *plot = ring->queues->pdata[scheduler - 1];
  const BlPlotColumn *column =
      playhead_ns == BL_UNKNOWN ? &plot->whole : bl_plot_column_at(plot, playhead_ns);
  return bl_column_has_value(column) ? bl_column_mean(column) : -1;
}

uint32_t bl_distance_rgb(BlDistance distance) {
  return ((const uint32_t[]){0x26a269, 0x3584e4, 0xd6404f})[distance];
}

static void paint_curve(const BlRingLook *look, const Circle *circle, cairo_t *cr, BlFlow flow) {
  double from = angle_of(look, circle, flow.from);
  double to = angle_of(look, circle, flow.to);
  double rim = circle->radius - circle->size - 1;
  double apart = acos(cos(to - from)) / G_PI;
  /* Near ones stay near the rim. Each way bows to its own side, so the two do not hide each other. */
  double inner = rim * MAX(0.86 - 1.0 * apart, 0.25) * (sin(to - from) > 0 ? 1 : 0.9);
  double bow = 0.1 * apart * apart;
  BlRect end = box_at(circle, to, rim, 0);
  cairo_move_to(cr, circle->x + rim * cos(from), circle->y + rim * sin(from));
  cairo_curve_to(cr, circle->x + inner * cos(from + 5 * bow), circle->y + inner * sin(from + 5 * bow),
                 circle->x + inner * cos(to - 5 * bow), circle->y + inner * sin(to - 5 * bow), end.x,
                 end.y + 7);
  cairo_stroke(cr);
  if (circle->numbers > 0)
    return;
  double heading =
      atan2(rim * sin(to) - inner * sin(to - 5 * bow), rim * cos(to) - inner * cos(to - 5 * bow));
  cairo_move_to(cr, end.x, end.y + 7);
  cairo_rel_line_to(cr, -10 * cos(heading - 0.4), -10 * sin(heading - 0.4));
  cairo_line_to(cr, end.x - 10 * cos(heading + 0.4), end.y + 7 - 10 * sin(heading + 0.4));
  cairo_fill(cr);
}

static void paint_curves(const BlRingLook *look, const Circle *circle, BlPainter *painter,
                         const BlFrame *frame) {
  guint count = MIN(frame->edges->len, BL_MOST_CURVES);
  double most = 1;
  for (guint i = count; i-- > 0;)
    if (g_array_index(frame->edges, BlFrameEdge, i).flow.from !=
        g_array_index(frame->edges, BlFrameEdge, i).flow.to)
      most = (double)g_array_index(frame->edges, BlFrameEdge, i).flow.count;
  for (guint i = count; i-- > 0;) {
    const BlFrameEdge *edge = &g_array_index(frame->edges, BlFrameEdge, i);
    double weight = sqrt((double)edge->flow.count / MAX(most, 4));
    if (edge->flow.from == edge->flow.to)
      continue;
    bl_paint_set_rgb(painter,
                     bl_distance_rgb(bl_topology_distance(look->topology, edge->flow.from, edge->flow.to)),
                     MIN(edge->fresh, 1) * (count > 40 ? 0.1 + 0.6 * weight : 0.45 + 0.5 * weight));
    cairo_set_line_width(painter->cr, 0.8 + (count > 40 ? 1.4 : 2.6) * weight);
    paint_curve(look, circle, painter->cr, edge->flow);
  }
}

/* A band behind each processor's schedulers, and a darker one behind each core's. */
static void paint_bands(const BlRingLook *look, const Circle *circle, BlPainter *painter) {
  uint32_t count = look->ring->schedulers;
  const uint32_t sizes[] = {look->topology.threads ? look->topology.threads * look->topology.cores : count,
                            look->topology.threads};
  cairo_set_line_cap(painter->cr, CAIRO_LINE_CAP_ROUND);
  for (int level = 0; level < 2 && (level == 0 || sizes[1] > 1); level++) {
    for (uint32_t first = 1; first <= count; first += sizes[level]) {
      double from = angle_of(look, circle, first);
      cairo_new_sub_path(painter->cr);
      cairo_arc(painter->cr, circle->x, circle->y, circle->radius, from,
                look->topology.threads ? angle_of(look, circle, MIN(first + sizes[level] - 1, count))
                                       : from + 2 * G_PI);
    }
    bl_paint_set_color(painter, level ? BL_COLOR_ALIVE : BL_COLOR_WAITING, 1);
    cairo_set_line_width(
        painter->cr, look->topology.threads ? 2 * circle->size + (level ? MIN(circle->size / 3, 4) : 10) : 2);
    cairo_stroke(painter->cr);
  }
  cairo_set_line_cap(painter->cr, CAIRO_LINE_CAP_BUTT);
}

static void paint_bar(const BlRingLook *look, const Circle *circle, BlPainter *painter, double angle,
                      double length) {
  double share = sqrt(CLAMP(length / look->longest_queue, 0, 1));
  double start = circle->radius + circle->size + circle->numbers + (circle->numbers ? 2 : 6);
  cairo_set_line_width(painter->cr, CLAMP(circle->size * 1.3, 1.5, 20));
  for (int pass = 0; pass < 1 + (length > 0); pass++) {
    double reach = pass ? MAX(circle->spoke * share, 2) : circle->spoke;
    cairo_move_to(painter->cr, circle->x + start * cos(angle), circle->y + start * sin(angle));
    cairo_rel_line_to(painter->cr, reach * cos(angle), reach * sin(angle));
    if (pass)
      bl_paint_set_color(painter,
                         length >= BL_LONG_QUEUE
                             ? BL_COLOR_PLAYHEAD
                             : (length >= BL_FAIR_QUEUE ? BL_COLOR_RUNNABLE : BL_COLOR_RUNNING),
                         1);
    else
      bl_paint_set_color(painter, BL_COLOR_GRID, 1);
    cairo_stroke(painter->cr);
  }
}

static void paint_texts(const BlRingLook *look, const Circle *circle, BlPainter *painter, uint32_t scheduler,
                        int64_t playhead_ns) {
  double angle = angle_of(look, circle, scheduler);
  BlTextStyle style = {BL_FONT_SMALL, circle->numbers ? BL_COLOR_DIM_TEXT : BL_COLOR_BACKGROUND,
                       PANGO_ALIGN_CENTER};
  uint32_t process_run = 1;
  while (circle->numbers > 0 && process_run * circle->slot * circle->radius < 26)
    process_run *= 2;
  if ((scheduler - 1) % process_run == 0)
    bl_paint_text(painter,
                  box_at(circle, angle, circle->radius + (circle->numbers ? circle->size + 14 : 0), 40),
                  style, bl_format_count(scheduler).text);
  double outer = circle->radius + circle->size + circle->numbers + circle->spoke + 8;
  if (!look->shows_values || (scheduler - 1) % (uint32_t)ceil(11 / (circle->slot * outer)) != 0)
    return;
  double length = bl_ring_queue_length(look->ring, scheduler, playhead_ns);
  g_autofree char *values =
      g_strdup_printf("%s +%s", bl_format_mean(length < 0 ? length : round(length * 10) / 10).text,
                      bl_format_count(bl_ring_count_spawned(look->ring, scheduler, playhead_ns)).text);
  bool is_left = cos(angle) < 0;
  cairo_save(painter->cr);
  cairo_translate(painter->cr, circle->x, circle->y);
  cairo_rotate(painter->cr, is_left ? angle + G_PI : angle);
  bl_paint_text(painter, (BlRect){is_left ? -outer - 90 : outer, -7, 90, 14},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, is_left ? PANGO_ALIGN_RIGHT : PANGO_ALIGN_LEFT},
                values);
  cairo_restore(painter->cr);
}

void bl_ring_paint(const BlRingLook *look, BlPainter *painter, const BlFrame *frame, int64_t playhead_ns) {
  Circle circle = measure(look);
  paint_bands(look, &circle, painter);
  paint_curves(look, &circle, painter, frame);
  for (uint32_t scheduler = 1; scheduler <= look->ring->schedulers; scheduler++) {
    double angle = angle_of(look, &circle, scheduler);
    if (look->ring->queues->len > 0)
      paint_bar(look, &circle, painter, angle, bl_ring_queue_length(look->ring, scheduler, playhead_ns));
    cairo_arc(painter->cr, circle.x + circle.radius * cos(angle), circle.y + circle.radius * sin(angle),
              circle.size, 0, 2 * G_PI);
    bl_paint_set_color(painter, BL_COLOR_SCHEDULERS, 1);
    cairo_fill(painter->cr);
    paint_texts(look, &circle, painter, scheduler, playhead_ns);
  }
}

uint32_t bl_ring_find_scheduler(const BlRingLook *look, double x, double y) {
  Circle circle = measure(look);
  double radius = hypot(x - circle.x, y - circle.y);
  if (radius < circle.radius - circle.size - 2 ||
      radius > circle.radius + circle.size + circle.numbers + circle.spoke + 6)
    return 0;
  for (uint32_t scheduler = 1; scheduler <= look->ring->schedulers; scheduler++)
    if (acos(cos(atan2(y - circle.y, x - circle.x) - angle_of(look, &circle, scheduler))) <=
        MIN(circle.slot / 2, 0.15))
      return scheduler;
  return 0;
}
