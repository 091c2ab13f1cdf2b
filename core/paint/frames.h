/* The boxes of flame graphs and stack charts. */
#pragma once

#include "core/paint/painter.h"
#include "core/store/code.h"

typedef enum { BL_FRAME_PLAIN, BL_FRAME_FADED, BL_FRAME_INSPECTED } BlFrameLook;

/* Pale, and the same for a name in every picture. */
uint32_t bl_color_of_name(const char *name);

/* A function with no module takes its colour from its name. The box may be narrower than a pixel. */
void bl_paint_frame(BlPainter *painter, BlRect box, const BlCodeFunction *function, bool by_module,
                    BlFrameLook look);
