/* The bar above a watch: whether it follows, how each node is, and the switches. */
#pragma once

#include "ui/live/live.h"

GtkWidget *bl_live_bar_new(BlLive *live);
