/* What the pages of the code share: the controls that choose a profile and what counts in it, and saying why
 * a profile has nothing for a page. */
#pragma once

#include "ui/pages/page.h"

/* A row of controls, to which the page adds its own. The session's options are the same on every page. */
GtkBox *bl_code_controls_new(BlSession *session);

/* `follow` is called with the page whenever the control's `signal` comes. Returns the control. */
gpointer bl_code_controls_add(GtkBox *controls, GtkWidget *control, const char *signal,
                              const char *description, GCallback follow, gpointer page);

/* Whether the session's profile meets the need; if not, the page says why. */
bool bl_code_page_check(BlPage *page, BlCodeNeed need, const char *title);
