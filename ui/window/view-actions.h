/* The window's actions that move about in a session. Range, selection and page are their states. */
#pragma once

#include "ui/window/window.h"

void bl_view_actions_add(BlWindow *window);

/* Brings their states, and whether they are enabled, into line with the session. */
void bl_view_actions_update(BlWindow *window);
