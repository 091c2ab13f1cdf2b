/* The options of a recording, as a form. It looks for local nodes by itself. */
#pragma once

#include "core/record/options/plan.h"

#include <adwaita.h>

#define BL_TYPE_RECORD_FORM (bl_record_form_get_type())
G_DECLARE_FINAL_TYPE(BlRecordForm, bl_record_form, BL, RECORD_FORM, AdwBin)

/* A watch is asked for less, since it has switches. */
void bl_record_form_set_up(BlRecordForm *form, bool is_for_watch);

/* Unfolds the field of the option with this name, and gives it the keyboard. */
void bl_record_form_ask_for(BlRecordForm *form, const char *option);

/* `output` is the workspace to write, or the folder that a watch saves into. */
bool bl_record_form_read(BlRecordForm *form, BlRecordOptions *options, char **output, GError **error);
