/* Opens a source file in the user's editor: that of $VISUAL or $EDITOR, or else the desktop's. */
#pragma once

#include "core/features/code/source.h"

bool bl_editor_open(const BlSource *source, GError **error);
