/* One page to share, which needs no network: the summary, the findings and the main pictures. */
#pragma once

#include "core/store/workspace.h"

bool bl_html_write(BlWorkspace *workspace, BlSpan range, const char *path, GError **error);
