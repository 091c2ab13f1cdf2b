/* The window's actions that drive a replay. They are enabled while one is on screen. */
#pragma once

#include "ui/shell/window.h"

void bl_replay_actions_add(BlWindow *window);
void bl_replay_actions_update(BlWindow *window);
