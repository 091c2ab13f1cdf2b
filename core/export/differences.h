#pragma once

#include "core/export/table.h"
#include "core/features/diagnosis/comparison.h"

/* Text has the verdict, and of each measure the whole and its largest changes beyond noise. The other formats
 * have all. */
bool bl_differences_write(const BlComparison *comparison, BlTableFormat format, const char *path,
                          GError **error);
