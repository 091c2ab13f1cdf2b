#include "core/record/tracer/shape.h"

#include "core/term/tags.h"

#include <string.h>

enum { TERM_DEPTH = 3, CALL_DEPTH = 6, WIDTH = 7, BUDGET = 128, FUN_TEXT_BYTES = 1100 };

typedef struct {
  Writer *writer;
  int budget;
  bool keeps_calls;
  unsigned list_width;
} Shaping;

static void put_shape(Shaping *shaping, Term term, Term before, int depth);

static void put_blank(Writer *writer) {
  PUT(writer, BL_TAG_BYTE, 0);
}

/* "#Fun<module.index.uniq>", which is all that can be learnt of a closure without encoding what it holds.
 * Returns its length, or 0 for an external fun. */
static size_t print_closure(Term fun, char text[FUN_TEXT_BYTES]) {
  int length = enif_snprintf(text, FUN_TEXT_BYTES, "%T", fun);
  return length > 0 && length < FUN_TEXT_BYTES && text[0] == '#' ? (size_t)length : 0;
}

static uint32_t hash_text(const char *text) {
  uint32_t hash = 0;
  for (; *text; text++)
    hash = mix(hash, (uint8_t)*text);
  return hash;
}

static void put_atom_text(Writer *writer, const char *prefix, const char *text) {
  char atom[FUN_TEXT_BYTES + 16] = {BL_TAG_LONG_ATOM};
  size_t length = (size_t)enif_snprintf(atom + 3, sizeof atom - 3, "%s%s", prefix, text);
  atom[1] = (char)(length >> 8);
  atom[2] = (char)length;
  writer_put_spelling(writer, (const uint8_t *)atom, 3 + length);
}

static char *cut_at_last_dot(char *text) {
  char *dot = strrchr(text, '.');
  if (!dot)
    return text;
  *dot = '\0';
  return dot + 1;
}

/* {'$fun', Module, 'fun-Index', 0}. The agent is sent the fun once, and records its real name. */
static void put_fun(Writer *writer, Term fun) {
  char text[FUN_TEXT_BYTES];
  if (print_closure(fun, text) <= strlen("#Fun<")) {
    writer_put_name(writer, fun);
    return;
  }
  uint32_t hash = hash_text(text);
  if (writer->named_funs[hash % REPORTS_REMEMBERED] != hash && writer_may_report(writer)) {
    writer->named_funs[hash % REPORTS_REMEMBERED] = hash;
    writer_send_report(writer, atoms.lambda, fun);
  }
  char *module = text + strlen("#Fun<");
  cut_at_last_dot(module);
  const char *index = cut_at_last_dot(module);
  PUT(writer, BL_TAG_TUPLE, 4);
  writer_put_name(writer, atoms.fun);
  put_atom_text(writer, "", module);
  put_atom_text(writer, "fun-", index);
  put_blank(writer);
}

static void put_tuple(Shaping *shaping, Term term, int depth) {
  Writer *writer = shaping->writer;
  const Term *elements = NULL;
  int arity = 0;
  enif_get_tuple(writer->env, term, &arity, &elements);
  arity = arity < UINT8_MAX ? arity : UINT8_MAX;
  PUT(writer, BL_TAG_TUPLE, (uint8_t)arity);
  int index = 0;
  for (int i = 0; i < arity; i++) {
    /* Task.async_stream tags a reply with {Reference, Index}. */
    if (i == 1 && arity == 2 && enif_is_ref(writer->env, elements[0]) &&
        enif_get_int(writer->env, elements[1], &index))
      writer_put_integer(writer, index);
    else if (i < WIDTH)
      put_shape(shaping, elements[i], i > 0 ? elements[i - 1] : 0, depth - 1);
    else
      put_blank(writer);
  }
}

/* 0 for a list that is improper, or too long to be a function's arguments. */
static unsigned count_arguments(ErlNifEnv *env, Term list) {
  unsigned length = 0;
  for (Term head = 0; length < UINT8_MAX && enif_get_list_cell(env, list, &head, &list);)
    length++;
  return enif_is_empty_list(env, list) ? length : 0;
}

static void put_arguments(Shaping *shaping, Term list, unsigned length, int depth) {
  PUT(shaping->writer, BL_TAG_LIST, 0, 0, 0, (uint8_t)length);
  Term before = 0;
  Term head = 0;
  for (unsigned i = 0; enif_get_list_cell(shaping->writer->env, list, &head, &list); i++, before = head)
    if (i < shaping->list_width)
      put_shape(shaping, head, before, depth - 1);
    else
      put_blank(shaping->writer);
  PUT(shaping->writer, BL_TAG_NIL);
}

/* Arguments come after a function's name, or after a fun. */
static void put_list(Shaping *shaping, Term list, Term before, int depth) {
  Writer *writer = shaping->writer;
  Term head = 0;
  Term tail = 0;
  if (!enif_get_list_cell(writer->env, list, &head, &tail)) {
    PUT(writer, BL_TAG_NIL);
    return;
  }
  bool may_be_arguments = shaping->keeps_calls && depth > 0 && before &&
                          (enif_is_atom(writer->env, before) || enif_is_fun(writer->env, before));
  unsigned length = may_be_arguments ? count_arguments(writer->env, list) : 0;
  if (head == atoms.alias && enif_is_ref(writer->env, tail)) {
    PUT(writer, BL_TAG_LIST, 0, 0, 0, 1);
    writer_put_name(writer, head);
    writer_put_name(writer, tail);
  } else if (length > 0) {
    put_arguments(shaping, list, length, depth);
  } else {
    PUT(writer, BL_TAG_LIST, 0, 0, 0, 1, BL_TAG_BYTE, 0, BL_TAG_NIL);
  }
}

