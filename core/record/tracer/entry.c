#include "core/record/tracer/entry.h"

#include "core/record/tracer/shape.h"
#include "core/term/tags.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 7, MOST_WRAPPERS = 8, FUN_TEXT_BYTES = 1100 };

/* A function, a fun, or neither; and the behaviour that it is started by, if there is one. */
typedef struct {
  Term module;
  Term function;
  Term fun;
  int arity;
  Term arguments; /* 0 if they are not known */
  Term behaviour;
  Term callback;
} Entry;

int count_arguments(ErlNifEnv *env, Term list) {
  int length = 0;
  for (Term head = 0; length < UINT8_MAX && enif_get_list_cell(env, list, &head, &list);)
    length++;
  return enif_is_empty_list(env, list) ? length : -1;
}

bool entry_is_call(ErlNifEnv *env, Term term) {
  const Term *parts = elements_of(env, term, 3);
  return parts && enif_is_atom(env, parts[0]) && enif_is_atom(env, parts[1]) &&
         count_arguments(env, parts[2]) >= 0;
}

/* Three neighbouring terms. A remote spawn has an arity in place of its arguments. */
static bool become_call(ErlNifEnv *env, Entry *entry, const Term *parts) {
  int arity = parts ? count_arguments(env, parts[2]) : -1;
  bool has_arguments = arity >= 0;
  if (!parts || !enif_is_atom(env, parts[0]) || !enif_is_atom(env, parts[1]) ||
      (!has_arguments && !enif_get_int(env, parts[2], &arity)))
    return false;
  *entry =
      (Entry){parts[0], parts[1], 0, arity, has_arguments ? parts[2] : 0, entry->behaviour, entry->callback};
  return true;
}

static bool become_fun(ErlNifEnv *env, Entry *entry, Term fun, int arity) {
  if (enif_is_fun(env, fun))
    *entry = (Entry){.fun = fun, .arity = arity, .behaviour = entry->behaviour, .callback = entry->callback};
  return entry->fun != 0;
}

/* A supervisor's own callback module is in its argument, and so is what an Elixir agent runs. */
static void become_behaviour(ErlNifEnv *env, Entry *entry, Term behaviour, Term module, Term argument) {
  const Term *parts = elements_of(env, argument, 3);
  *entry = (Entry){.behaviour = behaviour, .callback = module};
  if (module == atoms.supervisor && parts) {
    entry->behaviour = module;
    entry->callback = parts[1];
  } else if (module == atoms.supervisor_bridge &&
             enif_get_list_cell(env, argument, &entry->callback, &(Term){0})) {
    entry->behaviour = module;
  } else if (module == atoms.agent_server && !become_fun(env, entry, argument, 0)) {
    become_call(env, entry, parts);
  }
}

static bool unwrap(ErlNifEnv *env, Entry *entry) {
  Term arguments[MOST_ARGUMENTS] = {0};
  int count = entry->arity;
  if (!entry->arguments || count == 0 || count > MOST_ARGUMENTS)
    return false;
  Term list = entry->arguments;
  for (int i = 0; i < count; i++)
    enif_get_list_cell(env, list, &arguments[i], &list);
  if (entry->module == atoms.erlang && entry->function == atoms.apply)
    return count == 2 ? become_fun(env, entry, arguments[0], count_arguments(env, arguments[1]))
                      : count == 3 && become_call(env, entry, arguments);
  if (entry->module == atoms.proc_lib && entry->function == atoms.init_p)
    return count == 3 ? become_fun(env, entry, arguments[2], 0)
                      : count == 5 && become_call(env, entry, arguments + 2);
  if (entry->module == atoms.gen && entry->function == atoms.init_it && count >= 6) {
    become_behaviour(env, entry, arguments[0], arguments[count - 3], arguments[count - 2]);
    return true;
  }
  bool holds_call = (entry->module == atoms.erts_internal &&
                     (entry->function == atoms.spawn_init || entry->function == atoms.dist_spawn_init)) ||
                    (entry->module == atoms.task_supervised && entry->function == atoms.noreply);
  return holds_call && become_call(env, entry, elements_of(env, arguments[count - 1], 3));
}

static Entry find_entry(ErlNifEnv *env, Term call) {
  Entry entry = {0};
  become_call(env, &entry, elements_of(env, call, 3));
  for (int wrappers = 0; wrappers < MOST_WRAPPERS && unwrap(env, &entry);)
    wrappers++;
  return entry;
}

