/* The Memory page. */
#include "ui/pages/page.h"

#include "core/features/memory/views/views.h"
#include "ui/widgets/key-cursor.h"
#include "ui/widgets/look.h"
#include "ui/widgets/time-gestures.h"

G_DECLARE_FINAL_TYPE(BlMemoryPage, bl_memory_page, BL, MEMORY_PAGE, BlPage)

struct _BlMemoryPage {
  BlPage parent;
  BlCanvas *canvas;
};

G_DEFINE_FINAL_TYPE(BlMemoryPage, bl_memory_page, BL_TYPE_PAGE)

static void click(gpointer page, BlHit hit, GdkModifierType modifiers) {
  if (hit.kind == BL_HIT_LINK)
    bl_session_set_focus(bl_page_get_session(page), hit.id);
}

static gboolean press_key(BlMemoryPage *page, guint key) {
  return bl_canvas_press_key(page->canvas, key);
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_MEMORY_PAGE(page)->canvas);
}

static BlPage *create(BlSession *session) {
  BlMemoryPage *page = g_object_new(bl_memory_page_get_type(), NULL);
  page->canvas = bl_canvas_new(session, &bl_memory_view, BL_CHANGE_RANGE | BL_CHANGE_FIGURES);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_time_gestures_attach(page->canvas, click, page);
  bl_key_cursor_attach(page->canvas, click, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  bl_page_set_up(BL_PAGE(page), session, bl_canvas_with_scrollbar(page->canvas), NULL);
  return BL_PAGE(page);
}

static void bl_memory_page_class_init(BlMemoryPageClass *class) {
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_memory_page_init(BlMemoryPage *page) {
}

const BlPageInfo bl_memory_page_info = {
    "memory", "Memory", "The largest growth comes first · Click a row to inspect its process · Drag to zoom",
    create};
