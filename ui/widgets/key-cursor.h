/* The keyboard's pointer on a canvas. N and Shift+N go round all that can be clicked in view, and show its
 * card. Enter clicks it, and Escape leaves. */
#pragma once

#include "ui/widgets/time-gestures.h"

void bl_key_cursor_attach(BlCanvas *canvas, BlClickFunc click, gpointer owner);

/* As N does for 1, and Shift+N for -1. */
void bl_key_cursor_step(BlCanvas *canvas, int steps);
