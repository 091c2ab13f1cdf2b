/* Measuring text for a layout, where nothing is being painted. */
#pragma once

#include "core/paint/painter.h"

/* The height that bl_paint_lines() would take in a box of this size. */
double bl_measure_lines(const char *font_family, BlFont font, double width, double height, const char *text);
