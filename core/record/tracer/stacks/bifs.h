/* Names a BIF by its C function, from the VM's own table. So it needs no symbols. */
#pragma once

#include "core/record/tracer/stacks/copy.h"

bool bifs_find_table(ErlNifEnv *env);

/* Whether these bytes of code start with the address of a BIF, as the operand of a `mov`. */
bool bifs_find_at(const uint8_t *code, size_t size, Mfa *bif);
