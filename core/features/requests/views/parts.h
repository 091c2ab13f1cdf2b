/* The parts of requests' time, as a bar and as its legend. */
#pragma once

#include "core/features/requests/breakdown.h"
#include "core/paint/painter.h"

/* The parts fill the box. */
void bl_paint_parts(BlPainter *painter, BlRect box, const BlCharge *charge);

/* Each part that matters, with its time for one of so many requests. */
void bl_paint_part_keys(BlPainter *painter, BlRect line, const BlCharge *charge, int64_t requests);

/* A line for each part, after a title. */
char *bl_parts_describe(const char *title, const BlCharge *charge, int64_t requests);
