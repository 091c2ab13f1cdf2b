/* All that the window shows of one session: the sidebar, the range, the pages and the inspector. */
#pragma once

#include "ui/inspector/inspector.h"
#include "ui/pages/page.h"

#define BL_TYPE_WORKBENCH (bl_workbench_get_type())
G_DECLARE_FINAL_TYPE(BlWorkbench, bl_workbench, BL, WORKBENCH, AdwBin)

BlWorkbench *bl_workbench_new(BlSession *session);
BlPage *bl_workbench_get_page(BlWorkbench *workbench);
BlInspector *bl_workbench_get_inspector(BlWorkbench *workbench);

/* Gives a page its target, now or when it is first shown. */
void bl_workbench_aim(BlWorkbench *workbench, const char *name, GVariant *target);

/* Whether the page that it shows can follow a workspace that grows. */
bool bl_workbench_can_follow(BlWorkbench *workbench);

void bl_workbench_go_to_section(BlWorkbench *workbench, int section);
void bl_workbench_show_inspector(BlWorkbench *workbench, bool is_shown);
