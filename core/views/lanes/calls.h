/* Rows that show calls: a process's stack over time, one level in each. */
#pragma once

#include "core/views/lanes/lane-builder.h"

void bl_lane_builder_add_level(BlLaneBuilder *builder, uint32_t index, uint32_t process, uint32_t level);

/* For a row that has a `call`. */
void bl_describe_call(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near);
