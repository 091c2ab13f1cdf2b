/* The Overview page. */
#include "ui/pages/evidence.h"

#include "core/features/diagnosis/views/views.h"
#include "ui/widgets/key-cursor.h"
#include "ui/widgets/look.h"
#include "ui/widgets/time-gestures.h"

G_DECLARE_FINAL_TYPE(BlOverviewPage, bl_overview_page, BL, OVERVIEW_PAGE, BlPage)

struct _BlOverviewPage {
  BlPage parent;
  BlCanvas *canvas;
};

G_DEFINE_FINAL_TYPE(BlOverviewPage, bl_overview_page, BL_TYPE_PAGE)

static void click(gpointer page, BlHit hit, GdkModifierType modifiers) {
  BlSession *session = bl_page_get_session(page);
  BlScene *shown = bl_canvas_get_request(BL_OVERVIEW_PAGE(page)->canvas).previous;
  g_autoptr(BlScene) scene = shown ? bl_scene_ref(shown) : NULL;
  const BlFindings *findings = bl_overview_scene_get_findings(scene);
  if (hit.kind == BL_HIT_FINDING && findings && hit.id < findings->list->len)
    bl_evidence_show_finding(page, session, bl_findings_get(findings, hit.id));
  else if (hit.kind == BL_HIT_FUNCTION && findings)
    bl_evidence_show_function(page, session, hit.id, findings->survey.lists[hit.position].profile);
  else if (hit.kind == BL_HIT_ROUTE && bl_overview_scene_get_route(scene))
    bl_page_open(page, "requests", g_variant_new_string(bl_overview_scene_get_route(scene)->name));
  else if (hit.kind == BL_HIT_HOLDER)
    bl_evidence_show_memory(session, hit.id);
  else if (hit.kind == BL_HIT_LINK || hit.kind == BL_HIT_SECTION)
    bl_session_reveal(session, bl_session_get_range(session), hit.id);
  else if (hit.kind == BL_HIT_MORE)
    bl_session_set_page(session, "findings");
}

static gboolean press_key(BlOverviewPage *page, guint key, guint code, GdkModifierType modifiers) {
  if (modifiers & (GDK_ALT_MASK | GDK_CONTROL_MASK))
    return FALSE;
  if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    bl_key_cursor_step(page->canvas, key == GDK_KEY_Up ? -1 : 1);
  else if (key == GDK_KEY_Return)
    click(page, bl_canvas_get_next_hit(page->canvas), 0);
  else
    return bl_canvas_press_key(page->canvas, key);
  return TRUE;
}

static void follow_state(BlOverviewPage *page) {
  BlWorkspaceState state = bl_session_get_state(bl_page_get_session(BL_PAGE(page)));
  BlOverviewOptions options = {state == BL_WORKSPACE_IMPORTING, state == BL_WORKSPACE_LIVE};
  bl_canvas_take_options(page->canvas, g_bytes_new(&options, sizeof options));
}

static void update(BlPage *page, BlChange changes) {
  if (changes & BL_CHANGE_WORKSPACE)
    follow_state(BL_OVERVIEW_PAGE(page));
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_OVERVIEW_PAGE(page)->canvas);
}

static BlPage *create(BlSession *session) {
  BlOverviewPage *page = g_object_new(bl_overview_page_get_type(), NULL);
  page->canvas = bl_canvas_new(session, &bl_overview_view, BL_CHANGE_RANGE | BL_CHANGE_NOTES);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_time_gestures_attach(page->canvas, click, page);
  bl_key_cursor_attach(page->canvas, click, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  bl_page_set_up(BL_PAGE(page), session, bl_canvas_with_scrollbar(page->canvas), NULL);
  follow_state(page);
  return BL_PAGE(page);
}

static void bl_overview_page_class_init(BlOverviewPageClass *class) {
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_overview_page_init(BlOverviewPage *page) {
}

const BlPageInfo bl_overview_page_info = {
    "overview", "Overview",
    "Click a finding or a row for its evidence · Drag across a graph to zoom · Ctrl+K finds anything",
    create};
