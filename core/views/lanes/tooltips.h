/* The BlDescribeFunc of each kind of row. */
#pragma once

#include "core/base/units.h"
#include "core/views/lanes/lane-scene.h"

void bl_describe_actor(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near);
void bl_describe_sum(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near);
void bl_describe_scheduler(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near);
void bl_describe_load(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near);

/* "Scheduler 3", or "Dirty scheduler" for 0. */
BlText bl_name_scheduler(uint64_t number);
