/* The menu of what can be done with the inspected process or function, or else with the page. */
#pragma once

#include "ui/widgets/canvas.h"

/* A right click inspects what is under the pointer, and opens the menu there. */
void bl_context_menu_attach(BlCanvas *canvas);

/* At a point of a widget in the window. */
void bl_context_menu_open(GtkWidget *widget, double x, double y);
