/* The window's actions that read and write files, with their choosers. */
#pragma once

#include "ui/window/window.h"

void bl_file_actions_add(BlWindow *window);

/* Enables those that need a session if there is one. */
void bl_file_actions_update(BlWindow *window);
