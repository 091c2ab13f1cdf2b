/* Erlang's external term format, read in place with no allocation.
 *
 * bl_term_measure() checks bytes from a file. A BlTerm is a slice that passed that check, or a part
 * of one, so the accessors need no bounds. Each accessor returns false for a term of another type. */
#pragma once

#include "core/term/tags.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const uint8_t *bytes;
  size_t size;
} BlTerm;

typedef enum { BL_TERM_WHOLE, BL_TERM_CUT, BL_TERM_INVALID } BlTermStatus;

/* Finds the end of the term at `bytes`. Takes constant memory at any depth of nesting. */
BlTermStatus bl_term_measure(const uint8_t *bytes, size_t available, BlTerm *term);

/* Checks that `bytes` are exactly one term. If it is a tuple, also does what bl_term_tuple() does, in
 * the same pass; `arity` is 0 otherwise. */
bool bl_term_check_tuple(const uint8_t *bytes, size_t size, BlTerm *elements, uint32_t capacity,
                         uint32_t *arity);

/* The size of a term without the terms inside it, such as the two bytes that start a tuple. */
size_t bl_term_head_size(BlTerm term);

/* In those of its binaries that are too large for a process's heap. */
size_t bl_term_count_binary_bytes(BlTerm term);

static inline uint32_t bl_read_u16(const uint8_t *bytes) {
  return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t bl_read_u32(const uint8_t *bytes) {
  return bl_read_u16(bytes) << 16 | bl_read_u16(bytes + 2);
}

static inline int64_t bl_read_i64(const uint8_t *bytes) {
  return (int64_t)((uint64_t)bl_read_u32(bytes) << 32 | bl_read_u32(bytes + 4));
}

typedef struct {
  const char *text; /* not terminated */
  size_t length;
  bool is_latin1;
} BlAtom;

static inline bool bl_term_atom(BlTerm term, BlAtom *atom) {
  uint8_t tag = term.bytes[0];
  size_t header = 0;
  if (tag == BL_TAG_LATIN1_ATOM || tag == BL_TAG_LONG_ATOM)
    header = 3;
  else if (tag == BL_TAG_ATOM || tag == BL_TAG_SHORT_LATIN1_ATOM)
    header = 2;
  else
    return false;
  *atom = (BlAtom){(const char *)term.bytes + header, term.size - header,
                   tag == BL_TAG_LATIN1_ATOM || tag == BL_TAG_SHORT_LATIN1_ATOM};
  return true;
}

static inline bool bl_term_is_atom(BlTerm term) {
  BlAtom atom;
  return bl_term_atom(term, &atom);
}

/* Whether the term is the atom `ascii`, under whichever tag. */
static inline bool bl_term_is(BlTerm term, const char *ascii) {
  BlAtom atom;
  return bl_term_atom(term, &atom) && atom.length == strlen(ascii) &&
         memcmp(atom.text, ascii, atom.length) == 0;
}

/* An atom's text as valid UTF-8, or NULL for another term. */
char *bl_term_dup_atom(BlTerm term);

/* `bytes` start a checked term. Returns its end, or NULL unless it is an integer that fits. */
static inline const uint8_t *bl_read_integer(const uint8_t *bytes, int64_t *value) {
  if (bytes[0] == BL_TAG_INTEGER) {
    *value = (int32_t)bl_read_u32(bytes + 1);
    return bytes + 5;
  }
  if (bytes[0] == BL_TAG_BYTE) {
    *value = bytes[1];
    return bytes + 2;
  }
  if (bytes[0] != BL_TAG_BIG || bytes[1] > 8)
    return NULL;
  uint64_t magnitude = 0;
  if (bytes[1] == sizeof magnitude) {
    memcpy(&magnitude, bytes + 3, sizeof magnitude);
    magnitude = GUINT64_FROM_LE(magnitude);
  } else {
    for (unsigned i = 0; i < bytes[1]; i++)
      magnitude |= (uint64_t)bytes[3 + i] << (8 * i);
  }
  if (magnitude > INT64_MAX)
    return NULL;
  *value = bytes[2] ? -(int64_t)magnitude : (int64_t)magnitude;
  return bytes + 3 + bytes[1];
}

static inline bool bl_term_integer(BlTerm term, int64_t *value) {
  return bl_read_integer(term.bytes, value) != NULL;
}

/* An integer, or a float that is finite. */
bool bl_term_number(BlTerm term, double *value);

/* Whether the term is a tuple of this arity that starts with the atom `ascii`. It walks nothing. */
static inline bool bl_term_is_tagged(BlTerm term, uint8_t arity, const char *ascii) {
  if (term.bytes[0] != BL_TAG_TUPLE || term.bytes[1] != arity)
    return false;
  const uint8_t *head = term.bytes + 2;
  if (head[0] == BL_TAG_ATOM || head[0] == BL_TAG_SHORT_LATIN1_ATOM)
    return bl_term_is((BlTerm){head, 2 + (size_t)head[1]}, ascii);
  return head[0] == BL_TAG_LATIN1_ATOM &&
         bl_term_is((BlTerm){head, 3 + (size_t)bl_read_u16(head + 1)}, ascii);
}

/* Returns the arity, 0 for another term, and stores the first `capacity` elements. */
uint32_t bl_term_tuple(BlTerm term, BlTerm *elements, uint32_t capacity);

/* Returns the length, or -1 for another term, and stores the first `capacity` elements. The elements of
 * a list of bytes have no encoding of their own, so each is given as the integer 0. */
int64_t bl_term_list(BlTerm term, BlTerm *elements, uint32_t capacity);

typedef struct {
  BlTerm node;
  uint64_t number;
  uint32_t serial;
  uint32_t creation;
  bool is_port;
} BlPid;

/* A pid or a port. */
bool bl_term_pid(BlTerm term, BlPid *pid);

/* A reference, or the [alias|Reference] that tags a call. */
bool bl_term_reference(BlTerm term, BlTerm *reference);

/* Where a reference was made: it has no number or serial. */
BlPid bl_term_reference_origin(BlTerm reference);

typedef struct {
  BlTerm module;
  BlTerm function; /* no bytes for a closure, which has only an index */
  uint32_t index;
  uint32_t arity;
} BlFun;

bool bl_term_fun(BlTerm term, BlFun *fun);

/* Three neighbouring terms: a module, a function, and an arity or a list of arguments. */
bool bl_term_name_function(const BlTerm parts[3], BlFun *fun);

/* {Module, Function, Arity} or {Module, Function, Arguments}; `last` is the third element. */
bool bl_term_mfa(BlTerm term, BlFun *fun, BlTerm *last);
