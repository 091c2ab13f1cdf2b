/* Shows one view of the session. It builds scenes on a worker, and until a new one arrives it paints the
 * last, moved and scaled. */
#pragma once

#include "core/views/view.h"
#include "ui/session/session.h"

#include <gtk/gtk.h>

#define BL_TYPE_CANVAS (bl_canvas_get_type())
G_DECLARE_FINAL_TYPE(BlCanvas, bl_canvas, BL, CANVAS, GtkWidget)

/* `rebuilds_on` is what makes a scene out of date; any other change only repaints it. */
BlCanvas *bl_canvas_new(BlSession *session, const BlView *view, BlChange rebuilds_on);

/* A box that holds the canvas. */
GtkWidget *bl_canvas_with_scrollbar(BlCanvas *canvas);

BlSession *bl_canvas_get_session(BlCanvas *canvas);
GtkAdjustment *bl_canvas_get_adjustment(BlCanvas *canvas);

/* What is on screen now. It borrows from the canvas and the session. */
BlViewRequest bl_canvas_get_request(BlCanvas *canvas);

void bl_canvas_set_order(BlCanvas *canvas, BlLaneOrder *order);
void bl_canvas_toggle_section(BlCanvas *canvas, BlSection section);

/* As BlViewRequest.options. */
void bl_canvas_take_options(BlCanvas *canvas, GBytes *options);

/* A tick box for BlViewRequest.shows_all_boxes. */
GtkWidget *bl_canvas_new_all_boxes_button(BlCanvas *canvas);

/* The getter never gives the fitted camera as a zoom of 0, once there is a scene. */
BlCamera bl_canvas_get_camera(BlCanvas *canvas);
void bl_canvas_set_camera(BlCanvas *canvas, BlCamera camera);

/* False while there is no scene with a time axis. */
bool bl_canvas_get_axis(BlCanvas *canvas, BlTimeAxis *axis);
BlHit bl_canvas_hit(BlCanvas *canvas, double x, double y);

/* Where the keyboard goes next, as BlScene.next_hit. */
BlHit bl_canvas_get_next_hit(BlCanvas *canvas);

/* Handles the keys that scroll and pan a canvas with a time axis. */
bool bl_canvas_press_key(BlCanvas *canvas, guint key);

/* Shades the span that is being dragged out; an empty one shades nothing. */
void bl_canvas_set_band(BlCanvas *canvas, BlSpan band);

/* Marks where the keyboard points, until what is under it moves. An empty one takes it away. */
void bl_canvas_set_ring(BlCanvas *canvas, BlRect ring);
bool bl_canvas_has_ring(BlCanvas *canvas);

const BlView *bl_canvas_get_view(BlCanvas *canvas);

bool bl_canvas_shows_lane(BlCanvas *canvas, uint32_t position);

/* Scrolls no further than it takes. */
void bl_canvas_reveal_lane(BlCanvas *canvas, uint32_t position);
