#include "ui/widgets/canvas.h"

#include "core/base/units.h"
#include "ui/session/discard.h"
#include "ui/session/job.h"
#include "ui/widgets/context-menu.h"
#include "ui/widgets/hover-card.h"
#include "ui/widgets/look.h"

#include <math.h>

enum { LEAST_STEP = 16 };

struct _BlCanvas {
  GtkWidget parent;
  BlSession *session;
  const BlView *view;
  BlChange rebuilds_on;
  GtkAdjustment *adjustment;
  BlLaneOrder *order;
  BlSection closed_sections;
  BlScene *scene;
  BlWorkspace *shown; /* the scene's; a watch may have moved on from it */
  bool awaits_order;
  bool shows_all_boxes;
  BlJob *quick_job;
  BlJob *thorough_job;
  guint rebuild_source;
  int built_width;
  int built_height;
  BlSpan band;
  BlRect ring;
  BlCamera camera;
  GBytes *options;
};

G_DEFINE_FINAL_TYPE(BlCanvas, bl_canvas, GTK_TYPE_WIDGET)

BlSession *bl_canvas_get_session(BlCanvas *canvas) {
  return canvas->session;
}

const BlView *bl_canvas_get_view(BlCanvas *canvas) {
  return canvas->view;
}

bool bl_canvas_has_ring(BlCanvas *canvas) {
  return canvas->ring.width > 0;
}

void bl_canvas_set_ring(BlCanvas *canvas, BlRect ring) {
  if (!bl_canvas_has_ring(canvas) && ring.width == 0)
    return;
  canvas->ring = ring;
  bl_hover_card_hide(canvas);
  gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static void drop_ring(BlCanvas *canvas) {
  bl_canvas_set_ring(canvas, (BlRect){0});
}

GtkWidget *bl_canvas_with_scrollbar(BlCanvas *canvas) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_box_append(GTK_BOX(box), GTK_WIDGET(canvas));
  gtk_box_append(GTK_BOX(box), gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, canvas->adjustment));
  return box;
}

GtkAdjustment *bl_canvas_get_adjustment(BlCanvas *canvas) {
  return canvas->adjustment;
}

/* A scene that is out of date is still painted, but its ids are of no use. */
static BlScene *get_current_scene(BlCanvas *canvas) {
  return canvas->shown == bl_session_get_workspace(canvas->session) ? canvas->scene : NULL;
}

BlViewRequest bl_canvas_get_request(BlCanvas *canvas) {
  GtkWidget *widget = GTK_WIDGET(canvas);
  int64_t playhead_ns = bl_session_get_playhead(canvas->session);
  return (BlViewRequest){.viewport = {.has_playhead = playhead_ns != BL_UNKNOWN,
                                      .playhead_ns = playhead_ns,
                                      .width = gtk_widget_get_width(widget),
                                      .height = gtk_widget_get_height(widget),
                                      .scroll_y = gtk_adjustment_get_value(canvas->adjustment),
                                      .camera = canvas->camera,
                                      .range = bl_session_get_range(canvas->session),
                                      .selection = bl_session_get_selection(canvas->session),
                                      .focus = bl_session_get_focus(canvas->session),
                                      .function = bl_session_get_function(canvas->session)},
                         .columns_per_unit = gtk_widget_get_scale_factor(widget),
                         .font_family = bl_look_font_family(widget),
                         .order = canvas->order,
                         .figures = bl_session_get_figures(canvas->session),
                         .search = (char *)bl_session_get_search(canvas->session),
                         .profile = bl_session_get_query(canvas->session).options,
                         .options = canvas->options,
                         .notes = *bl_session_get_annotations(canvas->session),
                         .closed_sections = canvas->closed_sections,
                         .shows_all_boxes = canvas->shows_all_boxes,
                         .previous = get_current_scene(canvas)};
}

typedef struct {
  const BlView *view;
  BlViewRequest *request;
} Order;

static Order *new_order(BlCanvas *canvas, bool is_quick) {
  BlViewRequest request = bl_canvas_get_request(canvas);
  request.is_quick = is_quick;
  Order *order = g_new(Order, 1);
  *order = (Order){canvas->view, bl_view_request_dup(&request)};
  return order;
}

static void free_order(gpointer order) {
  bl_view_request_free(((Order *)order)->request);
  g_free(order);
}

