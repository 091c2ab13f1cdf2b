/* The pointer and the keys on a canvas with no time axis. On a diagram, dragging and the wheel pan,
 * Ctrl+wheel and pinch zoom, and 0 fits. On a chart of rows they scroll. */
#pragma once

#include "ui/widgets/time-gestures.h"

void bl_camera_gestures_attach(BlCanvas *canvas, bool is_diagram, BlClickFunc click, gpointer owner);
