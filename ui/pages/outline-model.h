/* A BlOutline as the list and the selection of a GtkColumnView. An item is only a position, made when it
 * is asked for. A new outline changes just the length of the list, so the view keeps its place and the UI
 * thread's work follows the rows on screen. */
#pragma once

#include "core/features/processes/outline.h"
#include "ui/session/session.h"
#include "ui/widgets/row-count.h"

#include <gtk/gtk.h>

#define BL_TYPE_OUTLINE_MODEL (bl_outline_model_get_type())
G_DECLARE_FINAL_TYPE(BlOutlineModel, bl_outline_model, BL, OUTLINE_MODEL, BlRowCount)

BlOutlineModel *bl_outline_model_new(BlSession *session);

/* NULL at first. */
BlOutline *bl_outline_model_get(BlOutlineModel *model);
void bl_outline_model_take(BlOutlineModel *model, BlOutline *outline);
