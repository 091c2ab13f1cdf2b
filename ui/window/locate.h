/* The action `locate`, by which a program that drives the window finds things by name. Its parameter is a
 * pattern, in which * is any text. Its state is then the name, x, y, width and height of all that fit, in the
 * topmost dialog or else in the window.
 *
 * A widget is named by its label, its tooltip, its accessible label or its id. What is drawn on a canvas is
 * named by its kind and its subject, as in "lane <0.86.0>" or "function lists:sort/1", and a time axis as in
 * "axis timeline". */
#pragma once

#include "ui/window/window.h"

void bl_locate_action_add(BlWindow *window);
