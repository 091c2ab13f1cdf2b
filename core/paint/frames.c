#include "core/paint/frames.h"

#include "core/base/hash.h"

#include <math.h>
#include <string.h>

enum { NARROWEST_WITH_GAP = 4, NARROWEST_WITH_TEXT = 30, PADDING = 4 };

/* Grey and purple are left to the pseudo-functions. */
uint32_t bl_color_of_name(const char *name) {
  static const uint32_t palette[] = {0xf4a582, 0xfdc980, 0xf3e47c, 0xc5e384, 0x8fd3a0, 0x86d7cf,
                                     0x92c9f0, 0xb0bcf5, 0xf2a9c9, 0xe3bd98, 0xff9e9e, 0xd3d99a,
                                     0xb7e8dd, 0xffd7bd, 0x7fb8d8, 0xe6b95c, 0xa9c98a};
  return palette[bl_hash(name, strlen(name)) % G_N_ELEMENTS(palette)];
}

static uint32_t color_of(const BlTheme *theme, const BlCodeFunction *function, bool by_module,
                         BlColor *text) {
  *text = function->kind == BL_FUNCTION_GC ? BL_COLOR_ON_DARK : BL_COLOR_TEXT;
  if (function->kind == BL_FUNCTION_GC)
    return theme->rgb[BL_COLOR_GC];
  if (function->kind == BL_FUNCTION_SUSPEND || function->kind == BL_FUNCTION_THREAD)
    return theme->rgb[function->kind == BL_FUNCTION_SUSPEND ? BL_COLOR_WAITING : BL_COLOR_ALIVE];
  *text = BL_COLOR_ON_LIGHT;
  return bl_color_of_name(by_module && *function->module ? function->module : function->name);
}

void bl_paint_frame(BlPainter *painter, BlRect box, const BlCodeFunction *function, bool by_module,
                    BlFrameLook look) {
  cairo_t *cr = painter->cr;
  double left = round(box.x * painter->scale) / painter->scale;
  double width = round((box.x + box.width) * painter->scale) / painter->scale - left;
  if (width <= 0)
    return;
  width -= width >= NARROWEST_WITH_GAP ? 1 : 0;
  BlColor text = BL_COLOR_TEXT;
  bl_paint_set_rgb(painter, color_of(painter->theme, function, by_module, &text),
                   look == BL_FRAME_FADED ? 0.22 : 1);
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
        function->name);
}
