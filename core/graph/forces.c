#include "core/graph/forces.h"

#include <math.h>

enum { FIRST_ROUNDS = 300, LATER_ROUNDS = 100, SPREADING_ROUNDS = 60 };

#define ASPECT 1.6
#define GRAVITY 0.9

typedef struct {
  const BlForces *forces;
  BlPoint *points;
  BlPoint *pushes;
  double *weights; /* of all the edges at each point */
} Layout;

static void push(Layout *layout, uint32_t index, BlPoint towards, double strength) {
  layout->pushes[index].x += (towards.x - layout->points[index].x) * strength;
  layout->pushes[index].y += (towards.y - layout->points[index].y) * strength;
}

static double square_distance(BlPoint a, BlPoint b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static void repel(Layout *layout) {
  for (uint32_t a = 0; a < layout->forces->count; a++) {
    layout->pushes[a].x -= layout->points[a].x * GRAVITY / ASPECT;
    layout->pushes[a].y -= layout->points[a].y * GRAVITY;
    for (uint32_t b = 0; b < a; b++) {
      double strength = -1 / MAX(square_distance(layout->points[a], layout->points[b]), 0.01);
      push(layout, a, layout->points[b], strength);
      push(layout, b, layout->points[a], strength);
    }
  }
}

static double weight_of(const Layout *layout, guint index) {
  const BlFlow *flow = &g_array_index(layout->forces->flows, BlFlow, index);
  return flow->from != flow->to && MAX(flow->from, flow->to) < layout->forces->count
             ? sqrt((double)flow->count)
             : 0;
}

/* Each point has one share of pull, so a hub does not crush its neighbours together. */
static void pull_along_edges(Layout *layout, double strength) {
  for (guint i = 0; i < layout->forces->flows->len; i++) {
    const BlFlow *flow = &g_array_index(layout->forces->flows, BlFlow, i);
    double weight = weight_of(layout, i);
    if (weight == 0)
      continue;
    weight *= strength / sqrt(layout->weights[flow->from] * layout->weights[flow->to]);
    push(layout, flow->from, layout->points[flow->to], weight);
    push(layout, flow->to, layout->points[flow->from], weight);
  }
}

static void gather(Layout *layout, const BlMembership *members, guint count) {
  g_autofree bool *is_member = g_new0(bool, layout->forces->count);
  BlPoint centre = {0, 0};
  for (guint i = 0; i < count; i++) {
    is_member[members[i].node_id] = true;
    centre = (BlPoint){centre.x + layout->points[members[i].node_id].x / count,
                       centre.y + layout->points[members[i].node_id].y / count};
  }
  double reach = 0.62 * sqrt(count) + 0.9;
  for (uint32_t index = 0; index < layout->forces->count; index++) {
    double distance = MAX(sqrt(square_distance(layout->points[index], centre)), 0.01);
    push(layout, index, centre, is_member[index] ? 1.1 : -4 * MAX(reach - distance, 0) / distance);
  }
}

static void gather_groups(Layout *layout) {
  const GArray *all = layout->forces->members;
  for (guint first = 0, end = 0; first < all->len; first = end) {
    const BlMembership *members = &g_array_index(all, BlMembership, first);
    guint shown = 0;
    for (; end < all->len && members[end - first].group == members->group; end++)
      shown += members[end - first].node_id < layout->forces->count;
    if (shown > 0)
      gather(layout, members, shown);
  }
}

static void move(Layout *layout, double longest) {
  for (uint32_t i = 0; i < layout->forces->count; i++) {
    double share = MIN(0.15, longest / MAX(hypot(layout->pushes[i].x, layout->pushes[i].y), 1e-9));
    layout->points[i].x += layout->pushes[i].x * share;
    layout->points[i].y += layout->pushes[i].y * share;
    layout->pushes[i] = (BlPoint){0, 0};
  }
}

/* Returns whether any two were too near. */
static bool spread(Layout *layout) {
  bool has_moved = false;
  for (uint32_t a = 0; a < layout->forces->count; a++) {
    for (uint32_t b = 0; b < a; b++) {
      BlPoint *one = &layout->points[a];
      BlPoint *other = &layout->points[b];
      if (square_distance(*one, *other) >= 1)
        continue;
      double angle = atan2(one->y - other->y, one->x - other->x);
      double step = (1.1 - sqrt(square_distance(*one, *other))) / 2;
      *one = (BlPoint){one->x + step * cos(angle), one->y + step * sin(angle)};
      *other = (BlPoint){other->x - step * cos(angle), other->y - step * sin(angle)};
      has_moved = true;
    }
  }
  return has_moved;
}

BlPoint *bl_forces_settle(const BlForces *forces, const BlPoint *start) {
  const double golden_angle = 2.399963;
  g_autofree BlPoint *pushes = g_new0(BlPoint, forces->count + 1);
  g_autofree double *weights = g_new0(double, forces->count + 1);
  Layout layout = {forces, g_new0(BlPoint, forces->count + 1), pushes, weights};
  for (uint32_t i = 0; i < forces->count; i++)
    layout.points[i] =
        start ? start[i]
              : (BlPoint){sqrt(i + 0.5) * cos(i * golden_angle), sqrt(i + 0.5) * sin(i * golden_angle)};
  for (guint i = 0; i < forces->flows->len; i++) {
    if (weight_of(&layout, i) > 0) {
      weights[g_array_index(forces->flows, BlFlow, i).from] += weight_of(&layout, i);
      weights[g_array_index(forces->flows, BlFlow, i).to] += weight_of(&layout, i);
    }
  }
  int rounds = start ? LATER_ROUNDS : FIRST_ROUNDS;
  double longest = start ? 0.4 : sqrt(forces->count) / 2;
  for (int round = 0; round < rounds; round++) {
    repel(&layout);
    pull_along_edges(&layout, forces->members->len > 0 ? 0.2 : 0.5);
    gather_groups(&layout);
    move(&layout, longest * (rounds - round) / rounds);
  }
  for (int round = 0; round < SPREADING_ROUNDS && spread(&layout);)
    round++;
  return layout.points;
}
