/* The options of a recording, as a form. It looks for local nodes by itself. */
#pragma once

#include "core/record/plan.h"

#include <adwaita.h>

#define BL_TYPE_RECORD_FORM (bl_record_form_get_type())
G_DECLARE_FINAL_TYPE(BlRecordForm, bl_record_form, BL, RECORD_FORM, AdwBin)

/* `output` is the workspace to write. */
BlRecordPlan *bl_record_form_dup_plan(BlRecordForm *form, char **output, GError **error);