static void put_shape(Shaping *shaping, Term term, Term before, int depth) {
  Writer *writer = shaping->writer;
  ErlNifTermType type = shaping->budget-- > 0 ? enif_term_type(writer->env, term) : ERL_NIF_TERM_TYPE_INTEGER;
  if (type == ERL_NIF_TERM_TYPE_ATOM || type == ERL_NIF_TERM_TYPE_PID || type == ERL_NIF_TERM_TYPE_PORT ||
      type == ERL_NIF_TERM_TYPE_REFERENCE)
    writer_put_name(writer, term);
  else if (type == ERL_NIF_TERM_TYPE_TUPLE && depth > 0)
    put_tuple(shaping, term, depth);
  else if (type == ERL_NIF_TERM_TYPE_LIST)
    put_list(shaping, term, before, depth);
  else if (type == ERL_NIF_TERM_TYPE_FUN && shaping->keeps_calls)
    put_fun(writer, term);
  else if (type == ERL_NIF_TERM_TYPE_MAP)
    PUT(writer, BL_TAG_MAP, 0, 0, 0, 0);
  else if (type == ERL_NIF_TERM_TYPE_BITSTRING)
    PUT(writer, BL_TAG_BINARY, 0, 0, 0, 0);
  else
    put_blank(writer);
}

void shape_put_term(Writer *writer, Term term) {
  put_shape(&(Shaping){writer, BUDGET, false, WIDTH}, term, 0, TERM_DEPTH);
}

void shape_put_reason(Writer *writer, Term reason) {
  const Term *pair = elements_of(writer->env, reason, 2);
  Term module = 0;
  if (!pair || !enif_get_list_cell(writer->env, pair[1], &(Term){0}, &(Term){0}) ||
      !enif_get_map_value(writer->env, pair[0], atoms.struct_key, &module) ||
      !enif_is_atom(writer->env, module)) {
    shape_put_term(writer, reason);
    return;
  }
  PUT(writer, BL_TAG_TUPLE, 2);
  writer_put_name(writer, module);
  shape_put_term(writer, pair[1]);
}

void shape_put_call(Writer *writer, Term call) {
  put_shape(&(Shaping){writer, BUDGET, true, WIDTH}, call, 0, CALL_DEPTH);
}

void shape_put_note(Writer *writer, Term call) {
  put_shape(&(Shaping){writer, BUDGET + UINT8_MAX, true, UINT8_MAX}, call, 0, 1 + TERM_DEPTH);
}

void shape_put_message(Writer *writer, Term message) {
  const Term *elements = NULL;
  int arity = 0;
  bool is_job = enif_get_tuple(writer->env, message, &arity, &elements) && (arity == 5 || arity == 6) &&
                enif_is_pid(writer->env, elements[0]) && elements_of(writer->env, elements[arity - 1], 3);
  if (!is_job) {
    shape_put_term(writer, message);
    return;
  }
  PUT(writer, BL_TAG_TUPLE, (uint8_t)arity);
  for (int i = 0; i < arity - 1; i++)
    put_shape(&(Shaping){writer, BUDGET, false, WIDTH}, elements[i], 0, TERM_DEPTH - 1);
  shape_put_call(writer, elements[arity - 1]);
}

void shape_put_location(Writer *writer, Term location) {
  const Term *parts = elements_of(writer->env, location, 3);
  unsigned arity = 0;
  if (!parts || !enif_get_uint(writer->env, parts[2], &arity) || !enif_is_atom(writer->env, parts[0]) ||
      !enif_is_atom(writer->env, parts[1])) {
    shape_put_term(writer, location);
    return;
  }
  PUT(writer, BL_TAG_TUPLE, 3);
  writer_put_name(writer, parts[0]);
  writer_put_name(writer, parts[1]);
  writer_put_integer(writer, arity);
}

static uint32_t hash_fun(Term fun) {
  char text[FUN_TEXT_BYTES] = "";
  print_closure(fun, text);
  return hash_text(text);
}

static int read_arguments(Writer *writer, Term list, Term arguments[WIDTH]) {
  int count = 0;
  while (count < WIDTH && enif_get_list_cell(writer->env, list, &arguments[count], &list))
    count++;
  return count;
}

uint32_t shape_hash_entry_point(Writer *writer, Term call) {
  const Term *parts = elements_of(writer->env, call, 3);
  Term arguments[WIDTH];
  uint32_t hash = 0;
  for (int wrappers = 0; parts && wrappers < CALL_DEPTH; wrappers++) {
    Term module = parts[0];
    Term function = parts[1];
    int count = read_arguments(writer, parts[2], arguments);
    bool is_proc_lib = module == atoms.proc_lib && function == atoms.init_p;
    bool is_apply = module == atoms.erlang && function == atoms.apply;
    int fun = is_apply ? 0 : 2;
    hash = mix(mix(mix(0, module), function), (uint64_t)count);
    if ((is_apply && count == 2) || (is_proc_lib && count == 3))
      return enif_is_fun(writer->env, arguments[fun]) ? hash_fun(arguments[fun]) : hash;
    if (module == atoms.gen && function == atoms.init_it && count >= 6)
      return mix(0, arguments[count - 3]);
    parts = (is_apply && count == 3) || (is_proc_lib && count == 5) ? arguments + count - 3 : NULL;
  }
  return hash;
}
