#pragma once

#include "core/export/table.h"
#include "core/features/diagnosis/comparison.h"

/* Text has the largest few changes of each measure, and the other formats have all. */
bool bl_differences_write(const BlComparison *comparison, BlTableFormat format, const char *path,
                          GError **error);