/* "#Fun<module.index.uniq>" is all that can be learnt of a closure without copying what it holds. */
static uint32_t print_and_hash(Term fun, char text[FUN_TEXT_BYTES]) {
  uint32_t hash = 0;
  enif_snprintf(text, FUN_TEXT_BYTES, "%T", fun);
  text[FUN_TEXT_BYTES - 1] = '\0';
  for (const char *at = text; *at; at++)
    hash = mix(hash, (uint8_t)*at);
  return hash;
}

static char *cut_at_last_dot(char *text) {
  char *dot = strrchr(text, '.');
  if (!dot)
    return text;
  *dot = '\0';
  return dot + 1;
}

/* The agent finds the real name by {ModuleText, Index, Uniq, Arity}. */
static void report_closure(Writer *writer, const char *module, const char *index, const char *uniq,
                           int arity) {
  ErlNifEnv *env = writer->env;
  Term name = 0;
  memcpy(enif_make_new_binary(env, strlen(module), &name), module,
         strlen(module)); /* NOLINT(bugprone-not-null-terminated-result) */
  writer_send_report(writer, atoms.lambda,
                     enif_make_tuple4(env, name, enif_make_long(env, strtol(index, NULL, 10)),
                                      enif_make_long(env, strtol(uniq, NULL, 10)),
                                      enif_make_int(env, arity)));
}

/* {'$fun', Module, 'fun-Index', Arity}, or an external fun as it is. */
static void put_fun(Writer *writer, Term fun, int arity) {
  char text[FUN_TEXT_BYTES];
  uint32_t hash = print_and_hash(fun, text);
  if (strncmp(text, "#Fun<", strlen("#Fun<")) != 0) {
    writer_put_name(writer, fun);
    return;
  }
  char *module = text + strlen("#Fun<");
  const char *uniq = cut_at_last_dot(module);
  const char *index = cut_at_last_dot(module);
  arity = arity > 0 ? arity : 0;
  if (writer->named_funs[hash % REPORTS_REMEMBERED] != hash && writer_may_report(writer)) {
    writer->named_funs[hash % REPORTS_REMEMBERED] = hash;
    report_closure(writer, module, index, uniq, arity);
  }
  PUT(writer, BL_TAG_TUPLE, 4);
  writer_put_name(writer, atoms.fun);
  shape_put_atom(writer, "", module);
  shape_put_atom(writer, "fun-", index);
  writer_put_integer(writer, arity);
}

static void put_function(Writer *writer, const Entry *entry) {
  if (entry->fun) {
    put_fun(writer, entry->fun, entry->arity);
  } else if (entry->module) {
    PUT(writer, BL_TAG_TUPLE, 3);
    shape_put_term(writer, entry->module);
    shape_put_term(writer, entry->function);
    writer_put_integer(writer, entry->arity);
  } else {
    writer_put_integer(writer, 0);
  }
}

static void begin_call(Writer *writer, Term module, Term function, uint8_t arity) {
  PUT(writer, BL_TAG_TUPLE, 3);
  writer_put_name(writer, module);
  writer_put_name(writer, function);
  PUT(writer, BL_TAG_LIST, 0, 0, 0, arity);
}

void entry_put(Writer *writer, Term call) {
  Entry entry = find_entry(writer->env, call);
  if (entry.behaviour) {
    begin_call(writer, atoms.gen, atoms.init_it, 6);
    shape_put_term(writer, entry.behaviour);
    PUT(writer, BL_TAG_NIL, BL_TAG_NIL);
    shape_put_term(writer, entry.callback);
    put_function(writer, &entry);
    PUT(writer, BL_TAG_NIL, BL_TAG_NIL);
  } else if (entry.fun) {
    begin_call(writer, atoms.erlang, atoms.apply, 2);
    put_function(writer, &entry);
    PUT(writer, BL_TAG_NIL, BL_TAG_NIL);
  } else {
    put_function(writer, &entry);
  }
}

uint32_t entry_hash(Writer *writer, Term call) {
  Entry entry = find_entry(writer->env, call);
  char text[FUN_TEXT_BYTES];
  uint32_t hash = entry.fun ? print_and_hash(entry.fun, text)
                            : mix(mix(mix(0, entry.module), entry.function), (uint64_t)entry.arity);
  return mix(hash, entry.callback);
}
