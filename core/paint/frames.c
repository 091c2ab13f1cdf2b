#include "core/paint/frames.h"

#include "core/base/hash.h"

#include <math.h>
#include <string.h>

enum { NARROWEST_WITH_GAP = 4, NARROWEST_WITH_TEXT = 30, PADDING = 4 };

static bool is_reserved(const BlFrameColors *colors, uint32_t color) {
  for (unsigned i = 0; i < colors->count; i++)
    if (colors->colors[i] == color)
      return true;
  return false;
}

/* Grey and purple are left to the pseudo-functions. */
static uint32_t choose_color(const BlFrameColors *colors, const char *name) {
  static const uint32_t palette[] = {0xf4a582, 0xfdc980, 0xf3e47c, 0xc5e384, 0x8fd3a0, 0x86d7cf,
                                     0x92c9f0, 0xb0bcf5, 0xf2a9c9, 0xe3bd98, 0xff9e9e, 0xd3d99a,
                                     0xb7e8dd, 0xffd7bd, 0x7fb8d8, 0xe6b95c, 0xa9c98a};
  size_t index = bl_hash(name, strlen(name)) % G_N_ELEMENTS(palette);
  while (is_reserved(colors, palette[index]))
    index = (index + 1) % G_N_ELEMENTS(palette);
  return palette[index];
}

void bl_frame_colors_reserve(BlFrameColors *colors, const char *module) {
  uint32_t color = choose_color(colors, module);
  colors->modules[colors->count] = module;
  colors->colors[colors->count++] = color;
}

/* Where there is little room, the function says more than its module. */
static const char *choose_label(BlPainter *painter, const BlCodeFunction *function, double width) {
  const char *module = bl_atom_as_shown(function->module);
  size_t prefix = strlen(module) + 1;
  bool is_cut = function->kind == BL_FUNCTION_ERLANG && prefix < strlen(function->title) &&
                g_str_has_prefix(function->title, module) && strchr(":.", function->title[prefix - 1]) &&
                bl_text_width(painter, BL_FONT_SMALL, function->title) > width;
  return function->title + (is_cut ? prefix : 0);
}

static uint32_t color_of(const BlTheme *theme, const BlCodeFunction *function, const BlFrameColors *colors,
                         BlColor *text) {
  if (colors->fixed) {
    *text = BL_COLOR_ON_LIGHT;
    return colors->fixed;
  }
  *text = function->kind == BL_FUNCTION_GC ? BL_COLOR_ON_DARK : BL_COLOR_TEXT;
  if (function->kind == BL_FUNCTION_GC)
    return theme->rgb[BL_COLOR_GC];
  if (function->kind == BL_FUNCTION_SUSPEND || function->kind == BL_FUNCTION_THREAD)
    return theme->rgb[function->kind == BL_FUNCTION_SUSPEND ? BL_COLOR_WAITING : BL_COLOR_ALIVE];
  *text = BL_COLOR_ON_LIGHT;
  for (unsigned i = 0; i < colors->count; i++)
    if (colors->modules[i] == function->module)
      return colors->colors[i];
  return choose_color(colors,
                      colors->is_by_function || !*function->module ? function->name : function->module);
}

void bl_paint_frame(BlPainter *painter, BlRect box, const BlCodeFunction *function,
                    const BlFrameColors *colors, BlFrameLook look) {
  cairo_t *cr = painter->cr;
  double left = round(box.x * painter->scale) / painter->scale;
  double width = round((box.x + box.width) * painter->scale) / painter->scale - left;
  if (width <= 0)
    return;
  width -= width >= NARROWEST_WITH_GAP ? 1 : 0;
  BlColor text = BL_COLOR_TEXT;
  bl_paint_set_rgb(painter, color_of(painter->theme, function, colors, &text),
                   look == BL_FRAME_FADED ? 0.22 : 1);
  if (look == BL_FRAME_MATCHED) {
    bl_paint_set_color(painter, BL_COLOR_ACCENT, 1);
    text = BL_COLOR_ON_DARK;
  }
  cairo_rectangle(cr, left, box.y, width, box.height);
  cairo_fill(cr);
  if (look == BL_FRAME_INSPECTED && width >= NARROWEST_WITH_GAP) {
    bl_paint_set_color(painter, BL_COLOR_ACCENT, 1);
    cairo_set_line_width(cr, 2);
    cairo_rectangle(cr, left + 1, box.y + 1, width - 2, box.height - 2);
    cairo_stroke(cr);
  }
  if (width >= NARROWEST_WITH_TEXT)
    bl_paint_text(
        painter, (BlRect){left + PADDING, box.y, width - 2 * PADDING, box.height},
        (BlTextStyle){BL_FONT_SMALL, look == BL_FRAME_FADED ? BL_COLOR_DIM_TEXT : text, PANGO_ALIGN_LEFT},
        choose_label(painter, function, width - 2 * PADDING));
}
