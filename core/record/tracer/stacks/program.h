/* The VM's own executable, as it is loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Calls `search` on the words of each segment of its data, until that gives true. */
bool program_search_data(bool (*search)(const uintptr_t *words, size_t count, void *data), void *data);
