/* The What if page and its picture, and the options that they share with the report. */
#pragma once

#include "core/features/what-if/prediction.h"
#include "core/views/view.h"

/* Its options are a BlWhatIf. A hit is a BL_HIT_ROUTE with the place of a change among the best, or a
 * BL_HIT_SECTION with a number of schedulers. */
extern const BlView bl_what_if_view;

/* NULL if there are not that many. */
const BlWhatIf *bl_what_if_scene_get_change(const BlScene *scene, guint index);

extern const BlFlag bl_what_if_flags[];

bool bl_what_if_read_flags(const BlFlags *flags, BlWhatIf *what_if, GError **error);

/* Fails with the reason why nothing can be predicted, if there is one. */
bool bl_baseline_check(const BlBaseline *baseline, BlReader *reader, GError **error);