static gpointer build_scene(BlReader *reader, gpointer input) {
  const Order *order = input;
  return order->view->build(reader, order->request);
}

static void fit_adjustment(BlCanvas *canvas) {
  const BlScene *scene = canvas->scene;
  double page = MAX(gtk_widget_get_height(GTK_WIDGET(canvas)) - scene->pinned_height, 1);
  gtk_adjustment_configure(canvas->adjustment, gtk_adjustment_get_value(canvas->adjustment), 0,
                           MAX(scene->scrolling_height, page), MAX(scene->row_height, LEAST_STEP), page * 0.9,
                           page);
}

static void take_scene(gpointer owner, gpointer scene) {
  BlCanvas *canvas = owner;
  BL_DISCARD(&canvas->scene, bl_scene_unref);
  canvas->scene = scene;
  g_autoptr(BlWorkspace) before = canvas->shown;
  canvas->shown = bl_workspace_ref(bl_session_get_workspace(canvas->session));
  if (before != canvas->shown)
    bl_hover_card_refresh(canvas);
  fit_adjustment(canvas);
  if (canvas->scene->is_unfinished && !canvas->rebuild_source && !bl_job_is_busy(canvas->quick_job))
    bl_job_start(canvas->thorough_job, new_order(canvas, false));
  gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static gboolean rebuild(gpointer data) {
  BlCanvas *canvas = data;
  canvas->rebuild_source = 0;
  g_autofree char *obstacle =
      bl_profile_dup_obstacle(bl_session_get_recording(canvas->session),
                              bl_session_get_query(canvas->session).options.index, canvas->view->need);
  if (!gtk_widget_get_mapped(data) || gtk_widget_get_width(data) == 0 || obstacle || canvas->awaits_order ||
      (canvas->view->explain_lack && canvas->view->explain_lack(bl_session_get_recording(canvas->session))) ||
      (canvas->view->needs_figures && !bl_session_get_figures(canvas->session)))
    return G_SOURCE_REMOVE;
  /* A diagram is too slow to be worth finishing once it is stale. */
  (canvas->view->is_diagram ? bl_job_start : bl_job_queue)(canvas->quick_job, new_order(canvas, true));
  return G_SOURCE_REMOVE;
}

/* Several changes in one turn of the main loop make one scene. */
static void invalidate(BlCanvas *canvas) {
  bl_job_cancel(canvas->thorough_job);
  if (!canvas->rebuild_source)
    canvas->rebuild_source = g_idle_add_full(G_PRIORITY_HIGH_IDLE, rebuild, canvas, NULL);
  if (get_current_scene(canvas))
    gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static void follow_session(BlCanvas *canvas, BlChange change) {
  if ((change & (BL_CHANGE_RANGE | BL_CHANGE_WORKSPACE)) == BL_CHANGE_RANGE)
    drop_ring(canvas);
  if (change & BL_CHANGE_WORKSPACE && canvas->order) {
    BL_DISCARD(&canvas->order, bl_lane_order_unref);
    canvas->awaits_order = true;
  }
  if (change & (canvas->rebuilds_on | BL_CHANGE_PROFILE | BL_CHANGE_WORKSPACE))
    invalidate(canvas);
  else if (change & (BL_CHANGE_RANGE | BL_CHANGE_SELECTION | BL_CHANGE_FOCUS | BL_CHANGE_PLAYHEAD))
    gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

BlCanvas *bl_canvas_new(BlSession *session, const BlView *view, BlChange rebuilds_on) {
  static const BlJobKind scene_kind = {build_scene, take_scene, free_order, (GDestroyNotify)bl_scene_unref};
  BlCanvas *canvas = g_object_new(BL_TYPE_CANVAS, "hexpand", TRUE, "overflow", GTK_OVERFLOW_HIDDEN, NULL);
  canvas->session = g_object_ref(session);
  canvas->view = view;
  canvas->rebuilds_on = rebuilds_on;
  canvas->quick_job = bl_job_new(&scene_kind, session, canvas);
  canvas->thorough_job = bl_job_new(&scene_kind, session, canvas);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), canvas, G_CONNECT_SWAPPED);
  g_signal_connect_object(canvas->adjustment, "value-changed", G_CALLBACK(invalidate), canvas,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(canvas->adjustment, "value-changed", G_CALLBACK(drop_ring), canvas,
                          G_CONNECT_SWAPPED);
  g_signal_connect(canvas, "map", G_CALLBACK(invalidate), NULL);
  g_signal_connect(canvas, "notify::scale-factor", G_CALLBACK(invalidate), NULL);
  bl_look_follow_theme(GTK_WIDGET(canvas));
  bl_look_set_accessible_label(canvas, view->title);
  bl_hover_card_attach(canvas);
  bl_context_menu_attach(canvas);
  return canvas;
}

void bl_canvas_set_order(BlCanvas *canvas, BlLaneOrder *order) {
  BL_DISCARD(&canvas->order, bl_lane_order_unref);
  canvas->order = bl_lane_order_ref(order);
  canvas->awaits_order = false;
  invalidate(canvas);
}

void bl_canvas_toggle_section(BlCanvas *canvas, BlSection section) {
  canvas->closed_sections ^= section;
  invalidate(canvas);
}

void bl_canvas_take_options(BlCanvas *canvas, GBytes *options) {
  BL_DISCARD(&canvas->options, g_bytes_unref);
  canvas->options = options;
  invalidate(canvas);
}

static void toggle_all_boxes(GtkCheckButton *button, BlCanvas *canvas) {
  canvas->shows_all_boxes = gtk_check_button_get_active(button);
  canvas->camera = (BlCamera){0};
  invalidate(canvas);
}

GtkWidget *bl_canvas_new_all_boxes_button(BlCanvas *canvas) {
  GtkWidget *button = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", "More boxes", "tooltip-text",
                                   "Draw more than fit in the window; drag to reach them", NULL);
  g_signal_connect_object(button, "toggled", G_CALLBACK(toggle_all_boxes), canvas, 0);
  return button;
}

BlCamera bl_canvas_get_camera(BlCanvas *canvas) {
  BlViewport viewport = bl_canvas_get_request(canvas).viewport;
  return canvas->scene ? bl_scene_camera(canvas->scene, &viewport) : canvas->camera;
}

void bl_canvas_set_camera(BlCanvas *canvas, BlCamera camera) {
  canvas->camera = camera;
  drop_ring(canvas);
  gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

bool bl_canvas_get_axis(BlCanvas *canvas, BlTimeAxis *axis) {
  BlViewport viewport = bl_canvas_get_request(canvas).viewport;
  if (!canvas->scene || !canvas->scene->class->get_axis)
    return false;
  *axis = canvas->scene->class->get_axis(canvas->scene, &viewport);
  return true;
}

BlHit bl_canvas_hit(BlCanvas *canvas, double x, double y) {
  BlViewport viewport = bl_canvas_get_request(canvas).viewport;
  return get_current_scene(canvas) && canvas->scene->class->hit
             ? canvas->scene->class->hit(canvas->scene, &viewport, x, y)
             : (BlHit){0};
}

BlHit bl_canvas_get_next_hit(BlCanvas *canvas) {
  return canvas->scene ? canvas->scene->next_hit : (BlHit){0};
}

bool bl_canvas_press_key(BlCanvas *canvas, guint key) {
  GtkAdjustment *rows = canvas->adjustment;
  bool is_by_page = key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down;
  double step =
      is_by_page ? gtk_adjustment_get_page_increment(rows) : gtk_adjustment_get_step_increment(rows);
  if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    gtk_widget_activate_action(GTK_WIDGET(canvas), key == GDK_KEY_Left ? "win.pan-left" : "win.pan-right",
                               NULL);
  else if (is_by_page || key == GDK_KEY_Up || key == GDK_KEY_Down)
    gtk_adjustment_set_value(rows, gtk_adjustment_get_value(rows) +
                                       (key == GDK_KEY_Page_Up || key == GDK_KEY_Up ? -step : step));
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    gtk_adjustment_set_value(rows, key == GDK_KEY_Home ? 0 : gtk_adjustment_get_upper(rows));
  else
    return false;
  return true;
}

void bl_canvas_set_band(BlCanvas *canvas, BlSpan band) {
  canvas->band = band;
  gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static double top_of_lane(const BlScene *scene, uint32_t position) {
  return (scene->first_lane_row + position) * scene->row_height;
}

bool bl_canvas_shows_lane(BlCanvas *canvas, uint32_t position) {
  double offset = canvas->scene
                      ? top_of_lane(canvas->scene, position) - gtk_adjustment_get_value(canvas->adjustment)
                      : -1;
  return offset >= 0 && offset < gtk_adjustment_get_page_size(canvas->adjustment);
}

void bl_canvas_reveal_lane(BlCanvas *canvas, uint32_t position) {
  if (!canvas->scene)
    return;
  double bottom = top_of_lane(canvas->scene, position + 1);
  /* The next scene may have more lanes than this one. */
  gtk_adjustment_set_upper(canvas->adjustment, MAX(gtk_adjustment_get_upper(canvas->adjustment), bottom));
  gtk_adjustment_clamp_page(canvas->adjustment, top_of_lane(canvas->scene, position), bottom);
}

static void paint_band(BlPainter *painter, const BlTimeAxis *axis, BlSpan band, double height) {
  double left = round(bl_time_axis_x(axis, band.from_ns));
  double right = round(bl_time_axis_x(axis, band.to_ns));
  cairo_rectangle(painter->cr, left, 0, right - left, height);
  bl_paint_set_color(painter, BL_COLOR_ACCENT, 0.2);
  cairo_fill(painter->cr);
  bl_paint_rect(painter, (BlRect){left, 0, 1, height}, BL_COLOR_ACCENT);
  bl_paint_rect(painter, (BlRect){right, 0, 1, height}, BL_COLOR_ACCENT);
  BlRect label = {(left + right) / 2 - 34, 4, 68, 18};
  bl_paint_rounded_path(painter, label, 9);
  cairo_fill(painter->cr);
  bl_paint_text(painter, label, (BlTextStyle){BL_FONT_SMALL, BL_COLOR_ON_DARK, PANGO_ALIGN_CENTER},
                bl_format_duration(bl_span_length(band)).text);
}

static void snapshot(GtkWidget *widget, GtkSnapshot *picture) {
  BlCanvas *canvas = BL_CANVAS(widget);
  BlViewport viewport = bl_canvas_get_request(canvas).viewport;
  BlTimeAxis axis;
  if (!canvas->scene)
    return;
  cairo_t *cr =
      gtk_snapshot_append_cairo(picture, &GRAPHENE_RECT_INIT(0, 0, viewport.width, viewport.height));
  g_autoptr(BlPainter) painter = bl_look_new_painter(widget, cr);
  canvas->scene->class->paint(canvas->scene, painter, &viewport);
  if (bl_span_length(canvas->band) > 0 && bl_canvas_get_axis(canvas, &axis))
    paint_band(painter, &axis, canvas->band, viewport.height);
  if (bl_canvas_has_ring(canvas)) {
    bl_paint_rounded_path(painter, canvas->ring, 4);
    bl_paint_set_color(painter, BL_COLOR_ACCENT, 1);
    cairo_set_line_width(cr, 2);
    cairo_stroke(cr);
  }
  cairo_destroy(cr);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  BlCanvas *canvas = BL_CANVAS(widget);
  if (width == canvas->built_width && height == canvas->built_height)
    return;
  canvas->ring = (BlRect){0};
  canvas->built_width = width;
  canvas->built_height = height;
  if (!canvas->view->is_diagram || !canvas->scene || canvas->camera.zoom == 0)
    invalidate(canvas);
}

static void finalize(GObject *object) {
  BlCanvas *canvas = BL_CANVAS(object);
  g_clear_handle_id(&canvas->rebuild_source, g_source_remove);
  bl_job_free(canvas->quick_job);
  bl_job_free(canvas->thorough_job);
  BL_DISCARD(&canvas->scene, bl_scene_unref);
  BL_DISCARD(&canvas->order, bl_lane_order_unref);
  g_clear_pointer(&canvas->shown, bl_workspace_unref);
  BL_DISCARD(&canvas->options, g_bytes_unref);
  g_object_unref(canvas->adjustment);
  g_object_unref(canvas->session);
  G_OBJECT_CLASS(bl_canvas_parent_class)->finalize(object);
}

static void bl_canvas_class_init(BlCanvasClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  widget_class->snapshot = snapshot;
  widget_class->size_allocate = size_allocate;
  gtk_widget_class_set_css_name(widget_class, "canvas");
  gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void bl_canvas_init(BlCanvas *canvas) {
  canvas->adjustment = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
}
