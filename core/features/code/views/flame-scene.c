#include "core/features/code/views/flame-scene.h"

#include "core/features/code/views/flame-changes.h"

#include <math.h>

enum { LINE_HEIGHT = 18, TOP = 4, SWATCH = 10 };

static uint32_t depth_of(const BlFlameScene *scene, const BlFlameBox *box) {
  return scene->basis->tree->tree->nodes[box->node].depth;
}

static BlRect place(const BlFlameScene *scene, const BlViewport *viewport, const BlFlameBox *box) {
  double width = viewport->width - 2 * BL_FLAME_MARGIN;
  return (BlRect){BL_FLAME_MARGIN + box->left * width,
                  scene->base.pinned_height + depth_of(scene, box) * BL_FLAME_ROW_HEIGHT -
                      round(viewport->scroll_y),
                  box->width * width, BL_FLAME_ROW_HEIGHT};
}

static void paint_legend(const BlFlameScene *scene, BlPainter *painter, BlRect line) {
  const BlTextStyle style = {BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT};
  for (unsigned i = 0; i < scene->colors.count; i++) {
    const char *name = bl_atom_as_shown(scene->colors.modules[i]);
    double width = SWATCH + 4 + bl_text_width(painter, style.font, name) + 16;
    if (width > line.width)
      break;
    bl_paint_rounded_path(painter, (BlRect){line.x, line.y + 4, SWATCH, SWATCH}, 2);
    bl_paint_set_rgb(painter, scene->colors.colors[i], 1);
    cairo_fill(painter->cr);
    bl_paint_text(painter, (BlRect){line.x + SWATCH + 4, line.y, width, line.height}, style, name);
    line = (BlRect){line.x + width, line.y, line.width - width, line.height};
  }
}

static void paint(const BlScene *base, BlPainter *painter, const BlViewport *viewport) {
  static const BlCodeFunction root = {
      .kind = BL_FUNCTION_THREAD, .module = "", .name = "all", .title = "all"};
  const BlFlameScene *scene = (const BlFlameScene *)base;
  const BlFlameBasis *basis = scene->basis;
  const BlFlameTree *flame = basis->tree;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  BlRect line = {BL_FLAME_MARGIN, TOP, viewport->width - 2 * BL_FLAME_MARGIN, LINE_HEIGHT};
  for (guint i = 0; i < scene->notes->len; i++, line.y += LINE_HEIGHT)
    bl_paint_text(painter, line,
                  (BlTextStyle){BL_FONT_SMALL, i ? BL_COLOR_DIM_TEXT : BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                  scene->notes->pdata[i]);
  paint_legend(scene, painter, line);
  bl_paint_push_clip(
      painter, (BlRect){0, base->pinned_height, viewport->width, viewport->height - base->pinned_height});
  for (guint i = 0; i < scene->boxes->len; i++) {
    const BlFlameBox *box = &g_array_index(scene->boxes, BlFlameBox, i);
    BlRect rect = place(scene, viewport, box);
    if (rect.y + rect.height <= base->pinned_height || rect.y >= viewport->height)
      continue;
    bool is_inspected =
        box->node && !basis->comparison && flame->tree->nodes[box->node].function == viewport->function;
    BlFrameLook look = is_inspected && box->look == BL_FRAME_PLAIN ? BL_FRAME_INSPECTED : box->look;
    rect.height--;
    BlFrameColors colors = scene->colors;
    if (basis->comparison)
      colors.fixed = bl_flame_changes_color(basis->before[box->node],
                                            bl_flame_changes_weigh(basis->comparison, BL_AFTER, box->node));
    bl_paint_frame(painter, rect, box->node ? bl_flame_function(flame, box->node) : &root, &colors, look);
  }
  cairo_restore(painter->cr);
}

static const BlFlameBox *box_at(const BlFlameScene *scene, const BlViewport *viewport, double x, double y) {
  for (guint i = 0; y >= scene->base.pinned_height && i < scene->boxes->len; i++)
    if (bl_rect_contains(place(scene, viewport, &g_array_index(scene->boxes, BlFlameBox, i)), x, y))
      return &g_array_index(scene->boxes, BlFlameBox, i);
  return NULL;
}

static BlHit hit(const BlScene *base, const BlViewport *viewport, double x, double y) {
  const BlFlameScene *scene = (const BlFlameScene *)base;
  const BlFlameBox *box = box_at(scene, viewport, x, y);
  if (!box)
    return (BlHit){0};
  return (BlHit){.kind = BL_HIT_FUNCTION,
                 .id = scene->basis->tree->tree->nodes[box->node].function,
                 .position = box->path};
}

static char *describe(const BlScene *base, BlReader *reader, const BlViewport *viewport, double x, double y) {
  const BlFlameScene *scene = (const BlFlameScene *)base;
  const BlFlameBasis *basis = scene->basis;
  const BlFlameBox *box = box_at(scene, viewport, x, y);
  double note = floor((y - TOP) / LINE_HEIGHT);
  if (!box)
    return note >= 0 && note < scene->notes->len
               ? g_strconcat("About this graph\n", scene->notes->pdata[(guint)note], NULL)
               : NULL;
  if (basis->comparison)
    return bl_flame_changes_describe(basis->comparison, basis->before, box->node);
  BlWeights weights = basis->tree->of_node[box->node];
  /* An inverted frame is a part of another function's own weight. */
  if (basis->shape.is_inverted || !box->node)
    weights.of[BL_MEASURE_OWN] = weights.of[BL_MEASURE_CALLS] = BL_UNKNOWN;
  return bl_weights_describe(basis->weights->profile, bl_flame_function(basis->tree, box->node), &weights,
                             bl_flame_total(basis->tree, 0), "of all");
}

static void clear(BlScene *base) {
  BlFlameScene *scene = (BlFlameScene *)base;
  bl_flame_basis_unref(scene->basis);
  g_array_unref(scene->boxes);
  g_ptr_array_unref(scene->notes);
}

static const BlSceneClass flame_class = {.paint = paint, .hit = hit, .describe = describe, .clear = clear};

BlFlameScene *bl_flame_scene_new(void) {
  BlFlameScene *scene = (BlFlameScene *)bl_scene_new(&flame_class, sizeof(BlFlameScene));
  scene->boxes = g_array_new(FALSE, FALSE, sizeof(BlFlameBox));
  scene->notes = g_ptr_array_new_with_free_func(g_free);
  return scene;
}

const BlFlameScene *bl_flame_scene_cast(const BlScene *scene) {
  return scene && scene->class == &flame_class ? (const BlFlameScene *)scene : NULL;
}

void bl_flame_scene_measure(BlFlameScene *scene) {
  uint32_t rows = 0;
  for (guint i = 0; i < scene->boxes->len; i++)
    rows = MAX(rows, depth_of(scene, &g_array_index(scene->boxes, BlFlameBox, i)) + 1);
  scene->base.row_height = BL_FLAME_ROW_HEIGHT;
  scene->base.pinned_height = 2 * TOP + (scene->notes->len + (scene->colors.count > 0)) * LINE_HEIGHT;
  scene->base.scrolling_height = rows * BL_FLAME_ROW_HEIGHT;
}
