/* The VM's C functions that wait for a lock. They are found by the symbols of its executable, so a VM that
 * has neither a symbol table nor exports shows no locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void lock_code_find(void);

/* `is_calling` if the frame is not the innermost. */
bool lock_code_has(uintptr_t function, bool is_calling);
