#pragma once

#include "ui/pages/page.h"

/* `page` is the one named "changes". */
void bl_changes_page_compare_with(BlPage *base, BlWorkspace *other);
