/* Finds what a process really runs, under the wrappers that OTP and Elixir spawn it with. */
#pragma once

#include "core/import/interner.h"

typedef struct {
  uint32_t function;
  uint32_t behaviour; /* a text */
  uint32_t requester; /* an address: the process on another node that net_kernel spawned it for; or 0 */
} BlEntryPoint;

/* `spawn_data` is {M, F, Arguments} or {M, F, Arity}. */
BlEntryPoint bl_entry_point_find(BlInterner *interner, BlTerm spawn_data);

/* An Elixir task gets its job in its first message, not in its spawn. 0 for any other message. */
uint32_t bl_entry_point_of_task(BlInterner *interner, BlTerm message);
