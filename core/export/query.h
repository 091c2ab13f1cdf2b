#pragma once

#include "core/export/table.h"
#include "core/store/workspace.h"

/* Writes all that a user's SQL gives. */
bool bl_query_write(BlReader *reader, const char *text, BlTableFormat format, const char *path,
                    GError **error);
