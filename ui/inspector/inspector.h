/* The panel on the right: the inspected process, port or function, or else the recording as a whole. */
#pragma once

#include "ui/session/session.h"

#include <adwaita.h>

#define BL_TYPE_INSPECTOR (bl_inspector_get_type())
G_DECLARE_FINAL_TYPE(BlInspector, bl_inspector, BL, INSPECTOR, AdwBin)

BlInspector *bl_inspector_new(BlSession *session);

/* Where it looks for the source of a function. */
void bl_inspector_set_source_folder(BlInspector *inspector, const char *folder);

/* Opens the function of this exact name in the user's editor. It asks for the source folder if none is known.
 */
void bl_inspector_edit(BlInspector *inspector, const char *function);
