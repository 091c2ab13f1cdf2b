#pragma once

#include <glib.h>
#include <stdbool.h>

/* Shows the window, with these inputs open if there are any, and returns when it is closed. */
bool bl_application_run(const char *const *inputs, GError **error);
