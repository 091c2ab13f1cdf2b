#include "core/paint/measure.h"

double bl_measure_lines(const char *font_family, BlFont font, double width, double height, const char *text) {
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
  cairo_t *cr = cairo_create(surface);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, &bl_light_theme, font_family, 1, false);
  double taken = bl_paint_lines(painter, (BlRect){0, 0, width, height},
                                (BlTextStyle){font, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, text);
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
  return taken;
}
