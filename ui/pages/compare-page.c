/* The Compare page: the chosen processes, or a word on how to choose some. */
#include "ui/pages/lanes-page.h"

#include "core/features/processes/views/views.h"

G_DECLARE_FINAL_TYPE(BlComparePage, bl_compare_page, BL, COMPARE_PAGE, BlLanesPage)

struct _BlComparePage {
  BlLanesPage parent;
};

G_DEFINE_FINAL_TYPE(BlComparePage, bl_compare_page, BL_TYPE_LANES_PAGE)

static void update(BlPage *page, BlChange changes) {
  bool has_chosen = bl_id_set_count(bl_session_get_selection(bl_page_get_session(page))) > 0;
  bl_page_explain(
      page, has_chosen ? NULL : "Choose Processes to Compare",
      "Tick them on the Timeline, or click, Ctrl+click and Shift+click them there or in the Table.");
}

static uint32_t count_lanes(BlLanesPage *page) {
  return bl_id_set_count(bl_session_get_selection(bl_page_get_session(BL_PAGE(page))));
}

static BlLane get_lane(BlLanesPage *page, uint32_t position) {
  return (BlLane){.actor =
                      bl_id_set_nth(bl_session_get_selection(bl_page_get_session(BL_PAGE(page))), position)};
}

static BlPage *create(BlSession *session) {
  BlLanesPage *page = g_object_new(bl_compare_page_get_type(), NULL);
  bl_lanes_page_set_up(page, session, &bl_compare_view, NULL);
  return BL_PAGE(page);
}

static void bl_compare_page_class_init(BlComparePageClass *class) {
  BL_PAGE_CLASS(class)->update = update;
  BL_LANES_PAGE_CLASS(class)->count_lanes = count_lanes;
  BL_LANES_PAGE_CLASS(class)->get_lane = get_lane;
}

static void bl_compare_page_init(BlComparePage *page) {
}

const BlPageInfo bl_compare_page_info = {
    "compare", "Compare", "Drag to zoom · Click a process to inspect it · Untick it to take it out", create};
