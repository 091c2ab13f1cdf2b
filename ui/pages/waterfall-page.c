/* The One request page. */
#include "ui/pages/page.h"

#include "core/features/requests/views/views.h"
#include "ui/widgets/key-cursor.h"
#include "ui/widgets/look.h"
#include "ui/widgets/time-gestures.h"

enum { LAST_RANK = 10000 };

G_DECLARE_FINAL_TYPE(BlWaterfallPage, bl_waterfall_page, BL, WATERFALL_PAGE, BlPage)

struct _BlWaterfallPage {
  BlPage parent;
  BlCanvas *canvas;
  GtkSpinButton *rank;
  BlRequestOptions options;
};

G_DEFINE_FINAL_TYPE(BlWaterfallPage, bl_waterfall_page, BL_TYPE_PAGE)

static void apply_options(BlWaterfallPage *page) {
  page->options.rank = (uint32_t)gtk_spin_button_get_value_as_int(page->rank) - 1;
  bl_canvas_take_options(page->canvas, g_bytes_new(&page->options, sizeof page->options));
}

/* The target is a route's name, the least and the greatest latency, and a rank. It keeps the range of this
 * moment, so that the request stays while the timeline is zoomed to it. */
static void aim(BlPage *base, GVariant *target) {
  BlWaterfallPage *page = BL_WATERFALL_PAGE(base);
  const char *route = NULL;
  guint32 rank = 0;
  g_variant_get(target, "(&sxxu)", &route, &page->options.latencies.from_ns, &page->options.latencies.to_ns,
                &rank);
  page->options.route = g_intern_string(route);
  page->options.range = bl_session_get_range(bl_page_get_session(base));
  gtk_spin_button_set_value(page->rank, rank + 1);
  apply_options(page);
}

static void click(gpointer page, BlHit hit, GdkModifierType modifiers) {
  if (hit.kind == BL_HIT_LINK)
    bl_session_set_focus(bl_page_get_session(page), hit.id);
  else if (hit.kind == BL_HIT_FUNCTION)
    bl_session_set_function(bl_page_get_session(page), hit.id);
}

static gboolean press_key(BlWaterfallPage *page, guint key) {
  BlHit reason = bl_canvas_get_next_hit(page->canvas);
  if (key != GDK_KEY_Return || !reason.kind)
    return bl_canvas_press_key(page->canvas, key);
  click(page, reason, 0);
  return TRUE;
}

static void show_on_timeline(BlWaterfallPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  BlPath *path = bl_waterfall_scene_get_path(bl_canvas_get_request(page->canvas).previous);
  if (!path || path->pieces->len == 0)
    return;
  bl_session_mark_path(session, path);
  bl_session_reveal(session, bl_span_with_margins(path->span),
                    g_array_index(path->pieces, BlPathPiece, 0).process);
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_WATERFALL_PAGE(page)->canvas);
}

static BlPage *create(BlSession *session) {
  BlWaterfallPage *page = g_object_new(bl_waterfall_page_get_type(), NULL);
  page->options.range = bl_session_get_range(session);
  page->canvas = bl_canvas_new(session, &bl_waterfall_view, BL_CHANGE_FIGURES);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_time_gestures_attach(page->canvas, click, page);
  bl_key_cursor_attach(page->canvas, click, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  GtkBox *controls = bl_look_new_controls();
  page->rank = GTK_SPIN_BUTTON(gtk_spin_button_new_with_range(1, LAST_RANK, 1));
  bl_look_set_accessible_label(page->rank, "Which request, the slowest first");
  g_signal_connect_swapped(page->rank, "value-changed", G_CALLBACK(apply_options), page);
  gtk_box_append(controls, gtk_label_new("Number by latency"));
  gtk_box_append(controls, GTK_WIDGET(page->rank));
  gtk_widget_add_css_class(
      bl_look_add_button(controls, "Show on _Timeline", NULL, G_CALLBACK(show_on_timeline), page),
      "suggested-action");
  bl_page_set_up(BL_PAGE(page), session,
                 bl_look_above_controls(bl_canvas_with_scrollbar(page->canvas), controls), NULL);
  apply_options(page);
  return BL_PAGE(page);
}

static void bl_waterfall_page_class_init(BlWaterfallPageClass *class) {
  BL_PAGE_CLASS(class)->aim = aim;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_waterfall_page_init(BlWaterfallPage *page) {
}

const BlPageInfo bl_waterfall_page_info = {
    "waterfall", "One request", "Click a sentence for its function, or a row for its process", create};
