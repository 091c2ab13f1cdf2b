#include "ui/widgets/camera-gestures.h"

#include "ui/widgets/key-cursor.h"

#include <math.h>

enum { SHORTEST_DRAG = 4, UNITS_PER_NOTCH = 66 };

typedef struct {
  BlCanvas *canvas;
  bool is_diagram;
  BlClickFunc click;
  gpointer owner;
  double pointer_x, pointer_y;
  double dragged_x, dragged_y;
  double last_pinch;
  bool has_moved;
} Gestures;

static void move(Gestures *gestures, double dx, double dy) {
  GtkAdjustment *rows = bl_canvas_get_adjustment(gestures->canvas);
  BlCamera camera = bl_canvas_get_camera(gestures->canvas);
  if (gestures->is_diagram)
    bl_canvas_set_camera(gestures->canvas, (BlCamera){camera.zoom, camera.x + dx, camera.y + dy});
  else
    gtk_adjustment_set_value(rows, gtk_adjustment_get_value(rows) - dy);
}

static void zoom(Gestures *gestures, double factor, double x, double y) {
  BlCamera camera = bl_canvas_get_camera(gestures->canvas);
  if (!gestures->is_diagram || camera.zoom <= 0)
    return;
  factor = CLAMP(camera.zoom * factor, 0.05, 6) / camera.zoom;
  bl_canvas_set_camera(gestures->canvas, (BlCamera){camera.zoom * factor, x - (x - camera.x) * factor,
                                                    y - (y - camera.y) * factor});
}

static void begin_drag(Gestures *gestures) {
  gestures->dragged_x = gestures->dragged_y = 0;
  gestures->has_moved = false;
  gtk_widget_grab_focus(GTK_WIDGET(gestures->canvas));
}

static void update_drag(Gestures *gestures, double dx, double dy) {
  gestures->has_moved |= hypot(dx, dy) >= SHORTEST_DRAG;
  if (!gestures->has_moved)
    return;
  move(gestures, dx - gestures->dragged_x, dy - gestures->dragged_y);
  gestures->dragged_x = dx;
  gestures->dragged_y = dy;
}

static void end_drag(GtkGestureDrag *gesture, double dx, double dy, Gestures *gestures) {
  double x = 0;
  double y = 0;
  if (!gestures->has_moved && gtk_gesture_drag_get_start_point(gesture, &x, &y))
    gestures->click(gestures->owner, bl_canvas_hit(gestures->canvas, x, y),
                    gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture)));
}

static gboolean turn_wheel(GtkEventControllerScroll *controller, double dx, double dy, Gestures *gestures) {
  GdkModifierType modifiers = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
  double units =
      gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL ? UNITS_PER_NOTCH : 1;
  if (modifiers & GDK_CONTROL_MASK)
    zoom(gestures, pow(1.2, -dy * units / UNITS_PER_NOTCH), gestures->pointer_x, gestures->pointer_y);
  else if (modifiers & GDK_SHIFT_MASK)
    move(gestures, -(dx + dy) * units, 0);
  else
    move(gestures, -dx * units, -dy * units);
  return TRUE;
}

static void begin_pinch(Gestures *gestures) {
  gestures->last_pinch = 1;
}

static void pinch(Gestures *gestures, double scale) {
  zoom(gestures, scale / gestures->last_pinch, gestures->pointer_x, gestures->pointer_y);
  gestures->last_pinch = scale;
}

static void move_pointer(Gestures *gestures, double x, double y) {
  gestures->pointer_x = x;
  gestures->pointer_y = y;
  gtk_widget_set_cursor_from_name(GTK_WIDGET(gestures->canvas),
                                  bl_canvas_hit(gestures->canvas, x, y).kind ? "pointer" : NULL);
}

static gboolean press_key(Gestures *gestures, guint key, guint code, GdkModifierType modifiers) {
  static const struct {
    guint key;
    int dx, dy; /* in notches */
  } moves[] = {{GDK_KEY_Left, 1, 0},  {GDK_KEY_Right, -1, 0},  {GDK_KEY_Up, 0, 1},
               {GDK_KEY_Down, 0, -1}, {GDK_KEY_Page_Up, 0, 6}, {GDK_KEY_Page_Down, 0, -6}};
  if (modifiers & (GDK_ALT_MASK | GDK_CONTROL_MASK))
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
    if (moves[i].key == key) {
      move(gestures, moves[i].dx * UNITS_PER_NOTCH, moves[i].dy * UNITS_PER_NOTCH);
      return TRUE;
    }
  }
  GtkWidget *widget = GTK_WIDGET(gestures->canvas);
  GtkAdjustment *rows = bl_canvas_get_adjustment(gestures->canvas);
  if (!gestures->is_diagram && (key == GDK_KEY_Home || key == GDK_KEY_End))
    gtk_adjustment_set_value(rows, key == GDK_KEY_Home ? 0 : gtk_adjustment_get_upper(rows));
  else if (gestures->is_diagram && key == GDK_KEY_0)
    bl_canvas_set_camera(gestures->canvas, (BlCamera){0});
  else if (gestures->is_diagram && (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_minus))
    zoom(gestures, key == GDK_KEY_minus ? 0.8 : 1.25, gtk_widget_get_width(widget) / 2.0,
         gtk_widget_get_height(widget) / 2.0);
  else
    return FALSE;
  return TRUE;
}

void bl_camera_gestures_attach(BlCanvas *canvas, bool is_diagram, BlClickFunc click, gpointer owner) {
  Gestures *gestures = g_new(Gestures, 1);
  *gestures = (Gestures){.canvas = canvas, .is_diagram = is_diagram, .click = click, .owner = owner};
  g_object_set_data_full(G_OBJECT(canvas), "camera-gestures", gestures, g_free);
  bl_key_cursor_attach(canvas, click, owner);
  GtkGesture *drag = gtk_gesture_drag_new();
  g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(begin_drag), gestures);
  g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(update_drag), gestures);
  g_signal_connect(drag, "drag-end", G_CALLBACK(end_drag), gestures);
  GtkEventController *wheel = gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  g_signal_connect(wheel, "scroll", G_CALLBACK(turn_wheel), gestures);
  GtkGesture *fingers = gtk_gesture_zoom_new();
  g_signal_connect_swapped(fingers, "begin", G_CALLBACK(begin_pinch), gestures);
  g_signal_connect_swapped(fingers, "scale-changed", G_CALLBACK(pinch), gestures);
  GtkEventController *motion = gtk_event_controller_motion_new();
  g_signal_connect_swapped(motion, "motion", G_CALLBACK(move_pointer), gestures);
  GtkEventController *keys = gtk_event_controller_key_new();
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(press_key), gestures);
  gpointer controllers[] = {drag, wheel, fingers, motion, keys};
  for (size_t i = 0; i < G_N_ELEMENTS(controllers); i++)
    gtk_widget_add_controller(GTK_WIDGET(canvas), controllers[i]);
}
