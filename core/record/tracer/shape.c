#include "core/record/tracer/shape.h"

#include "core/record/tracer/entry.h"
#include "core/record/tracer/kind.h"
#include "core/term/tags.h"

#include <string.h>

/* The bound on names keeps every event far below the size of a block. */
enum { DEPTH = 3, WIDTH = 7, MOST_TERMS = 128, MOST_NAME_BYTES = 8000, LONGEST_ATOM_BYTES = 1100 };

/* Which atoms it keeps, beside a bare one and the first of each tuple. */
typedef enum { KEEP_NO_OTHERS, KEEP_STANDARD_REASONS, KEEP_ALL } Keep;

typedef struct {
  Writer *writer;
  Keep keep;
  int terms_left;
  int name_bytes_left;
} Shaping;

static void put_shape(Shaping *shaping, Term term, bool is_leading, int depth);

static Shaping begin_shape(Writer *writer, Keep keep) {
  return (Shaping){writer, keep, MOST_TERMS, MOST_NAME_BYTES};
}

static void put_blank(Writer *writer) {
  PUT(writer, BL_TAG_BYTE, 0);
}

void shape_put_atom(Writer *writer, const char *prefix, const char *text) {
  char atom[LONGEST_ATOM_BYTES + 16] = {BL_TAG_LONG_ATOM};
  size_t length = (size_t)enif_snprintf(atom + 3, sizeof atom - 3, "%s%s", prefix, text);
  length = length < sizeof atom - 4 ? length : sizeof atom - 4;
  atom[1] = (char)(length >> 8);
  atom[2] = (char)length;
  writer_put_spelling(writer, (const uint8_t *)atom, 3 + length);
}

bool shape_hides(Writer *writer, Term atom) {
  return is_listed(&settings.cookies, atom) || writer_know(writer, atom)->looks_like_cookie;
}

static bool keeps_atom(const Shaping *shaping, Term atom, bool is_leading) {
  bool is_wanted = is_leading || shaping->keep == KEEP_ALL ||
                   (shaping->keep == KEEP_STANDARD_REASONS && is_listed(&settings.standard_reasons, atom));
  return is_wanted && !shape_hides(shaping->writer, atom);
}

static void put_name(Shaping *shaping, Term name) {
  const Known *known = writer_know(shaping->writer, name);
  shaping->name_bytes_left -= (int)(known ? known->size : writer_encode(shaping->writer, name));
  if (shaping->name_bytes_left >= 0)
    writer_put_name(shaping->writer, name);
  else
    put_blank(shaping->writer);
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
    if (i == 1 && arity == 2 && depth < DEPTH && enif_is_ref(writer->env, elements[0]) &&
        enif_get_int(writer->env, elements[1], &index))
      writer_put_integer(writer, index);
    else if (i < WIDTH)
      put_shape(shaping, elements[i], i == 0, depth - 1);
    else
      put_blank(writer);
  }
}

static void put_list(Shaping *shaping, Term list) {
  Writer *writer = shaping->writer;
  Term head = 0;
  Term tail = 0;
  if (!enif_get_list_cell(writer->env, list, &head, &tail)) {
    PUT(writer, BL_TAG_NIL);
  } else if (head == atoms.alias && enif_is_ref(writer->env, tail)) {
    PUT(writer, BL_TAG_LIST, 0, 0, 0, 1);
    writer_put_name(writer, head);
    put_name(shaping, tail);
  } else {
    PUT(writer, BL_TAG_LIST, 0, 0, 0, 1, BL_TAG_BYTE, 0, BL_TAG_NIL);
  }
}

static void put_shape(Shaping *shaping, Term term, bool is_leading, int depth) {
  Writer *writer = shaping->writer;
  const Known *known = writer_recall(writer, term);
  Kind kind = shaping->terms_left-- <= 0 ? KIND_OTHER
              : !known                   ? kind_of(writer->env, term)
              : known->is_atom           ? KIND_ATOM
                                         : KIND_IDENTIFIER;
  if (kind == KIND_IDENTIFIER || (kind == KIND_ATOM && keeps_atom(shaping, term, is_leading)))
    put_name(shaping, term);
  else if (kind == KIND_TUPLE && depth > 0)
    put_tuple(shaping, term, depth);
  else if (kind == KIND_LIST)
    put_list(shaping, term);
  else if (kind == KIND_MAP)
    PUT(writer, BL_TAG_MAP, 0, 0, 0, 0);
  else if (kind == KIND_BINARY)
    PUT(writer, BL_TAG_BINARY, 0, 0, 0, 0);
  else
    put_blank(writer);
}

static void put_whole(Writer *writer, Term term, Keep keep) {
  Shaping shaping = begin_shape(writer, keep);
  put_shape(&shaping, term, true, DEPTH);
}

void shape_put_term(Writer *writer, Term term) {
  put_whole(writer, term, KEEP_NO_OTHERS);
}

