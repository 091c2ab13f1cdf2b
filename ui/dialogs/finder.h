/* Finds a process, a function, a route, a table, a page or a command by a part of its name, and goes there.
 */
#pragma once

#include "ui/window/window.h"

void bl_finder_show(BlWindow *window);
