#include "core/term/term.h"

#include <math.h>

bool bl_term_number(BlTerm term, double *value) {
  int64_t integer = 0;
  if (bl_term_integer(term, &integer)) {
    *value = (double)integer;
    return true;
  }
  if (term.bytes[0] != BL_TAG_FLOAT)
    return false;
  uint64_t bits = (uint64_t)bl_read_u32(term.bytes + 1) << 32 | bl_read_u32(term.bytes + 5);
  memcpy(value, &bits, sizeof bits);
  return isfinite(*value);
}

char *bl_term_dup_atom(BlTerm term) {
  BlAtom atom;
  if (!bl_term_atom(term, &atom))
    return NULL;
  if (!atom.is_latin1)
    return g_utf8_make_valid(atom.text, (gssize)atom.length);
  gsize length = 0;
  g_autofree char *text =
      g_convert(atom.text, (gssize)atom.length, "UTF-8", "ISO-8859-1", NULL, &length, NULL);
  return g_utf8_make_valid(text, (gssize)length); /* An atom may hold NUL. */
}

/* The term has been checked, so the sizes of its commonest elements need no walk. */
static inline void split(BlTerm term, size_t header, BlTerm *elements, uint32_t count) {
  for (size_t i = 0, at = header; i < count; at += elements[i++].size) {
    const uint8_t *bytes = term.bytes + at;
    if (bytes[0] == BL_TAG_ATOM)
      elements[i] = (BlTerm){bytes, 2 + (size_t)bytes[1]};
    else if (bytes[0] == BL_TAG_LATIN1_ATOM)
      elements[i] = (BlTerm){bytes, 3 + (size_t)bl_read_u16(bytes + 1)};
    else
      bl_term_measure(bytes, term.size - at, &elements[i]);
  }
}

uint32_t bl_term_tuple(BlTerm term, BlTerm *elements, uint32_t capacity) {
  bool is_small = term.bytes[0] == BL_TAG_TUPLE;
  if (!is_small && term.bytes[0] != BL_TAG_LARGE_TUPLE)
    return 0;
  uint32_t arity = is_small ? term.bytes[1] : bl_read_u32(term.bytes + 1);
  size_t header = is_small ? 2 : 5;
  if (arity == 0 || arity > capacity) {
    split(term, header, elements, MIN(arity, capacity));
    return arity;
  }
  /* The last element ends where the tuple does, so it needs no walk. */
  split(term, header, elements, arity - 1);
  const uint8_t *last =
      arity == 1 ? term.bytes + header : elements[arity - 2].bytes + elements[arity - 2].size;
  elements[arity - 1] = (BlTerm){last, (size_t)(term.bytes + term.size - last)};
  return arity;
}

int64_t bl_term_list(BlTerm term, BlTerm *elements, uint32_t capacity) {
  static const uint8_t zero[] = {BL_TAG_BYTE, 0};
  switch (term.bytes[0]) {
  case BL_TAG_NIL:
    return 0;
  case BL_TAG_STRING:
    for (uint32_t i = 0; i < capacity && i < bl_read_u16(term.bytes + 1); i++)
      elements[i] = (BlTerm){zero, sizeof zero};
    return bl_read_u16(term.bytes + 1);
  case BL_TAG_LIST:
    if (capacity > 0)
      split(term, 5, elements, MIN(capacity, bl_read_u32(term.bytes + 1)));
    return bl_read_u32(term.bytes + 1);
  default:
    return -1;
  }
}

bool bl_term_pid(BlTerm term, BlPid *pid) {
  uint8_t tag = term.bytes[0];
  bool is_port = tag == BL_TAG_PORT || tag == BL_TAG_OLD_PORT || tag == BL_TAG_WIDE_PORT;
  if (!is_port && tag != BL_TAG_PID && tag != BL_TAG_OLD_PID)
    return false;
  *pid = (BlPid){.is_port = is_port};
  split(term, 1, &pid->node, 1);
  const uint8_t *numbers = pid->node.bytes + pid->node.size;
  const uint8_t *end = term.bytes + term.size;
  pid->number = bl_read_u32(numbers);
  if (tag == BL_TAG_WIDE_PORT)
    pid->number = pid->number << 32 | bl_read_u32(numbers + 4);
  if (!is_port)
    pid->serial = bl_read_u32(numbers + 4);
  pid->creation = tag == BL_TAG_OLD_PID || tag == BL_TAG_OLD_PORT ? end[-1] : bl_read_u32(end - 4);
  return true;
}

bool bl_term_reference(BlTerm term, BlTerm *reference) {
  if (term.bytes[0] == BL_TAG_LIST && bl_read_u32(term.bytes + 1) == 1) {
    BlTerm head_and_tail[2];
    split(term, 5, head_and_tail, 2);
    if (bl_term_is(head_and_tail[0], "alias"))
      term = head_and_tail[1];
  }
  *reference = term;
  uint8_t tag = term.bytes[0];
  return tag == BL_TAG_REFERENCE || tag == BL_TAG_OLD_REFERENCE || tag == BL_TAG_OLDEST_REFERENCE;
}

BlPid bl_term_reference_origin(BlTerm reference) {
  uint8_t tag = reference.bytes[0];
  BlPid origin = {0};
  split(reference, tag == BL_TAG_OLDEST_REFERENCE ? 1 : 3, &origin.node, 1);
  const uint8_t *rest = origin.node.bytes + origin.node.size;
  origin.creation = tag == BL_TAG_REFERENCE ? bl_read_u32(rest) : rest[tag == BL_TAG_OLD_REFERENCE ? 0 : 4];
  return origin;
}

bool bl_term_name_function(const BlTerm parts[3], BlFun *fun) {
  int64_t arity = 0;
  if (!bl_term_integer(parts[2], &arity))
    arity = bl_term_list(parts[2], NULL, 0);
  *fun = (BlFun){.module = parts[0], .function = parts[1], .arity = (uint32_t)arity};
  return arity >= 0 && arity <= UINT8_MAX && bl_term_is_atom(parts[0]) && bl_term_is_atom(parts[1]);
}

bool bl_term_fun(BlTerm term, BlFun *fun) {
  enum { ARITY_AT = 5, INDEX_AT = 22, MODULE_AT = 30 };
  if (term.bytes[0] == BL_TAG_EXPORT) {
    BlTerm parts[3];
    split(term, 1, parts, 3);
    return bl_term_name_function(parts, fun);
  }
  if (term.bytes[0] != BL_TAG_CLOSURE || term.size <= MODULE_AT)
    return false;
  /* A closure is passed over by its size, so nothing inside it has been checked. */
  *fun = (BlFun){.index = bl_read_u32(term.bytes + INDEX_AT), .arity = term.bytes[ARITY_AT]};
  return bl_term_measure(term.bytes + MODULE_AT, term.size - MODULE_AT, &fun->module) == BL_TERM_WHOLE &&
         bl_term_is_atom(fun->module);
}

bool bl_term_mfa(BlTerm term, BlFun *fun, BlTerm *last) {
  BlTerm parts[3];
  if (bl_term_tuple(term, parts, 3) != 3)
    return false;
  *last = parts[2];
  return bl_term_name_function(parts, fun);
}
