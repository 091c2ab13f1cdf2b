/* All that the window shows of one session: the sidebar, the range, the pages and the inspector. */
#pragma once

#include "ui/pages/page.h"

#define BL_TYPE_WORKBENCH (bl_workbench_get_type())
G_DECLARE_FINAL_TYPE(BlWorkbench, bl_workbench, BL, WORKBENCH, AdwBin)

BlWorkbench *bl_workbench_new(BlSession *session);
BlPage *bl_workbench_get_page(BlWorkbench *workbench);
/* Whether the page that it shows can follow a watch. */
bool bl_workbench_can_follow(BlWorkbench *workbench);

void bl_workbench_show_inspector(BlWorkbench *workbench, bool is_shown);
