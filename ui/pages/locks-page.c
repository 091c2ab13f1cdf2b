/* The Locks page. */
#include "ui/pages/page.h"

#include "core/features/locks/views/views.h"
#include "ui/widgets/look.h"

G_DECLARE_FINAL_TYPE(BlLocksPage, bl_locks_page, BL, LOCKS_PAGE, BlPage)

struct _BlLocksPage {
  BlPage parent;
  BlCanvas *canvas;
};

G_DEFINE_FINAL_TYPE(BlLocksPage, bl_locks_page, BL_TYPE_PAGE)

static gboolean press_key(BlLocksPage *page, guint key) {
  return bl_canvas_press_key(page->canvas, key);
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_LOCKS_PAGE(page)->canvas);
}

static BlPage *create(BlSession *session) {
  BlLocksPage *page = g_object_new(bl_locks_page_get_type(), NULL);
  page->canvas = bl_canvas_new(session, &bl_locks_view, BL_CHANGE_FIGURES);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  bl_page_set_up(BL_PAGE(page), session, bl_canvas_with_scrollbar(page->canvas), NULL);
  return BL_PAGE(page);
}

static void bl_locks_page_class_init(BlLocksPageClass *class) {
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_locks_page_init(BlLocksPage *page) {
}

const BlPageInfo bl_locks_page_info = {
    "locks", "Locks", "The longest waits come first · Hover over a row for its histogram", create};
