#include "ui/widgets/key-cursor.h"

#include "core/views/targets.h"
#include "ui/session/job.h"
#include "ui/widgets/hover-card.h"

typedef struct {
  BlCanvas *canvas;
  BlClickFunc click;
  gpointer owner;
  BlJob *job;
  BlHit current;
  int steps; /* asked for, and not yet taken */
} Cursor;

static gpointer list_targets(BlReader *reader, gpointer input) {
  const BlViewRequest *request = input;
  return bl_targets_list(request->previous, &request->viewport, bl_reader_get_cancellable(reader));
}

static void arrive(gpointer owner, gpointer result) {
  Cursor *cursor = owner;
  g_autoptr(GArray) targets = result;
  int steps = cursor->steps;
  int count = (int)targets->len;
  int place = (int)bl_targets_find(targets, cursor->current);
  cursor->steps = 0;
  if (count == 0)
    return;
  place = place == count && steps > 0 ? -1 : place;
  const BlTarget *target = &g_array_index(targets, BlTarget, ((place + steps) % count + count) % count);
  BlRect ring = target->bounds;
  cursor->current = target->hit;
  bl_canvas_set_ring(cursor->canvas,
                     (BlRect){ring.x - BL_TARGET_STEP, ring.y - BL_TARGET_STEP,
                              ring.width + 2 * BL_TARGET_STEP, ring.height + 2 * BL_TARGET_STEP});
  bl_hover_card_point(cursor->canvas, target->x, target->y);
}

static void step(Cursor *cursor, int steps) {
  BlViewRequest request = bl_canvas_get_request(cursor->canvas);
  if (!request.previous || !request.previous->class->hit)
    return;
  cursor->steps += steps;
  bl_job_start(cursor->job, bl_view_request_dup(&request));
}

void bl_key_cursor_step(BlCanvas *canvas, int steps) {
  step(g_object_get_data(G_OBJECT(canvas), "key-cursor"), steps);
}

static void leave(Cursor *cursor) {
  bl_job_cancel(cursor->job);
  cursor->steps = 0;
  bl_canvas_set_ring(cursor->canvas, (BlRect){0});
}

static gboolean press_key(Cursor *cursor, guint key, guint code, GdkModifierType modifiers) {
  bool has_ring = bl_canvas_has_ring(cursor->canvas);
  if (gdk_keyval_to_lower(key) == GDK_KEY_n && !(modifiers & (GDK_ALT_MASK | GDK_CONTROL_MASK)))
    step(cursor, modifiers & GDK_SHIFT_MASK ? -1 : 1);
  else if (has_ring && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter))
    cursor->click(cursor->owner, cursor->current, modifiers);
  else if (has_ring && key == GDK_KEY_Escape)
    leave(cursor);
  else
    return FALSE;
  return TRUE;
}

static void free_cursor(gpointer cursor) {
  bl_job_free(((Cursor *)cursor)->job);
  g_free(cursor);
}

void bl_key_cursor_attach(BlCanvas *canvas, BlClickFunc click, gpointer owner) {
  static const BlJobKind kind = {list_targets, arrive, (GDestroyNotify)bl_view_request_free,
                                 (GDestroyNotify)g_array_unref};
  Cursor *cursor = g_new(Cursor, 1);
  *cursor = (Cursor){canvas, click, owner, .job = bl_job_new(&kind, bl_canvas_get_session(canvas), cursor)};
  g_object_set_data_full(G_OBJECT(canvas), "key-cursor", cursor, free_cursor);
  GtkEventController *keys = gtk_event_controller_key_new();
  gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(press_key), cursor);
  gtk_widget_add_controller(GTK_WIDGET(canvas), keys);
  GtkEventController *focus = gtk_event_controller_focus_new();
  g_signal_connect_swapped(focus, "leave", G_CALLBACK(leave), cursor);
  gtk_widget_add_controller(GTK_WIDGET(canvas), focus);
}
