#include "core/import/trace-port/entry-point.h"

enum { MAX_ARGUMENTS = 7, MAX_WRAPPERS = 16 };

/* A call that is being unwrapped. */
typedef struct {
  BlFun fun;
  BlTerm arguments;     /* no bytes if they are not known */
  const char *callback; /* replaces the function's name */
  BlTerm behaviour;
  BlTerm requester;
} Call;

/* The recorder writes a closure as {'$fun', Module, Name, Arity}, since it holds the program's data. */
static bool become_fun(Call *call, BlTerm fun, BlTerm arguments) {
  BlFun inner;
  BlTerm parts[4];
  bool is_spelled_out = bl_term_is_tagged(fun, 4, "$fun") && bl_term_tuple(fun, parts, 4);
  if (is_spelled_out ? !bl_term_name_function(parts + 1, &inner) : !bl_term_fun(fun, &inner))
    return false;
  call->fun = inner;
  call->arguments = arguments;
  return true;
}

/* Three neighbouring terms: a module, a function and a list of arguments. */
static bool become_call(Call *call, const BlTerm *parts) {
  int64_t arity = bl_term_list(parts[2], NULL, 0);
  if (arity < 0 || !bl_term_is_atom(parts[0]) || !bl_term_is_atom(parts[1]))
    return false;
  call->fun = (BlFun){.module = parts[0], .function = parts[1], .arity = (uint32_t)arity};
  call->arguments = parts[2];
  return true;
}

static bool become_mfa(Call *call, BlTerm mfa) {
  BlFun inner;
  BlTerm arguments;
  if (!bl_term_mfa(mfa, &inner, &arguments))
    return false;
  call->fun = inner;
  call->arguments = arguments;
  return true;
}

static bool become_callback(Call *call, BlTerm module, const char *name, uint32_t arity) {
  if (!bl_term_is_atom(module))
    return false;
  call->fun = (BlFun){.module = module, .arity = arity};
  call->callback = name;
  return true;
}

static bool become_behaviour(Call *call, BlTerm behaviour, BlTerm module, BlTerm argument) {
  BlTerm parts[3];
  call->behaviour = behaviour;
  if (bl_term_is(module, "no callback module"))
    return become_callback(call, behaviour, "init_it", 6);
  if (bl_term_is(module, "Elixir.Agent.Server") &&
      (become_fun(call, argument, (BlTerm){0}) || become_mfa(call, argument)))
    return true;
  if (bl_term_is(module, "supervisor") && bl_term_tuple(argument, parts, 3) == 3) {
    call->behaviour = module;
    module = parts[1];
  } else if (bl_term_is(module, "supervisor_bridge") && bl_term_list(argument, parts, 3) == 3) {
    call->behaviour = module;
    module = parts[0];
  }
  return become_callback(call, module, "init", 1);
}

static bool is_call_of(const Call *call, const char *module, const char *function) {
  return bl_term_is(call->fun.module, module) && bl_term_is(call->fun.function, function);
}

static bool unwrap(Call *call) {
  BlTerm arguments[MAX_ARGUMENTS];
  if (!call->fun.function.bytes || !call->arguments.bytes)
    return false;
  int64_t count = bl_term_list(call->arguments, arguments, MAX_ARGUMENTS);
  if (is_call_of(call, "erlang", "apply"))
    return count == 2 ? become_fun(call, arguments[0], arguments[1])
                      : count == 3 && become_call(call, arguments);
  if (is_call_of(call, "proc_lib", "init_p"))
    return count == 3 ? become_fun(call, arguments[2], (BlTerm){0})
                      : count == 5 && become_call(call, arguments + 2);
  if (is_call_of(call, "gen", "init_it") && (count == 6 || count == 7))
    return become_behaviour(call, arguments[0], arguments[count - 3], arguments[count - 2]);
  if (is_call_of(call, "erts_internal", "spawn_init") || is_call_of(call, "erts_internal", "dist_spawn_init"))
    return count == 1 && become_mfa(call, arguments[0]);
  if (is_call_of(call, "Elixir.Task.Supervised", "noreply"))
    return count > 0 && count <= MAX_ARGUMENTS && become_mfa(call, arguments[count - 1]);
  if (!is_call_of(call, "net_kernel", "spawn_func") || count != 6)
    return false;
  bl_term_tuple(arguments[1], &call->requester, 1);
  return become_call(call, arguments + 2);
}

BlEntryPoint bl_entry_point_find(BlInterner *interner, BlTerm spawn_data) {
  Call call = {0};
  if (!become_mfa(&call, spawn_data))
    return (BlEntryPoint){0};
  for (int depth = 0; depth < MAX_WRAPPERS && unwrap(&call);)
    depth++;
  uint32_t function = call.callback
                          ? bl_intern_function_of(interner, call.fun.module, call.callback, call.fun.arity)
                          : bl_intern_fun(interner, &call.fun);
  return (BlEntryPoint){function, call.behaviour.bytes ? bl_intern_atom(interner, call.behaviour) : 0,
                        call.requester.bytes ? bl_intern_pid(interner, call.requester) : 0};
}

uint32_t bl_entry_point_of_task(BlInterner *interner, BlTerm message) {
  BlTerm parts[6];
  BlPid owner;
  /* Later versions of Elixir put one more element before the job. */
  int64_t count = bl_term_tuple(message, NULL, 0);
  if (count < 5 || count > 6 || bl_term_tuple(message, parts, 6) != count || !bl_term_pid(parts[0], &owner))
    return 0;
  return bl_entry_point_find(interner, parts[count - 1]).function;
}
