#include "core/graph/contour.h"

#include <math.h>

enum { MOST_CELLS_ACROSS = 600 };

#define STRAIGHT 0.01

/* Samples of a distance, which is negative inside the outline. */
typedef struct {
  BlPoint origin;
  double cell;
  int width, height;
  float *values;
} Field;

static BlPoint at(const GArray *points, guint index) {
  return g_array_index(points, BlPoint, index);
}

double bl_distance_to_segment(BlPoint point, BlPoint from, BlPoint to) {
  BlPoint along = {to.x - from.x, to.y - from.y};
  double share = ((point.x - from.x) * along.x + (point.y - from.y) * along.y) /
                 MAX(along.x * along.x + along.y * along.y, 1e-9);
  share = CLAMP(share, 0, 1);
  BlPoint gap = {point.x - from.x - share * along.x, point.y - from.y - share * along.y};
  return sqrt(gap.x * gap.x + gap.y * gap.y);
}

static double cross_product(BlPoint a, BlPoint b, BlPoint c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static int compare_points(gconstpointer first, gconstpointer second) {
  const BlPoint *a = first;
  const BlPoint *b = second;
  return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Andrew's monotone chain. The last point repeats the first. */
static GArray *find_hull(const GArray *points) {
  g_autoptr(GArray) sorted = g_array_copy((GArray *)points);
  g_array_sort(sorted, compare_points);
  GArray *hull = g_array_new(FALSE, FALSE, sizeof(BlPoint));
  for (guint i = 0, floor = 1; i < 2 * sorted->len; i++) {
    BlPoint next = at(sorted, i < sorted->len ? i : 2 * sorted->len - 1 - i);
    floor = i == sorted->len ? hull->len : floor;
    while (hull->len > floor && cross_product(at(hull, hull->len - 2), at(hull, hull->len - 1), next) <= 0)
      g_array_set_size(hull, hull->len - 1);
    g_array_append_val(hull, next);
  }
  return hull;
}

static bool is_within(const GArray *hull, BlPoint point) {
  for (guint i = 1; i < hull->len; i++)
    if (cross_product(at(hull, i - 1), at(hull, i), point) < 0)
      return false;
  return hull->len > 3;
}

static BlPoint point_of(const Field *field, int x, int y) {
  return (BlPoint){field->origin.x + x * field->cell, field->origin.y + y * field->cell};
}

/* A positive radius adds a thick line to the inside, and a negative one takes it out. The rim stays outside.
 */
static void draw(Field *field, BlPoint from, BlPoint to, double radius) {
  double reach = fabs(radius) + 2 * field->cell;
  int left = (int)CLAMP((MIN(from.x, to.x) - reach - field->origin.x) / field->cell, 1, field->width);
  int right = (int)CLAMP((MAX(from.x, to.x) + reach - field->origin.x) / field->cell, 0, field->width - 2);
  int top = (int)CLAMP((MIN(from.y, to.y) - reach - field->origin.y) / field->cell, 1, field->height);
  int bottom = (int)CLAMP((MAX(from.y, to.y) + reach - field->origin.y) / field->cell, 0, field->height - 2);
  for (int y = top; y <= bottom; y++) {
    for (int x = left; x <= right; x++) {
      float *value = &field->values[y * field->width + x];
      float distance = (float)(bl_distance_to_segment(point_of(field, x, y), from, to) - fabs(radius));
      *value = radius > 0 ? MIN(*value, distance) : MAX(*value, -distance);
    }
  }
}

static void draw_hull(Field *field, const GArray *hull, double padding) {
  for (guint i = 1; i < hull->len; i++)
    draw(field, at(hull, i - 1), at(hull, i), padding);
  /* It is convex, so all that lies between a row's two borders is inside. */
  for (float *row = field->values; row < field->values + (size_t)field->width * field->height;
       row += field->width) {
    int left = 0;
    int right = field->width - 1;
    while (left < right && row[left] >= 0)
      left++;
    while (left < right && row[right] >= 0)
      right--;
    while (++left < right)
      row[left] = row[left] < 0 ? row[left] : -(float)padding;
  }
}

/* It bends around the strangers in its way, a few times at most. */
static void draw_corridor(Field *field, const BlContourShape *shape, BlPoint from, BlPoint to, int bends) {
  double radius = MAX(shape->padding * 0.35, field->cell);
  double length = hypot(to.x - from.x, to.y - from.y);
  for (guint i = 0; bends > 0 && length > 0 && i < shape->strangers->len; i++) {
    BlPoint stranger = at(shape->strangers, i);
    if (bl_distance_to_segment(stranger, from, to) >= shape->clearance + radius)
      continue;
    double aside =
        (cross_product(from, to, stranger) > 0 ? 1.3 : -1.3) * (shape->clearance + radius) / length;
    BlPoint bend = {stranger.x + (to.y - from.y) * aside, stranger.y - (to.x - from.x) * aside};
    draw_corridor(field, shape, from, bend, bends - 1);
    draw_corridor(field, shape, bend, to, bends - 1);
    return;
  }
  draw(field, from, to, radius);
}

/* Prim's spanning tree. */
static void draw_tree(Field *field, const BlContourShape *shape) {
  guint count = shape->members->len;
  g_autofree guint *nearest = g_new0(guint, count);
  g_autofree double *gaps = g_new(double, count); /* negative once it is joined */
  for (guint i = 0; i < count; i++)
    gaps[i] = INFINITY;
  for (guint joined = 0, next = 0; joined < count; joined++) {
    BlPoint point = at(shape->members, next);
    guint latest = next;
    draw(field, point, point, shape->padding);
    draw_corridor(field, shape, point, at(shape->members, nearest[next]), 2);
    gaps[latest] = -1;
    for (guint i = 0; i < count; i++) {
      double gap = bl_distance_to_segment(at(shape->members, i), point, point);
      nearest[i] = gap < gaps[i] ? latest : nearest[i];
      gaps[i] = MIN(gaps[i], gap);
      next = gaps[i] >= 0 && (gaps[next] < 0 || gaps[i] < gaps[next]) ? i : next;
    }
  }
}

/* Marching squares. A side is twice the sample that it starts at, and 1 more if it goes down and not right.
 */
static int *link_sides(const Field *field) {
  int *next = g_new0(int, (size_t)2 * field->width * field->height);
  for (int y = 0; y + 1 < field->height; y++) {
    for (int x = 0; x + 1 < field->width; x++) {
      int first = y * field->width + x;
      const int corners[] = {first, first + 1, first + 1 + field->width, first + field->width};
      bool is_inside = field->values[first] < 0;
      if ((field->values[corners[1]] < 0) == is_inside && (field->values[corners[2]] < 0) == is_inside &&
          (field->values[corners[3]] < 0) == is_inside)
        continue;
      const int sides[] = {2 * first, 2 * corners[1] + 1, 2 * corners[3], 2 * first + 1};
      for (int side = 0; side < 4; side++) {
        if (field->values[corners[side]] >= 0 || field->values[corners[(side + 1) % 4]] < 0)
          continue;
        int entry = (side + 1) % 4;
        while (field->values[corners[(entry + 1) % 4]] >= 0)
          entry = (entry + 1) % 4;
        next[sides[side]] = sides[entry];
      }
    }
  }
  return next;
}

static GPtrArray *follow_loops(const Field *field) {
  g_autofree int *next = link_sides(field);
  GPtrArray *loops = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (int start = 0; start < 2 * field->width * field->height; start++) {
    if (!next[start])
      continue;
    GArray *loop = g_array_new(FALSE, FALSE, sizeof(BlPoint));
    for (int side = start, following = 0; (following = next[side]); next[side] = 0, side = following) {
      float value = field->values[side / 2];
      double step = field->cell * value / (value - field->values[side / 2 + (side % 2 ? field->width : 1)]);
      BlPoint point = point_of(field, side / 2 % field->width, side / 2 / field->width);
      *(side % 2 ? &point.y : &point.x) += step;
      /* A straight stretch needs only its ends, and cairo's time follows the points. */
      if (loop->len > 1 &&
          bl_distance_to_segment(at(loop, loop->len - 1), at(loop, loop->len - 2), point) < STRAIGHT)
        g_array_set_size(loop, loop->len - 1);
      g_array_append_val(loop, point);
    }
    g_ptr_array_add(loops, loop);
  }
  return loops;
}

GPtrArray *bl_contour_trace(const BlContourShape *shape) {
  g_autoptr(GArray) hull = find_hull(shape->members);
  BlPoint low = at(hull, 0);
  BlPoint high = low;
  for (guint i = 0; i < hull->len; i++) {
    low = (BlPoint){MIN(low.x, at(hull, i).x), MIN(low.y, at(hull, i).y)};
    high = (BlPoint){MAX(high.x, at(hull, i).x), MAX(high.y, at(hull, i).y)};
  }
  double margin = 2 * (shape->padding + shape->clearance);
  double cell =
      MAX(MIN(shape->clearance, shape->padding) / 3, MAX(high.x - low.x, high.y - low.y) / MOST_CELLS_ACROSS);
  Field field = {{low.x - margin, low.y - margin},
                 cell,
                 (int)((high.x - low.x + 2 * margin) / cell) + 3,
                 (int)((high.y - low.y + 2 * margin) / cell) + 3,
                 NULL};
  g_autofree float *values = field.values = g_new0(float, (size_t)field.width *field.height);
  for (int i = 0; i < field.width * field.height; i++)
    values[i] = (float)(2 * cell);
  bool is_clear = true;
  for (guint i = 0; i < shape->strangers->len; i++) {
    is_clear &= !is_within(hull, at(shape->strangers, i));
    for (guint side = 1; side < hull->len; side++)
      is_clear &= bl_distance_to_segment(at(shape->strangers, i), at(hull, side - 1), at(hull, side)) >
                  shape->clearance;
  }
  if (is_clear)
    draw_hull(&field, hull, shape->padding);
  else
    draw_tree(&field, shape);
  for (guint i = 0; i < shape->strangers->len; i++)
    draw(&field, at(shape->strangers, i), at(shape->strangers, i), -MAX(shape->clearance, 1.5 * cell));
  return follow_loops(&field);
}
