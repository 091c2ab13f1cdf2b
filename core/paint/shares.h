/* A bar of how one process's time divides between its states. */
#pragma once

#include "core/model/actor.h"
#include "core/paint/painter.h"

/* The bar's width stands for `whole_ns`; time outside the process's life stays empty. */
void bl_paint_shares(BlPainter *painter, BlRect box, const BlFigures *figures, int64_t whole_ns);
