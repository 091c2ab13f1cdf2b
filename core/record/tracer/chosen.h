/* The processes whose calls are kept, when that is one of every N with the same entry point. */
#pragma once

#include "core/record/tracer/state.h"

bool chosen_start(void);
void chosen_release(void);

/* Counts a process, and chooses it if its turn has come. */
void chosen_consider(Term pid, uint32_t entry_point);

void chosen_add(Term pid);
void chosen_remove(Term pid);
bool chosen_has(Term pid);
