/* The dialog that shows each node's and each log's clock offset, and lets the user give another. */
#pragma once

#include "ui/window/window.h"

void bl_clocks_show(BlWindow *window);
