/* The sidebar of sections, and the tabs of the current one. */
#pragma once

#include "ui/pages/sections.h"

typedef struct BlNavigator BlNavigator;

/* It fills both widgets, and lasts as long as the sidebar. */
BlNavigator *bl_navigator_attach(BlSession *session, GtkListBox *sidebar, GtkBox *tabs);

/* Goes to the page that the section last showed, or else to its first that has data. */
void bl_navigator_go_to_section(BlNavigator *navigator, int section);
