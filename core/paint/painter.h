/* A cairo context with a theme and fonts. The window and the exporter paint through the same one. */
#pragma once

#include "core/paint/theme.h"

#include <pango/pangocairo.h>
#include <stdbool.h>

typedef struct {
  double x, y, width, height;
} BlRect;

static inline bool bl_rect_contains(BlRect rect, double x, double y) {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

typedef enum { BL_FONT_NORMAL, BL_FONT_BOLD, BL_FONT_SMALL, BL_FONT_TITLE, BL_N_FONTS } BlFont;

typedef struct {
  cairo_t *cr;
  const BlTheme *theme;
  double scale;   /* device pixels to a unit */
  bool is_vector; /* paths in place of bitmaps */
  PangoLayout *layouts[BL_N_FONTS];
} BlPainter;

/* `font_family` may be NULL. */
BlPainter *bl_painter_new(cairo_t *cr, const BlTheme *theme, const char *font_family, double scale,
                          bool is_vector);
void bl_painter_free(BlPainter *painter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlPainter, bl_painter_free)

void bl_paint_set_rgb(BlPainter *painter, uint32_t rgb, double opacity);
void bl_paint_set_color(BlPainter *painter, BlColor color, double opacity);
void bl_paint_rect(BlPainter *painter, BlRect rect, BlColor color);
void bl_paint_rounded_path(BlPainter *painter, BlRect rect, double radius);

/* Saves the context; the caller restores it. */
void bl_paint_push_clip(BlPainter *painter, BlRect rect);

typedef struct {
  BlFont font;
  BlColor color;
  PangoAlignment alignment;
} BlTextStyle;

double bl_text_width(BlPainter *painter, BlFont font, const char *text);

/* One line, centred in the box's height and shortened to its width. Returns the width that it took. */
double bl_paint_text(BlPainter *painter, BlRect box, BlTextStyle style, const char *text);

/* Likewise, but a long one loses its middle, since its end may tell it from its neighbours. */
double bl_paint_name(BlPainter *painter, BlRect box, BlTextStyle style, const char *name);

/* Wrapped from the top of the box, and shortened to its height. Returns the height that it took. */
double bl_paint_lines(BlPainter *painter, BlRect box, BlTextStyle style, const char *text);

/* Wrapped and centred in the box. */
void bl_paint_paragraph(BlPainter *painter, BlRect box, BlColor color, const char *text);

/* With these, no line breaks between a function's name and its arity. `text` may be NULL. */
PangoAttrList *bl_text_keep_arities(const char *text);
