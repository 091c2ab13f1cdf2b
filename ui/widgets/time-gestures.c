#include "ui/widgets/time-gestures.h"

#include <math.h>

enum { SHORTEST_DRAG = 4, PLAYHEAD_GRIP = 8, ROWS_PER_NOTCH = 3, UNITS_PER_NOTCH = 30 };

#define ZOOM_PER_NOTCH 1.3
#define PAN_PER_NOTCH 0.08

typedef struct {
  BlCanvas *canvas;
  BlSession *session;
  BlClickFunc click; /* NULL on the strip */
  gpointer owner;
  double pointer_x;
  double last_pinch;
  /* Of the drag that is under way. */
  enum { IGNORED, UNDECIDED, BAND, MOVE, SCRUB } drag;
  BlSpan range_at_start;
} Gestures;

static bool is_strip(const Gestures *gestures) {
  return !gestures->click;
}

static void begin_drag(GtkGestureDrag *gesture, double x, double y, Gestures *gestures) {
  guint button = gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture));
  gestures->range_at_start = bl_session_get_range(gestures->session);
  gestures->drag = button == GDK_BUTTON_PRIMARY ? UNDECIDED : IGNORED;
  if (button == GDK_BUTTON_MIDDLE)
    gestures->drag = MOVE;
  gtk_widget_grab_focus(GTK_WIDGET(gestures->canvas));
}

static void decide_drag(Gestures *gestures, const BlTimeAxis *axis, double x) {
  BlSpan range = gestures->range_at_start;
  bool is_on_marked_range = is_strip(gestures) && !bl_span_equal(range, axis->range) &&
                            x >= bl_time_axis_x(axis, range.from_ns) - SHORTEST_DRAG &&
                            x <= bl_time_axis_x(axis, range.to_ns) + SHORTEST_DRAG;
  const BlPlayer *player = bl_session_get_player(gestures->session);
  gestures->drag = is_on_marked_range ? MOVE : BAND;
  if (player->shown > 0 && player->playhead_ns != BL_UNKNOWN &&
      fabs(x - bl_time_axis_x(axis, player->playhead_ns)) <= PLAYHEAD_GRIP)
    gestures->drag = SCRUB;
}

static BlSpan band_of(const BlTimeAxis *axis, double x, double dx) {
  BlSpan band = {bl_time_axis_time(axis, MIN(x, x + dx)), bl_time_axis_time(axis, MAX(x, x + dx))};
  BlSpan tidy = bl_span_tidy(band);
  return (BlSpan){tidy.from_ns, band.to_ns == axis->range.to_ns ? band.to_ns : tidy.to_ns};
}

static void update_drag(GtkGestureDrag *gesture, double dx, double dy, Gestures *gestures) {
  BlTimeAxis axis;
  double x = 0;
  if (!bl_canvas_get_axis(gestures->canvas, &axis) || !gtk_gesture_drag_get_start_point(gesture, &x, NULL))
    return;
  if (gestures->drag == UNDECIDED && fabs(dx) >= SHORTEST_DRAG)
    decide_drag(gestures, &axis, x);
  if (gestures->drag == BAND)
    bl_canvas_set_band(gestures->canvas, band_of(&axis, x, round(dx)));
  if (gestures->drag == SCRUB)
    bl_player_seek(bl_session_get_player(gestures->session), bl_time_axis_time(&axis, x + round(dx)));
  if (gestures->drag == MOVE) {
    double by_ns = CLAMP(dx / axis.width, -1, 1) * (double)bl_span_length(axis.range);
    bl_session_move_range(gestures->session, gestures->range_at_start,
                          (int64_t)(is_strip(gestures) ? by_ns : -by_ns));
  }
}

static void end_drag(GtkGestureDrag *gesture, double dx, double dy, Gestures *gestures) {
  BlTimeAxis axis;
  double x = 0;
  double y = 0;
  bl_canvas_set_band(gestures->canvas, (BlSpan){0, 0});
  bool has_axis = bl_canvas_get_axis(gestures->canvas, &axis);
  if (!gtk_gesture_drag_get_start_point(gesture, &x, &y) ||
      (!has_axis && (is_strip(gestures) || gestures->drag != UNDECIDED)))
    return;
  BlPlayer *player = bl_session_get_player(gestures->session);
  BlSpan range = gestures->range_at_start;
  if (gestures->drag == BAND && bl_span_length(band_of(&axis, x, round(dx))) > 0)
    bl_session_set_range(gestures->session, band_of(&axis, x, round(dx)), BL_MOVE_JUMP);
  else if (gestures->drag == UNDECIDED && has_axis && player->shown > 0 && x >= axis.x)
    bl_player_seek(player, bl_time_axis_time(&axis, x));
  else if (gestures->drag == UNDECIDED && is_strip(gestures))
    bl_session_move_range(gestures->session, range,
                          bl_time_axis_time(&axis, x) - range.from_ns - bl_span_length(range) / 2);
  else if (gestures->drag == UNDECIDED)
    gestures->click(gestures->owner, bl_canvas_hit(gestures->canvas, x, y),
                    gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture)));
}

