/* Sorting numbers by the million, where a comparison for each step is too slow. */
#pragma once

#include <glib.h>

/* Of int64_t, the smallest first. */
void bl_sort_numbers(GArray *numbers);
