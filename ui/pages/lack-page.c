#include "ui/pages/lack-page.h"

struct _BlLackPage {
  BlPage parent;
};

G_DEFINE_FINAL_TYPE(BlLackPage, bl_lack_page, BL_TYPE_PAGE)

BlPage *bl_lack_page_new(BlSession *session, const char *title, const char *lack, const char *option) {
  BlPage *page = g_object_new(bl_lack_page_get_type(), NULL);
  g_autofree char *heading = g_strconcat(title, ": No Data", NULL);
  g_autofree char *action = g_strconcat("win.record-with::", option, NULL);
  bl_page_set_up(page, session, adw_bin_new(), NULL);
  bl_page_explain(page, heading, lack);
  bl_page_set_hint(page, "");
  if (bl_session_is_live(session))
    bl_page_offer(page, "Turn On Full _Tracing", "win.live-trace");
  else
    bl_page_offer(page, "Record _It…", option ? action : "win.record");
  return page;
}

static void bl_lack_page_class_init(BlLackPageClass *class) {
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
}

static void bl_lack_page_init(BlLackPage *page) {
}