static void ignore_drag(Gestures *gestures) {
  gestures->drag = IGNORED;
}

static void zoom_at(Gestures *gestures, double factor, double x) {
  BlTimeAxis axis;
  bool is_at_pointer = !is_strip(gestures) && bl_canvas_get_axis(gestures->canvas, &axis);
  bl_session_zoom(gestures->session, factor,
                  is_at_pointer ? CLAMP((x - axis.x) / axis.width, 0, 1)
                                : bl_session_get_anchor(gestures->session));
}

static gboolean turn_wheel(GtkEventControllerScroll *controller, double dx, double dy, Gestures *gestures) {
  GdkModifierType modifiers = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
  double notch =
      gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL ? 1 : UNITS_PER_NOTCH;
  GtkAdjustment *rows = bl_canvas_get_adjustment(gestures->canvas);
  if (modifiers & GDK_CONTROL_MASK)
    zoom_at(gestures, pow(ZOOM_PER_NOTCH, -dy / notch), gestures->pointer_x);
  else if (modifiers & GDK_SHIFT_MASK || fabs(dx) > fabs(dy) || is_strip(gestures))
    bl_session_pan(gestures->session, (dx + dy) / notch * PAN_PER_NOTCH);
  else
    gtk_adjustment_set_value(rows, gtk_adjustment_get_value(rows) +
                                       dy / notch * ROWS_PER_NOTCH * gtk_adjustment_get_step_increment(rows));
  return TRUE;
}

static void begin_pinch(Gestures *gestures) {
  gestures->last_pinch = 1;
  gestures->drag = IGNORED;
}

static void pinch(GtkGestureZoom *gesture, double scale, Gestures *gestures) {
  double x = gestures->pointer_x;
  double y = 0;
  gtk_gesture_get_bounding_box_center(GTK_GESTURE(gesture), &x, &y);
  zoom_at(gestures, scale / gestures->last_pinch, x);
  gestures->last_pinch = scale;
}

static void move_pointer(GtkEventControllerMotion *controller, double x, double y, Gestures *gestures) {
  BlHitKind kind = bl_canvas_hit(gestures->canvas, x, y).kind;
  gestures->pointer_x = x;
  gtk_widget_set_cursor_from_name(GTK_WIDGET(gestures->canvas), kind >= BL_HIT_LINK ? "pointer" : NULL);
}

void bl_time_gestures_attach(BlCanvas *canvas, BlClickFunc click, gpointer owner) {
  Gestures *gestures = g_new(Gestures, 1);
  *gestures =
      (Gestures){.canvas = canvas, .session = bl_canvas_get_session(canvas), .click = click, .owner = owner};
  g_object_set_data_full(G_OBJECT(canvas), "time-gestures", gestures, g_free);

  GtkGesture *drag = gtk_gesture_drag_new();
  gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(drag), 0);
  g_signal_connect(drag, "drag-begin", G_CALLBACK(begin_drag), gestures);
  g_signal_connect(drag, "drag-update", G_CALLBACK(update_drag), gestures);
  g_signal_connect(drag, "drag-end", G_CALLBACK(end_drag), gestures);
  g_signal_connect_swapped(drag, "cancel", G_CALLBACK(ignore_drag), gestures);
  GtkEventController *wheel = gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  g_signal_connect(wheel, "scroll", G_CALLBACK(turn_wheel), gestures);
  GtkGesture *zoom = gtk_gesture_zoom_new();
  g_signal_connect_swapped(zoom, "begin", G_CALLBACK(begin_pinch), gestures);
  g_signal_connect(zoom, "scale-changed", G_CALLBACK(pinch), gestures);
  GtkEventController *motion = gtk_event_controller_motion_new();
  g_signal_connect(motion, "enter", G_CALLBACK(move_pointer), gestures);
  g_signal_connect(motion, "motion", G_CALLBACK(move_pointer), gestures);

  gpointer controllers[] = {drag, wheel, zoom, motion};
  for (size_t i = 0; i < G_N_ELEMENTS(controllers); i++)
    gtk_widget_add_controller(GTK_WIDGET(canvas), controllers[i]);
}

void bl_time_gestures_attach_to_strip(BlCanvas *canvas) {
  bl_time_gestures_attach(canvas, NULL, NULL);
}
