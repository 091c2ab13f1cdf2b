/* The pointer on a canvas with a time axis. */
#pragma once

#include "ui/widgets/canvas.h"

typedef void (*BlClickFunc)(gpointer owner, BlHit hit, GdkModifierType modifiers);

/* Dragging zooms to a span, Ctrl+wheel and pinch zoom at the pointer, Shift+wheel and middle-drag pan,
 * and the wheel scrolls. */
void bl_time_gestures_attach(BlCanvas *canvas, BlClickFunc click, gpointer owner);

/* The same on a canvas that shows the whole recording, where dragging the marked range moves it and a
 * click centres it. Above a replay, a click moves the playhead, and so does dragging it. */
void bl_time_gestures_attach_to_strip(BlCanvas *canvas);
