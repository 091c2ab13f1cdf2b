/* The window's actions that drive a replay. They are enabled while one is on screen. */
#pragma once

#include "ui/window/window.h"

void bl_replay_actions_add(BlWindow *window);
void bl_replay_actions_update(BlWindow *window);
