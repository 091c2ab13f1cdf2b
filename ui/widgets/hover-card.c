#include "ui/widgets/hover-card.h"

#include "ui/session/job.h"

#include <string.h>

enum { DISTANCE = 16, WIDEST_CHARACTERS = 64 };

typedef struct {
  BlCanvas *canvas;
  BlJob *job;
  GtkWidget *label;
  double x, y;
  double pointer_x, pointer_y;
} Card;

typedef struct {
  BlViewRequest *request; /* Its previous scene is the one on screen. */
  double x;
  double y;
} Question;

static gpointer describe(BlReader *reader, gpointer input) {
  const Question *question = input;
  const BlScene *scene = question->request->previous;
  return scene->class->describe(scene, reader, &question->request->viewport, question->x, question->y);
}

static void free_question(gpointer question) {
  bl_view_request_free(((Question *)question)->request);
  g_free(question);
}

static void hide(Card *card) {
  bl_job_cancel(card->job);
  gtk_widget_set_child_visible(card->label, FALSE);
}

/* Beside the pointer, on whichever side has room. */
static int place_beside(double pointer, int size, int room) {
  return (int)MAX(pointer + DISTANCE + size <= room ? pointer + DISTANCE : pointer - DISTANCE - size, 0);
}

static void place(Card *card, GtkWidget *overlay) {
  graphene_point_t pointer = GRAPHENE_POINT_INIT(card->x, card->y);
  GtkRequisition size;
  if (!gtk_widget_compute_point(GTK_WIDGET(card->canvas), overlay, &GRAPHENE_POINT_INIT(card->x, card->y),
                                &pointer))
    return;
  g_object_set(card->label, "margin-start", 0, "margin-top", 0, NULL);
  gtk_widget_get_preferred_size(card->label, NULL, &size);
  gtk_widget_set_margin_start(card->label,
                              place_beside(pointer.x, size.width, gtk_widget_get_width(overlay)));
  gtk_widget_set_margin_top(card->label,
                            place_beside(pointer.y, size.height, gtk_widget_get_height(overlay)));
}

static void show(gpointer owner, gpointer result) {
  Card *card = owner;
  g_autofree char *text = result;
  GtkWidget *overlay = gtk_widget_get_ancestor(GTK_WIDGET(card->canvas), GTK_TYPE_OVERLAY);
  if (!text || !overlay) {
    if (!bl_job_is_busy(card->job))
      hide(card);
    return;
  }
  PangoAttribute *bold = pango_attr_weight_new(PANGO_WEIGHT_BOLD);
  bold->end_index = (guint)strcspn(text, "\n");
  g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
  pango_attr_list_insert(attributes, bold);
  gtk_label_set_text(GTK_LABEL(card->label), text);
  gtk_label_set_attributes(GTK_LABEL(card->label), attributes);
  if (!gtk_widget_get_parent(card->label))
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), card->label);
  gtk_widget_set_child_visible(card->label, TRUE);
  place(card, overlay);
}

static void ask(Card *card) {
  BlViewRequest request = bl_canvas_get_request(card->canvas);
  if (request.previous && request.previous->class->describe)
    bl_job_start(card->job,
                 g_memdup2(&(Question){bl_view_request_dup(&request), card->x, card->y}, sizeof(Question)));
}

void bl_hover_card_point(BlCanvas *canvas, double x, double y) {
  Card *card = g_object_get_data(G_OBJECT(canvas), "hover-card");
  card->x = x;
  card->y = y;
  ask(card);
}

void bl_hover_card_hide(BlCanvas *canvas) {
  hide(g_object_get_data(G_OBJECT(canvas), "hover-card"));
}

void bl_hover_card_refresh(BlCanvas *canvas) {
  Card *card = g_object_get_data(G_OBJECT(canvas), "hover-card");
  if (gtk_widget_get_mapped(card->label))
    ask(card);
}

static void follow_pointer(GtkEventControllerMotion *controller, double x, double y, gpointer data) {
  const GdkModifierType buttons = GDK_BUTTON1_MASK | GDK_BUTTON2_MASK;
  Card *card = data;
  /* GTK repeats the last motion whenever the layout changes. */
  if (x == card->pointer_x && y == card->pointer_y)
    return;
  card->x = card->pointer_x = x;
  card->y = card->pointer_y = y;
  if (gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller)) & buttons)
    hide(card);
  else
    ask(card);
}

static void follow_session(BlCanvas *canvas, BlChange change) {
  if ((change & (BL_CHANGE_RANGE | BL_CHANGE_WORKSPACE)) == BL_CHANGE_RANGE)
    bl_hover_card_hide(canvas);
}

static void free_card(gpointer data) {
  Card *card = data;
  GtkWidget *overlay = gtk_widget_get_parent(card->label);
  if (overlay && !gtk_widget_in_destruction(overlay))
    gtk_overlay_remove_overlay(GTK_OVERLAY(overlay), card->label);
  bl_job_free(card->job);
  g_object_unref(card->label);
  g_free(card);
}

void bl_hover_card_attach(BlCanvas *canvas) {
  static const BlJobKind kind = {describe, show, free_question, g_free};
  BlSession *session = bl_canvas_get_session(canvas);
  Card *card = g_new(Card, 1);
  *card = (Card){.canvas = canvas, .job = bl_job_new(&kind, session, card)};
  card->label = g_object_ref_sink(g_object_new(
      GTK_TYPE_LABEL, "halign", GTK_ALIGN_START, "valign", GTK_ALIGN_START, "can-target", FALSE, "xalign",
      0.0, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "max-width-chars", WIDEST_CHARACTERS, NULL));
  gtk_widget_add_css_class(card->label, "hover-card");
  g_object_set_data_full(G_OBJECT(canvas), "hover-card", card, free_card);
  GtkEventController *motion = gtk_event_controller_motion_new();
  g_signal_connect(motion, "motion", G_CALLBACK(follow_pointer), card);
  g_signal_connect_swapped(motion, "leave", G_CALLBACK(hide), card);
  gtk_widget_add_controller(GTK_WIDGET(canvas), motion);
  g_signal_connect_swapped(canvas, "unmap", G_CALLBACK(hide), card);
  g_signal_connect_swapped(bl_canvas_get_adjustment(canvas), "value-changed", G_CALLBACK(hide), card);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), canvas, G_CONNECT_SWAPPED);
}
