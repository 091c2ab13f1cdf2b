/* What can be done with the inspected process or function. */
#pragma once

#include "ui/window/window.h"

void bl_inspected_actions_add(BlWindow *window);
void bl_inspected_actions_update(BlWindow *window);
