/* The Routes page. */
#include "ui/pages/page.h"

#include "core/features/requests/views/views.h"
#include "ui/widgets/key-cursor.h"
#include "ui/widgets/look.h"
#include "ui/widgets/time-gestures.h"

#include <math.h>

enum { SHORTEST_DRAG = 8 };

G_DECLARE_FINAL_TYPE(BlRequestsPage, bl_requests_page, BL, REQUESTS_PAGE, BlPage)

struct _BlRequestsPage {
  BlPage parent;
  BlCanvas *canvas;
  GtkWidget *reset_button;
  BlRequestOptions options;
};

G_DEFINE_FINAL_TYPE(BlRequestsPage, bl_requests_page, BL_TYPE_PAGE)

static const BlScene *get_scene(BlRequestsPage *page) {
  return bl_canvas_get_request(page->canvas).previous;
}

static const char *get_route(BlRequestsPage *page) {
  return bl_requests_scene_get_route(get_scene(page), bl_requests_scene_get_chosen_row(get_scene(page)));
}

static void choose(BlRequestsPage *page, const char *route, BlSpan latencies) {
  page->options = (BlRequestOptions){route, .latencies = latencies};
  gtk_widget_set_visible(page->reset_button, bl_span_length(latencies) > 0);
  bl_canvas_take_options(page->canvas, g_bytes_new(&page->options, sizeof page->options));
}

static void choose_row(BlRequestsPage *page, guint row) {
  const char *route = bl_requests_scene_get_route(get_scene(page), row);
  if (!route)
    return;
  choose(page, route, (BlSpan){0});
  bl_canvas_reveal_lane(page->canvas, row);
}

static void open_waterfall(BlRequestsPage *page, uint32_t rank) {
  BlSpan latencies = page->options.latencies;
  if (get_route(page))
    bl_page_open(page, "waterfall",
                 g_variant_new("(sxxu)", get_route(page), latencies.from_ns, latencies.to_ns, rank));
}

static void open_slowest(BlRequestsPage *page) {
  open_waterfall(page, 0);
}

static void open_flame(BlRequestsPage *page) {
  if (get_route(page))
    bl_page_open(page, "flame", g_variant_new_string(get_route(page)));
}

static void choose_slowest(BlRequestsPage *page) {
  choose(page, page->options.route, (BlSpan){0});
}

static void click(gpointer page, BlHit hit, GdkModifierType modifiers) {
  if (hit.kind == BL_HIT_ROUTE)
    choose_row(page, hit.id);
  else if (hit.kind == BL_HIT_REQUEST)
    open_waterfall(page, hit.id);
}

static gboolean press_key(BlRequestsPage *page, guint key) {
  if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    choose_row(page, bl_requests_scene_get_chosen_row(get_scene(page)) + (key == GDK_KEY_Up ? -1U : 1));
  else if (key == GDK_KEY_Return)
    open_slowest(page);
  else
    return bl_canvas_press_key(page->canvas, key);
  return TRUE;
}

/* The time gestures take the drag's width. Its height chooses the latencies. */
static BlSpan latencies_of(BlRequestsPage *page, GtkGestureDrag *drag, BlRect *box) {
  double dx = 0, dy = 0;
  gtk_gesture_drag_get_start_point(drag, &box->x, &box->y);
  gtk_gesture_drag_get_offset(drag, &dx, &dy);
  int64_t first_ns = bl_requests_scene_get_latency(get_scene(page), box->y);
  int64_t last_ns = MAX(bl_requests_scene_get_latency(get_scene(page), box->y + dy), 0);
  *box = (BlRect){MIN(box->x, box->x + dx), MIN(box->y, box->y + dy), fabs(dx) + 1, fabs(dy)};
  return first_ns == BL_UNKNOWN || fabs(dy) < SHORTEST_DRAG
             ? (BlSpan){0}
             : (BlSpan){MIN(first_ns, last_ns), MAX(first_ns, last_ns)};
}

static void update_drag(GtkGestureDrag *drag, double dx, double dy, BlRequestsPage *page) {
  BlRect box = {0};
  bool is_choosing = bl_span_length(latencies_of(page, drag, &box)) > 0;
  bl_canvas_set_ring(page->canvas, is_choosing ? box : (BlRect){0});
}

static void end_drag(GtkGestureDrag *drag, double dx, double dy, BlRequestsPage *page) {
  BlSpan latencies = latencies_of(page, drag, &(BlRect){0});
  bl_canvas_set_ring(page->canvas, (BlRect){0});
  if (bl_span_length(latencies) > 0)
    choose(page, get_route(page), latencies);
}

/* The target is a route's name. */
static void aim(BlPage *page, GVariant *route) {
  choose(BL_REQUESTS_PAGE(page), g_intern_string(g_variant_get_string(route, NULL)), (BlSpan){0});
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_REQUESTS_PAGE(page)->canvas);
}

static BlPage *create(BlSession *session) {
  BlRequestsPage *page = g_object_new(bl_requests_page_get_type(), NULL);
  page->canvas = bl_canvas_new(session, &bl_requests_view, BL_CHANGE_FIGURES | BL_CHANGE_SEARCH);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_time_gestures_attach(page->canvas, click, page);
  bl_key_cursor_attach(page->canvas, click, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  GtkGesture *drag = gtk_gesture_drag_new();
  g_signal_connect(drag, "drag-update", G_CALLBACK(update_drag), page);
  g_signal_connect(drag, "drag-end", G_CALLBACK(end_drag), page);
  gtk_widget_add_controller(GTK_WIDGET(page->canvas), GTK_EVENT_CONTROLLER(drag));
  GtkBox *controls = bl_look_new_controls();
  bl_look_add_button(controls, "_Waterfall of the Slowest", NULL, G_CALLBACK(open_slowest), page);
  bl_look_add_button(controls, "Flame _Graph", "Where this route’s requests spent their time",
                     G_CALLBACK(open_flame), page);
  page->reset_button =
      bl_look_add_button(controls, "Choose the _Slowest 1%", NULL, G_CALLBACK(choose_slowest), page);
  gtk_widget_set_visible(page->reset_button, FALSE);
  bl_page_set_up(BL_PAGE(page), session,
                 bl_look_above_controls(bl_canvas_with_scrollbar(page->canvas), controls), NULL);
  return BL_PAGE(page);
}

static void bl_requests_page_class_init(BlRequestsPageClass *class) {
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->aim = aim;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_requests_page_init(BlRequestsPage *page) {
}

const BlPageInfo bl_requests_page_info = {
    "requests", "Routes", "Click a route, or a slow request · Drag a box on the heat map to choose requests",
    create};
