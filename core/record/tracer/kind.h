/* What kind of term this is. enif_term_type() aborts the VM on a kind that it does not know, as on OTP 29's
 * native records. The predicates only answer no, so whatever a later release adds is KIND_OTHER. */
#pragma once

#include "core/record/tracer/state.h"

typedef enum {
  KIND_ATOM,
  KIND_IDENTIFIER, /* a pid, a port or a reference */
  KIND_NUMBER,
  KIND_BINARY,
  KIND_TUPLE,
  KIND_LIST,
  KIND_MAP,
  KIND_FUN,
  KIND_OTHER,
} Kind;

/* A term's lowest bits, which only spare some of the calls below. */
enum { PRIMARY_MASK = 3, PRIMARY_BOXED = 2, PRIMARY_IMMEDIATE = 3 };

static inline Kind kind_of(ErlNifEnv *env, Term term) {
  if ((term & PRIMARY_MASK) == PRIMARY_BOXED) {
    if (enif_is_tuple(env, term))
      return KIND_TUPLE;
    if (enif_is_ref(env, term))
      return KIND_IDENTIFIER;
    if (enif_is_binary(env, term))
      return KIND_BINARY;
    if (enif_is_map(env, term))
      return KIND_MAP;
  } else if ((term & PRIMARY_MASK) == PRIMARY_IMMEDIATE && enif_is_atom(env, term)) {
    return KIND_ATOM;
  }
  if ((term & PRIMARY_MASK) != PRIMARY_BOXED && (term & PRIMARY_MASK) != PRIMARY_IMMEDIATE &&
      enif_is_list(env, term))
    return KIND_LIST;
  if (enif_is_number(env, term))
    return KIND_NUMBER;
  if (enif_is_pid(env, term) || enif_is_port(env, term))
    return KIND_IDENTIFIER;
  if (enif_is_list(env, term))
    return KIND_LIST;
  return enif_is_fun(env, term) ? KIND_FUN : KIND_OTHER;
}
