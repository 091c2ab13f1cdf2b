/* Asks what to record, shows it under way, and opens the result in the window. */
#pragma once

#include "ui/window/window.h"

/* Closing it stops a recording, which is still saved. For a watch it only asks, and the window goes on.
 * `option` names one of the recorder's to bring into view, and may be NULL. */
void bl_record_dialog_show(BlWindow *window, bool is_for_watch, const char *option);
