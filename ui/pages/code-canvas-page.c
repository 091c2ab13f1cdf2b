/* The Callgraph, Flame graph and Activities pages: a canvas, and controls that set its view's options. */
#include "ui/pages/code-page.h"

#include "core/features/code/views/views.h"
#include "ui/widgets/camera-gestures.h"
#include "ui/widgets/look.h"

G_DECLARE_FINAL_TYPE(BlCodeCanvasPage, bl_code_canvas_page, BL, CODE_CANVAS_PAGE, BlPage)

struct _BlCodeCanvasPage {
  BlPage parent;
  const BlView *view;
  const char *title_of_nothing;
  BlCanvas *canvas;
  BlHit zoomed;
  /* Each page has some of these. */
  GtkSpinButton *threshold;
  GtkCheckButton *focus;
  GtkCheckButton *inverted;
  GtkCheckButton *folded;
  GtkCheckButton *by_module;
  GtkCheckButton *by_start;
  GtkCheckButton *of_route;
  GtkCheckButton *of_tail;
};

G_DEFINE_FINAL_TYPE(BlCodeCanvasPage, bl_code_canvas_page, BL_TYPE_PAGE)

static void apply_options(BlCodeCanvasPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  BlCodeOptions options = {
      .function = bl_look_is_ticked(page->focus) ? bl_session_get_function(session) : 0,
      .threshold = page->threshold ? gtk_spin_button_get_value(page->threshold) / 100 : 0,
      .lists_by_start = bl_look_is_ticked(page->by_start),
      .shape = {.keeps_recursion = !bl_look_is_ticked(page->folded),
                .is_inverted = bl_look_is_ticked(page->inverted)},
      .colours_by_function = !bl_look_is_ticked(page->by_module),
      .zoom_function = page->zoomed.id,
      .zoom_path = page->zoomed.position,
      .route =
          bl_look_is_ticked(page->of_route) ? g_object_get_data(G_OBJECT(page->of_route), "route") : NULL,
      .takes_tail = bl_look_is_ticked(page->of_tail)};
  bl_canvas_set_camera(page->canvas, (BlCamera){0});
  bl_canvas_take_options(page->canvas, bl_code_options_pack(options));
}

static void start_over(BlCodeCanvasPage *page) {
  page->zoomed = (BlHit){0};
  gtk_adjustment_set_value(bl_canvas_get_adjustment(page->canvas), 0);
  apply_options(page);
}

static void update(BlPage *base, BlChange changes) {
  BlCodeCanvasPage *page = BL_CODE_CANVAS_PAGE(base);
  bl_code_page_check(base, page->view->need, page->title_of_nothing);
  if (changes & (BL_CHANGE_SEARCH | BL_CHANGE_RANGE | BL_CHANGE_SELECTION | BL_CHANGE_PROFILE) ||
      (changes & BL_CHANGE_FOCUS && bl_look_is_ticked(page->focus)))
    apply_options(page);
}

static void click(gpointer owner, BlHit hit, GdkModifierType modifiers) {
  BlCodeCanvasPage *page = owner;
  BlSession *session = bl_page_get_session(owner);
  if (hit.kind == BL_HIT_LINK)
    bl_session_set_focus(session, hit.id);
  if (hit.kind != BL_HIT_FUNCTION)
    return;
  bl_session_set_function(session, hit.id);
  if (page->view == &bl_flame_view && !(modifiers & GDK_CONTROL_MASK)) {
    page->zoomed = hit;
    apply_options(page);
  }
}

/* In a flame graph, Escape leaves a zoom before it does anything else. */
static gboolean press_key(BlCodeCanvasPage *page, guint key, guint code, GdkModifierType modifiers) {
  if (key == GDK_KEY_Return && bl_canvas_get_next_hit(page->canvas).kind)
    click(page, bl_canvas_get_next_hit(page->canvas), 0);
  else if (key == GDK_KEY_Escape && page->zoomed.id)
    start_over(page);
  else
    return page->view == &bl_activities_view && !(modifiers & (GDK_ALT_MASK | GDK_CONTROL_MASK)) &&
           bl_canvas_press_key(page->canvas, key);
  return TRUE;
}

