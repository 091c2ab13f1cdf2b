/* SD Erlang's calls that change which nodes are in an s_group. */
#pragma once

#include "core/import/interner.h"
#include "core/model/event.h"

/* `call` is {s_group, Function, Arguments}. Any other call leaves the event as it is. */
void bl_group_call_read(BlInterner *interner, BlTerm call, BlEvent *event);
