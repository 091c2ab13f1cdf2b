/* A page that is a canvas of lanes: choosing processes in it by pointer and keyboard, and exporting it. */
#pragma once

#include "ui/pages/page.h"
#include "ui/widgets/canvas.h"

#define BL_TYPE_LANES_PAGE (bl_lanes_page_get_type())
G_DECLARE_DERIVABLE_TYPE(BlLanesPage, bl_lanes_page, BL, LANES_PAGE, BlPage)

struct _BlLanesPageClass {
  BlPageClass parent;
  /* The lanes that positions count. */
  uint32_t (*count_lanes)(BlLanesPage *page);
  BlLane (*get_lane)(BlLanesPage *page, uint32_t position);
  void (*toggle_fold)(BlLanesPage *page, uint32_t key);
  void (*toggle_stack)(BlLanesPage *page, uint32_t process); /* may be NULL */
};

/* A view that needs a selection shows just that, so there a plain click only inspects. */
void bl_lanes_page_set_up(BlLanesPage *page, BlSession *session, const BlView *view, GtkWidget *tools);

BlCanvas *bl_lanes_page_get_canvas(BlLanesPage *page);

/* The lanes have a new order, with the inspected process at `position`. If it was in view it stays so. */
void bl_lanes_page_follow_order(BlLanesPage *page, uint32_t position);
void bl_lanes_page_forget_cursor(BlLanesPage *page);
