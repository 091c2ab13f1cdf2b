#pragma once

#include "core/analysis/comparison.h"
#include "core/export/table.h"

/* Text has the largest few changes of each measure, and the other formats have all. */
bool bl_differences_write(const BlComparison *comparison, BlTableFormat format, const char *path,
                          GError **error);
