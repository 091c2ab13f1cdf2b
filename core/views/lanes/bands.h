/* The timeline's rows of findings, of bookmarks and of the critical path, and the path over the lanes. */
#pragma once

#include "core/views/lanes/lane-builder.h"

enum { BL_BAND_ROW_HEIGHT = 20 };

/* Whether any finding has a mark. */
bool bl_bands_have_findings(const BlViewRequest *request);

void bl_lane_builder_add_bands(BlLaneBuilder *builder);

/* NULL if there is none there. */
const BlBand *bl_bands_find(const BlSceneRow *row, const BlTimeAxis *axis, double x);

void bl_bands_paint(const BlSceneRow *row, BlPainter *painter, const BlTimeAxis *axis, double top);
void bl_bands_paint_path(const BlLaneScene *scene, BlPainter *painter, const BlViewport *viewport);

/* Of a part of the critical path. */
extern const BlColor bl_path_colors[BL_N_PARTS];
