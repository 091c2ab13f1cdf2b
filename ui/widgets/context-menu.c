#include "ui/widgets/context-menu.h"

#include <adwaita.h>

static gboolean remove_menu(gpointer menu) {
  g_autoptr(GtkWidget) parent = gtk_widget_get_parent(menu);
  gtk_widget_unparent(menu);
  return G_SOURCE_REMOVE;
}

/* The chosen item's action runs after the menu has closed. */
static void remove_later(GtkWidget *menu) {
  g_signal_handlers_disconnect_by_func(menu, remove_later, NULL);
  g_idle_add(remove_menu, menu);
}

/* It hangs from the outermost bin, which stays while pages and rows come and go. */
void bl_context_menu_open(GtkWidget *widget, double x, double y) {
  GtkWidget *parent = NULL;
  for (GtkWidget *ancestor = widget; ancestor; ancestor = gtk_widget_get_parent(ancestor))
    parent = ADW_IS_BIN(ancestor) ? ancestor : parent;
  if (!parent || !gtk_widget_translate_coordinates(widget, parent, x, y, &x, &y))
    return;
  g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/org/beamline/Beamline/ui/context-menu.ui");
  GtkWidget *menu = gtk_popover_menu_new_from_model(G_MENU_MODEL(gtk_builder_get_object(builder, "menu")));
  g_object_set(menu, "has-arrow", FALSE, "halign", GTK_ALIGN_START, "pointing-to",
               &(GdkRectangle){(int)x, (int)y, 1, 1}, NULL);
  gtk_widget_set_parent(menu, g_object_ref(parent));
  g_signal_connect(menu, "unmap", G_CALLBACK(remove_later), NULL);
  gtk_popover_popup(GTK_POPOVER(menu));
}

static void press(GtkGestureClick *gesture, int presses, double x, double y, BlCanvas *canvas) {
  BlSession *session = bl_canvas_get_session(canvas);
  BlHit hit = bl_canvas_hit(canvas, x, y);
  if (hit.kind == BL_HIT_FUNCTION)
    bl_session_set_function(session, hit.id);
  else
    bl_session_set_focus(session, bl_hit_is_of_actor(hit) ? hit.id : 0);
  gtk_gesture_set_state(GTK_GESTURE(gesture), GTK_EVENT_SEQUENCE_CLAIMED);
  bl_context_menu_open(GTK_WIDGET(canvas), x, y);
}

void bl_context_menu_attach(BlCanvas *canvas) {
  GtkGesture *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY,
                                   "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  g_signal_connect(click, "pressed", G_CALLBACK(press), canvas);
  gtk_widget_add_controller(GTK_WIDGET(canvas), GTK_EVENT_CONTROLLER(click));
}
