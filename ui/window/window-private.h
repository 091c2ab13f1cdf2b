#pragma once

#include "ui/window/opening.h"
#include "ui/window/window.h"

struct _BlWindow {
  GtkApplicationWindow parent;
  BlSession *session;
  BlWorkbench *workbench;
  BlOpening *opening;
  BlLive *live;
  GSimpleAction *deferred;
  const char *topology;   /* interned */
  const char *first_page; /* NULL for the one that suits each recording */
  AdwToast *toast;
  AdwWindowTitle *heading;
  GtkSearchEntry *search;
  GtkWidget *session_buttons;
  GtkSpinner *spinner;
  guint spinner_source;
  AdwToastOverlay *toasts;
  GtkStack *stack;
  GtkWidget *main_page;
  AdwBin *live_bar;
  AdwBin *content;
  AdwStatusPage *progress_page;
  GtkProgressBar *progress_bar;
  GtkWidget *import_bar; /* above a session that shows what has been imported so far */
  GtkProgressBar *import_progress;
  GMenuModel *menus;
  GMenu *page_menu;
  GMenu *table_menu;
  GMenu *format_menu;
};

/* Ends a watch. With no workspace it goes back to the welcome page. */
void bl_window_show_workspace(BlWindow *window, BlWorkspace *workspace, const char *page);

/* Advances the session, or starts one. */
void bl_window_show_snapshot(BlWindow *window, const BlSnapshot *snapshot);

/* A session on an import that is not whole ends too. */
void bl_window_stop_opening(BlWindow *window);
