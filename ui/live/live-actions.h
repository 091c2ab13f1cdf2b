/* The window's actions on its watch. Each switch is `live-` and its name. */
#pragma once

#include "ui/window/window.h"

void bl_live_actions_add(BlWindow *window);
void bl_live_actions_update(BlWindow *window);
