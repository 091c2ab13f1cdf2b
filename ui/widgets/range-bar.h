/* The bar of the whole recording, and under it the range as text that can be edited. */
#pragma once

#include "ui/session/session.h"

#include <gtk/gtk.h>

#define BL_TYPE_RANGE_BAR (bl_range_bar_get_type())
G_DECLARE_FINAL_TYPE(BlRangeBar, bl_range_bar, BL, RANGE_BAR, GtkBox)

BlRangeBar *bl_range_bar_new(BlSession *session);

/* Puts a page's own controls at the end of the bar. */
void bl_range_bar_set_tools(BlRangeBar *bar, GtkWidget *tools);
