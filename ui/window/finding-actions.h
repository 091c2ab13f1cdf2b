/* The window's actions for findings, critical paths and bookmarks. */
#pragma once

#include "ui/window/window.h"

void bl_finding_actions_add(BlWindow *window);
void bl_finding_actions_update(BlWindow *window);
