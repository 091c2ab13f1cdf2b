/* The main window. It shows the welcome page, an import under way, or one session. */
#pragma once

#include "core/load/load.h"
#include "ui/live/live.h"
#include "ui/window/workbench.h"

#define BL_TYPE_WINDOW (bl_window_get_type())
G_DECLARE_FINAL_TYPE(BlWindow, bl_window, BL, WINDOW, GtkApplicationWindow)

/* For every recording that a window opens. Each may be NULL. */
typedef struct {
  const char *topology;
  const char *page; /* one that there is */
} BlWindowOptions;

BlWindow *bl_window_new(GtkApplication *application, BlWindowOptions options);
GMenuModel *bl_window_get_menus(BlWindow *window);

/* What was open stays so until there is something of the new recording to show. */
void bl_window_open(BlWindow *window, const BlLoadRequest *request);

/* Opens another recording beside the session's, as the one before it. */
void bl_window_compare_with(BlWindow *window, const BlLoadRequest *request);

/* Takes the switches, in place of what is open. The history is saved into `folder`. */
void bl_window_watch(BlWindow *window, BlWatchSwitches *switches, const char *folder);

/* NULL unless it watches. */
BlLive *bl_window_get_live(BlWindow *window);

/* For an action that needs a whole workspace. If the session's is still growing, this gives true, pauses a
 * watch, and activates the action again once the workspace is whole. */
bool bl_window_defer(BlWindow *window, GSimpleAction *action);

/* Both are NULL while nothing is open. */
BlSession *bl_window_get_session(BlWindow *window);
BlWorkbench *bl_window_get_workbench(BlWindow *window);

void bl_window_search_for(BlWindow *window, const char *text);

GSimpleAction *bl_window_get_action(BlWindow *window, const char *name);

/* A passing remark, and a failure that the user has to acknowledge. Neither is markup. */
void bl_window_say(BlWindow *window, const char *text);
void bl_window_complain(BlWindow *window, const char *heading, const char *text);
