#pragma once

#include <glib.h>
#include <stdbool.h>

/* Shows the window, with these inputs open if there are any, and returns when it is closed.
 * `format` may be NULL. */
bool bl_application_run(const char *const *inputs, const char *format, GError **error);
