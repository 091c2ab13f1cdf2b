#include "core/paint/painter.h"

#include <math.h>

static const struct {
  double size_px;
  PangoWeight weight;
} fonts[BL_N_FONTS] = {
    [BL_FONT_NORMAL] = {12.5, PANGO_WEIGHT_NORMAL},
    [BL_FONT_BOLD] = {12.5, PANGO_WEIGHT_BOLD},
    [BL_FONT_SMALL] = {11, PANGO_WEIGHT_NORMAL},
    [BL_FONT_TITLE] = {16, PANGO_WEIGHT_BOLD},
};

BlPainter *bl_painter_new(cairo_t *cr, const BlTheme *theme, const char *font_family, double scale,
                          bool is_vector) {
  BlPainter *painter = g_new(BlPainter, 1);
  *painter = (BlPainter){.cr = cr, .theme = theme, .scale = scale, .is_vector = is_vector};
  PangoContext *context = pango_cairo_create_context(cr);
  cairo_font_options_t *options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  /* Unhinted, so that text is as wide in a PDF as on the screen. */
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
  pango_cairo_context_set_font_options(context, options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(context, FALSE);
  for (BlFont font = 0; font < BL_N_FONTS; font++) {
    g_autoptr(PangoFontDescription) description = pango_font_description_new();
    pango_font_description_set_family(description, font_family ? font_family : "Cantarell,Sans");
    pango_font_description_set_absolute_size(description, fonts[font].size_px * PANGO_SCALE);
    pango_font_description_set_weight(description, fonts[font].weight);
    PangoLayout *layout = painter->layouts[font] = pango_layout_new(context);
    pango_layout_set_font_description(layout, description);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_auto_dir(layout, FALSE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  }
  g_object_unref(context);
  return painter;
}

void bl_painter_free(BlPainter *painter) {
  for (BlFont font = 0; font < BL_N_FONTS; font++)
    g_object_unref(painter->layouts[font]);
  g_free(painter);
}

void bl_paint_set_rgb(BlPainter *painter, uint32_t rgb, double opacity) {
  cairo_set_source_rgba(painter->cr, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0, (rgb & 0xff) / 255.0,
                        opacity);
}

void bl_paint_set_color(BlPainter *painter, BlColor color, double opacity) {
  bl_paint_set_rgb(painter, painter->theme->rgb[color], opacity);
}

void bl_paint_rect(BlPainter *painter, BlRect rect, BlColor color) {
  bl_paint_set_color(painter, color, 1);
  cairo_rectangle(painter->cr, rect.x, rect.y, rect.width, rect.height);
  cairo_fill(painter->cr);
}

void bl_paint_rounded_path(BlPainter *painter, BlRect rect, double radius) {
  radius = MIN(radius, MIN(rect.width, rect.height) / 2);
  double left = rect.x + radius;
  double right = rect.x + rect.width - radius;
  double top = rect.y + radius;
  double bottom = rect.y + rect.height - radius;
  cairo_new_sub_path(painter->cr);
  cairo_arc(painter->cr, right, top, radius, -G_PI_2, 0);
  cairo_arc(painter->cr, right, bottom, radius, 0, G_PI_2);
  cairo_arc(painter->cr, left, bottom, radius, G_PI_2, G_PI);
  cairo_arc(painter->cr, left, top, radius, G_PI, 3 * G_PI_2);
  cairo_close_path(painter->cr);
}

void bl_paint_push_clip(BlPainter *painter, BlRect rect) {
  cairo_save(painter->cr);
  cairo_rectangle(painter->cr, rect.x, rect.y, MAX(rect.width, 0), MAX(rect.height, 0));
  cairo_clip(painter->cr);
}

static PangoRectangle lay_out(PangoLayout *layout, const char *text, double width) {
  PangoRectangle extent;
  pango_layout_set_width(layout, width < 0 ? -1 : (int)(width * PANGO_SCALE));
  pango_layout_set_text(layout, text, -1);
  pango_layout_get_pixel_extents(layout, NULL, &extent);
  return extent;
}

double bl_text_width(BlPainter *painter, BlFont font, const char *text) {
  return lay_out(painter->layouts[font], text, -1).width;
}

double bl_paint_text(BlPainter *painter, BlRect box, BlTextStyle style, const char *text) {
  if (!text || box.width < fonts[style.font].size_px)
    return 0;
  PangoLayout *layout = painter->layouts[style.font];
  PangoRectangle extent = lay_out(layout, text, box.width);
  double slack = box.width - extent.width;
  double x = box.x + (style.alignment == PANGO_ALIGN_RIGHT ? slack : 0) +
             (style.alignment == PANGO_ALIGN_CENTER ? slack / 2 : 0);
  /* By the baseline, so that a fallback font does not move the line. */
  double baseline = box.y + box.height / 2 + fonts[style.font].size_px * 0.35;
  bl_paint_set_color(painter, style.color, 1);
  cairo_move_to(painter->cr, round(x), round(baseline));
  pango_cairo_show_layout_line(painter->cr, pango_layout_get_line_readonly(layout, 0));
  cairo_new_path(painter->cr);
  return extent.width;
}

double bl_paint_name(BlPainter *painter, BlRect box, BlTextStyle style, const char *name) {
  pango_layout_set_ellipsize(painter->layouts[style.font], PANGO_ELLIPSIZE_MIDDLE);
  double width = bl_paint_text(painter, box, style, name);
  pango_layout_set_ellipsize(painter->layouts[style.font], PANGO_ELLIPSIZE_END);
  return width;
}

PangoAttrList *bl_text_keep_arities(const char *text) {
  PangoAttrList *attributes = pango_attr_list_new();
  for (const char *slash = text; slash && (slash = strchr(slash, '/')); slash++) {
    if (!g_ascii_isdigit(slash[1]))
      continue;
    PangoAttribute *whole = pango_attr_allow_breaks_new(FALSE);
    whole->start_index = (guint)(slash - text);
    whole->end_index = whole->start_index + 2;
    pango_attr_list_insert(attributes, whole);
  }
  return attributes;
}

double bl_paint_lines(BlPainter *painter, BlRect box, BlTextStyle style, const char *text) {
  g_autoptr(PangoLayout) layout = pango_layout_copy(painter->layouts[style.font]);
  pango_layout_set_height(layout, (int)(box.height * PANGO_SCALE));
  pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
  g_autoptr(PangoAttrList) attributes = bl_text_keep_arities(text);
  pango_layout_set_attributes(layout, attributes);
  pango_layout_set_alignment(layout, style.alignment);
  PangoRectangle extent = lay_out(layout, text, MAX(box.width, 1));
  bl_paint_set_color(painter, style.color, 1);
  cairo_move_to(painter->cr, box.x, round(box.y));
  pango_cairo_show_layout(painter->cr, layout);
  cairo_new_path(painter->cr);
  return extent.height;
}

void bl_paint_paragraph(BlPainter *painter, BlRect box, BlColor color, const char *text) {
  g_autoptr(PangoLayout) layout = pango_layout_copy(painter->layouts[BL_FONT_NORMAL]);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_NONE);
  pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
  PangoRectangle extent = lay_out(layout, text, MAX(box.width, 1));
  bl_paint_set_color(painter, color, 1);
  cairo_move_to(painter->cr, box.x, round(box.y + (box.height - extent.height) / 2));
  pango_cairo_show_layout(painter->cr, layout);
  cairo_new_path(painter->cr);
}