static BlCodeCanvasPage *create(BlSession *session, const BlView *view, const char *title_of_nothing,
                                GtkBox *controls, GtkBox *tools) {
  BlCodeCanvasPage *page = g_object_new(bl_code_canvas_page_get_type(), NULL);
  page->view = view;
  page->title_of_nothing = title_of_nothing;
  page->canvas = bl_canvas_new(session, view, view->needs_figures ? BL_CHANGE_FIGURES : 0);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  if (view == &bl_activities_view)
    bl_time_gestures_attach(page->canvas, click, page);
  else
    bl_camera_gestures_attach(page->canvas, view->is_diagram, click, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  GtkWidget *picture = view->is_diagram ? GTK_WIDGET(page->canvas) : bl_canvas_with_scrollbar(page->canvas);
  bl_page_set_up(BL_PAGE(page), session, bl_look_above_controls(picture, controls), GTK_WIDGET(tools));
  bl_code_page_check(BL_PAGE(page), view->need, title_of_nothing);
  return page;
}

static GtkCheckButton *add_tick(BlCodeCanvasPage *page, GtkBox *controls, const char *label, bool is_active,
                                const char *description, void (*follow)(BlCodeCanvasPage *page)) {
  return bl_code_controls_add(controls,
                              g_object_new(GTK_TYPE_CHECK_BUTTON, "label", label, "active", is_active, NULL),
                              "toggled", description, G_CALLBACK(follow), page);
}

static BlPage *create_callgraph(BlSession *session) {
  GtkBox *controls = bl_code_controls_new(session);
  GtkBox *tools = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
  BlCodeCanvasPage *page = create(session, &bl_callgraph_view, "No Callgraph", controls, tools);
  gtk_box_append(tools, bl_canvas_new_all_boxes_button(page->canvas));
  GtkWidget *threshold = gtk_spin_button_new_with_range(0, 100, 0.5);
  g_object_set(threshold, "digits", 2, "value", 100 * BL_USUAL_THRESHOLD, "width-chars", 5, NULL);
  page->focus = add_tick(
      page, tools, "Focus", false,
      "Show only the inspected function, its callers, its callees and its path to the root", apply_options);
  gtk_box_append(controls, gtk_label_new("Threshold, %"));
  page->threshold =
      bl_code_controls_add(controls, threshold, "value-changed",
                           "Hide functions whose total is a smaller share", G_CALLBACK(apply_options), page);
  return BL_PAGE(page);
}

static BlPage *create_flame(BlSession *session) {
  GtkBox *controls = bl_code_controls_new(session);
  GtkBox *tools = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
  BlCodeCanvasPage *page = create(session, &bl_flame_view, "No Flame Graph", controls, tools);
  page->inverted = add_tick(page, tools, "Invert", false, "Start from the innermost functions", start_over);
  page->folded =
      add_tick(page, tools, "Fold recursion", true, "Let each function stand once in a stack", start_over);
  page->by_module =
      add_tick(page, tools, "By module", true, "Otherwise each function has its own colour", apply_options);
  page->of_route =
      add_tick(page, controls, "This route", false, "Only the time of the route’s requests", start_over);
  page->of_tail =
      add_tick(page, controls, "Slowest 1%", false, "Only the slowest hundredth of those", start_over);
  gtk_widget_set_visible(GTK_WIDGET(page->of_route), FALSE);
  g_object_bind_property(page->of_route, "active", page->of_tail, "visible", G_BINDING_SYNC_CREATE);
  return BL_PAGE(page);
}

static BlPage *create_activities(BlSession *session) {
  GtkBox *controls = bl_code_controls_new(session);
  BlCodeCanvasPage *page = create(session, &bl_activities_view, "No Activities", controls, NULL);
  page->by_start = add_tick(page, controls, "In order of start", false,
                            "Otherwise the longest call comes first", start_over);
  return BL_PAGE(page);
}

/* For the flame graph, the target is a route's name, or "" for all. The callgraph focuses on any target. */
static void aim(BlPage *base, GVariant *target) {
  BlCodeCanvasPage *page = BL_CODE_CANVAS_PAGE(base);
  const char *route = g_intern_string(g_variant_get_string(target, NULL));
  if (page->focus)
    gtk_check_button_set_active(page->focus, TRUE);
  if (page->of_route) {
    g_object_set_data(G_OBJECT(page->of_route), "route", (gpointer)route);
    g_object_set(page->of_route, "visible", *route != '\0', "active", *route != '\0', NULL);
  }
  start_over(page);
}

static BlExportable export(BlPage *base) {
  return bl_exportable_of_canvas(BL_CODE_CANVAS_PAGE(base)->canvas);
}

static void bl_code_canvas_page_class_init(BlCodeCanvasPageClass *class) {
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->aim = aim;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_code_canvas_page_init(BlCodeCanvasPage *page) {
}

const BlPageInfo bl_callgraph_page_info = {
    "callgraph", "Callgraph",
    "Click inspects · Focus follows the inspected function · Drag pans · Ctrl+wheel zooms · 0 fits",
    create_callgraph};
const BlPageInfo bl_flame_page_info = {
    "flame", "Flame graph",
    "Click zooms · Ctrl+click only inspects · Enter follows the hot path · Escape zooms out · Search marks",
    create_flame};
const BlPageInfo bl_activities_page_info = {"activities", "Activities",
                                            "Click inspects · Drag to zoom · Search keeps some functions · ≥ "
                                            "marks a call that was not recorded whole",
                                            create_activities};
