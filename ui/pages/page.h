/* What every page has: the session, a body or a message in its place, and controls for the range bar.
 * A page does its work only while it is shown. */
#pragma once

#include "core/export/convert.h"
#include "core/export/report.h"
#include "core/features/diagnosis/comparison.h"
#include "core/views/view.h"
#include "ui/session/session.h"
#include "ui/widgets/canvas.h"

#include <adwaita.h>

/* A picture, a table or a conversion, with its own references to all that it needs. */
typedef struct {
  const BlView *view;
  BlViewRequest *request;
  const BlReport *report;
  const BlFormat *conversion; /* of the session's range and selection */
  GArray *actors;             /* NULL for everyone */
  BlPath *path;               /* for a report of one; NULL for that of the session's range */
  BlComparison *comparison;
  char *sql;
  bool is_html;
  BlSpan range; /* of that */
} BlExportable;

BlExportable bl_exportable_of_canvas(BlCanvas *canvas);

#define BL_TYPE_PAGE (bl_page_get_type())
G_DECLARE_DERIVABLE_TYPE(BlPage, bl_page, BL, PAGE, AdwBin)

struct _BlPageClass {
  AdwBinClass parent;
  /* Gets all that has changed since it was last called. May be NULL. */
  void (*update)(BlPage *page, BlChange changes);
  /* Whether it goes on with the session's new workspace. A page without this is made anew, and pauses a
   * watch. */
  bool (*stays)(BlPage *page);
  /* Takes what it is to show, from bl_page_open(). May be NULL. */
  void (*aim)(BlPage *page, GVariant *target);
  void (*select_all)(BlPage *page);
  BlExportable (*export)(BlPage *page);
};

typedef struct {
  const char *name;
  const char *title;
  const char *hint; /* for the status bar */
  BlPage *(*create)(BlSession *session);
} BlPageInfo;

/* For subclasses. `tools` may be NULL. */
void bl_page_set_up(BlPage *page, BlSession *session, GtkWidget *body, GtkWidget *tools);

/* Shows the message in place of the body; a NULL title brings the body back. */
void bl_page_explain(BlPage *page, const char *title, const char *text);

/* Puts a button under the message. `action` is a detailed name. */
void bl_page_offer(BlPage *page, const char *label, const char *action);

/* In place of its BlPageInfo's. It is not copied. */
void bl_page_set_hint(BlPage *page, const char *hint);
const char *bl_page_get_hint(BlPage *page);

/* Has the window go to a page, which is given the target. `from` is any widget in the window. */
void bl_page_open(gpointer from, const char *name, GVariant *target);

/* For BlPageClass.stays. */
bool bl_page_always_stays(BlPage *page);

BlSession *bl_page_get_session(BlPage *page);
GtkWidget *bl_page_get_tools(BlPage *page);
bool bl_page_has_content(BlPage *page);
void bl_page_focus_body(BlPage *page);
