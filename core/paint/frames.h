/* The boxes of flame graphs and stack charts. */
#pragma once

#include "core/paint/painter.h"
#include "core/store/catalog/code.h"

typedef enum { BL_FRAME_PLAIN, BL_FRAME_FADED, BL_FRAME_MATCHED, BL_FRAME_INSPECTED } BlFrameLook;

enum { BL_MODULES_IN_LEGEND = 8 };

/* A colour follows from a name, so it is mostly the same in every picture. It starts zeroed. */
typedef struct {
  bool is_by_function; /* A function with no module always is. */
  /* Each module in a legend has a colour to itself. */
  const char *modules[BL_MODULES_IN_LEGEND];
  uint32_t colors[BL_MODULES_IN_LEGEND];
  unsigned count;
  uint32_t fixed; /* a pale colour in place of all others, or 0 */
} BlFrameColors;

/* There is room for it. `module` is a BlCodeFunction's own pointer. */
void bl_frame_colors_reserve(BlFrameColors *colors, const char *module);

/* The box may be narrower than a pixel. */
void bl_paint_frame(BlPainter *painter, BlRect box, const BlCodeFunction *function,
                    const BlFrameColors *colors, BlFrameLook look);