void shape_put_name(Writer *writer, Term name) {
  put_whole(writer, name, KEEP_ALL);
}

void shape_put_reason(Writer *writer, Term reason) {
  const Term *pair = elements_of(writer->env, reason, 2);
  Term module = 0;
  if (!pair || !enif_get_list_cell(writer->env, pair[1], &(Term){0}, &(Term){0}) ||
      !enif_get_map_value(writer->env, pair[0], atoms.struct_key, &module) ||
      !enif_is_atom(writer->env, module)) {
    put_whole(writer, reason, KEEP_STANDARD_REASONS);
    return;
  }
  PUT(writer, BL_TAG_TUPLE, 2);
  shape_put_term(writer, module);
  shape_put_term(writer, pair[1]);
}

void shape_put_message(Writer *writer, Term message) {
  const Term *elements = NULL;
  int arity = 0;
  enif_get_tuple(writer->env, message, &arity, &elements);
  bool is_request =
      (arity == 3 && elements[0] == atoms.gen_call) || (arity == 2 && elements[0] == atoms.gen_cast);
  bool is_job = (arity == 5 || arity == 6) && enif_is_pid(writer->env, elements[0]) &&
                entry_is_call(writer->env, elements[arity - 1]);
  if (!is_request && !is_job) {
    shape_put_term(writer, message);
    return;
  }
  Shaping shaping = begin_shape(writer, KEEP_NO_OTHERS);
  PUT(writer, BL_TAG_TUPLE, (uint8_t)arity);
  for (int i = 0; i < arity - 1; i++)
    put_shape(&shaping, elements[i], i == 0, DEPTH - 1);
  if (is_job)
    entry_put(writer, elements[arity - 1]);
  else
    put_shape(&shaping, elements[arity - 1], true, DEPTH - 1);
}

static void put_elements(Shaping *shaping, Term list, unsigned length, unsigned kept, bool may_nest) {
  PUT(shaping->writer, BL_TAG_LIST, 0, 0, 0, (uint8_t)length);
  Term element = 0;
  for (unsigned i = 0; enif_get_list_cell(shaping->writer->env, list, &element, &list); i++) {
    int inner = may_nest && i > 0 && i < kept ? count_arguments(shaping->writer->env, element) : 0;
    if (inner > 0)
      put_elements(shaping, element, (unsigned)inner, (unsigned)inner, false);
    else if (i < kept)
      put_shape(shaping, element, true, DEPTH - 1);
    else
      put_blank(shaping->writer);
  }
  PUT(shaping->writer, BL_TAG_NIL);
}

/* The last argument of et:trace_me/5 is the program's data. The others are names. */
void shape_put_note(Writer *writer, Term call) {
  const Term *parts = elements_of(writer->env, call, 3);
  int count = parts ? count_arguments(writer->env, parts[2]) : 0;
  if (count <= 0) {
    shape_put_location(writer, call);
    return;
  }
  bool is_et = parts[0] == atoms.et;
  Shaping shaping = begin_shape(writer, is_et ? KEEP_NO_OTHERS : KEEP_ALL);
  shaping.terms_left += UINT8_MAX;
  PUT(writer, BL_TAG_TUPLE, 3);
  writer_put_name(writer, parts[0]);
  writer_put_name(writer, parts[1]);
  put_elements(&shaping, parts[2], (unsigned)count, (unsigned)count - is_et, !is_et);
}

static bool is_atom(Writer *writer, Term term) {
  const Known *known = writer_recall(writer, term);
  return known ? known->is_atom : enif_is_atom(writer->env, term);
}

void shape_put_location(Writer *writer, Term location) {
  const Term *parts = elements_of(writer->env, location, 3);
  unsigned arity = 0;
  if (!parts || !enif_get_uint(writer->env, parts[2], &arity) || !is_atom(writer, parts[0]) ||
      !is_atom(writer, parts[1])) {
    shape_put_term(writer, location);
    return;
  }
  PUT(writer, BL_TAG_TUPLE, 3);
  writer_put_name(writer, parts[0]);
  writer_put_name(writer, parts[1]);
  writer_put_integer(writer, arity);
}

/* A command that starts by setting a variable is run by the shell, and named so. */
void shape_put_program(Writer *writer, Term command) {
  char text[LONGEST_ATOM_BYTES] = "";
  size_t size = enif_is_atom(writer->env, command) ? writer_encode(writer, command) : 0;
  size_t header = writer->encoded[0] == BL_TAG_LATIN1_ATOM || writer->encoded[0] == BL_TAG_LONG_ATOM ? 3 : 2;
  if (size > header && size - header < sizeof text)
    memcpy(text, writer->encoded + header, size - header);
  size_t length = strcspn(text, " \t\n=;|&<>()$`");
  if (size > 0 && !text[length]) {
    writer_put_name(writer, command);
    return;
  }
  bool is_assignment = text[length] == '=';
  text[length] = '\0';
  shape_put_atom(writer, "", is_assignment || length == 0 ? "sh" : text);
}
