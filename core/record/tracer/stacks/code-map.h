/* Names addresses in the code that the JIT has made for x86-64, with no symbols. Each function follows a
 * header with its module, name and arity. One thread uses this at a time. */
#pragma once

#include "core/record/tracer/stacks/copy.h"

/* What the call before a return address is to. */
typedef enum {
  CALL_TO_FUNCTION, /* which may be a NIF, or a BIF that has a function of its own */
  CALL_TO_BIF,
  CALL_TO_RECEIVE, /* for the next message in the mailbox */
  CALL_TO_RUNTIME, /* any other work of the VM's */
} CallKind;

typedef struct {
  CallKind kind;
  Mfa bif;
} Call;

/* False if there is no memory, or the VM's table of BIFs is not found. */
bool code_map_start(ErlNifEnv *env);
void code_map_release(void);

/* Code can be purged and its addresses used again, so what it remembers is checked as this time goes on. */
void code_map_set_time(int64_t now_ns);

bool code_map_has(uintptr_t address);

/* False for an address in no function, such as one in the code that all functions share. */
bool code_map_find_function(uintptr_t address, Mfa *function);

Call code_map_find_call(uintptr_t return_address);

/* Whether this is the return from the step past a message that did not match. */
bool code_map_skips_message(uintptr_t return_address);

/* Whether the code from here on takes the Erlang stack back from rbp, and not from the Process. */
bool code_map_keeps_stack_in_rbp(uintptr_t address);
