/* A canvas's tooltip. It follows the pointer with no delay, and its figures are read on a worker.
 * It is shown in the nearest GtkOverlay around the canvas. */
#pragma once

#include "ui/widgets/canvas.h"

void bl_hover_card_attach(BlCanvas *canvas);

/* As if the pointer were there. */
void bl_hover_card_point(BlCanvas *canvas, double x, double y);
void bl_hover_card_hide(BlCanvas *canvas);

/* Asks again, if it is showing. */
void bl_hover_card_refresh(BlCanvas *canvas);
