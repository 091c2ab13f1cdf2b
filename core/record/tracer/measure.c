#include "core/record/tracer/measure.h"

#include "core/record/tracer/kind.h"
#include "core/record/tracer/layout.h"
#include "core/term/binaries.h"

enum {
  BUDGET = 256,
  DEEPEST = 256,
  COST_OF_ENCODING = 4,
  BINARY_BYTES_DIGESTED = 16,
  LONGEST_BINARY_DIGESTED = 1024,
  LEAST_FUN_BYTES = 9
};

/* A thread earns longer walks as time passes, at a rate that takes about a fiftieth of it. */
enum { LONG_BUDGET = 1 << 17, NS_TO_EARN_A_TERM = 500 };

typedef struct {
  Writer *writer;
  int budget;
  bool is_cut;
  uint64_t size;
  uint64_t shared_bytes;
  bool is_in_literal;
  int depth;
} Walk;

static uint32_t walk_term(Walk *walk, Term term);

static uint32_t cut(Walk *walk, uint64_t least_size) {
  walk->is_cut = true;
  walk->size += least_size;
  return 0;
}

static uint32_t walk_number(Walk *walk, Term term) {
  ErlNifEnv *env = walk->writer->env;
  ErlNifSInt64 value = 0;
  ErlNifUInt64 magnitude = 0;
  double real = 0;
  if (enif_get_int64(env, term, &value)) {
    magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
  } else if (enif_get_double(env, term, &real)) {
    __builtin_memcpy(&magnitude, &real, sizeof real);
    walk->size += 9;
    return mix(0, magnitude);
  } else if (enif_get_uint64(env, term, &magnitude)) {
    value = INT64_MAX;
  } else {
    return cut(walk, 3 + sizeof magnitude);
  }
  if (value >= 0 && value <= UINT8_MAX)
    walk->size += 2;
  else if (value >= INT32_MIN && value <= INT32_MAX)
    walk->size += 5;
  else
    walk->size += 3 + sizeof magnitude - (unsigned)__builtin_clzll(magnitude) / 8;
  return mix(value < 0, magnitude);
}

/* Looking into a binary copies it if it starts within a byte, so only a short one is looked into. */
static uint32_t walk_binary(Walk *walk, Term term) {
  uint64_t size = 0;
  if (!layout_binary_size(term, &size))
    return cut(walk, 5);
  walk->size += 5 + size;
  walk->shared_bytes += size > BL_HEAP_BINARY_BYTES && !walk->is_in_literal ? size : 0;
  uint64_t head[BINARY_BYTES_DIGESTED / sizeof(uint64_t)] = {0};
  ErlNifBinary binary;
  if (size > 0 && size <= LONGEST_BINARY_DIGESTED && enif_inspect_binary(walk->writer->env, term, &binary))
    __builtin_memcpy(head, binary.data, binary.size < sizeof head ? binary.size : sizeof head);
  return mix(mix(mix(0, size), head[0]), head[1]);
}

static uint32_t walk_tuple(Walk *walk, Term term) {
  const Term *elements = NULL;
  int arity = 0;
  enif_get_tuple(walk->writer->env, term, &arity, &elements);
  walk->size += arity <= UINT8_MAX ? 2 : 5;
  uint32_t digest = (uint32_t)arity;
  for (int i = 0; i < arity; i++) {
    if (walk->budget <= 0)
      return digest + cut(walk, (uint64_t)(arity - i));
    digest = mix(digest, walk_term(walk, elements[i]));
  }
  return digest;
}

/* A proper list of bytes has a shorter spelling. */
static uint32_t walk_list(Walk *walk, Term list) {
  ErlNifEnv *env = walk->writer->env;
  uint64_t before = walk->size;
  uint64_t length = 0;
  uint32_t digest = 0;
  bool is_text = true;
  for (Term head = 0; walk->budget > 0 && enif_get_list_cell(env, list, &head, &list); length++) {
    unsigned byte = 0;
    is_text = is_text && enif_get_uint(env, head, &byte) && byte <= UINT8_MAX;
    digest = mix(digest, walk_term(walk, head));
  }
  bool is_whole = enif_is_empty_list(env, list);
  if (!is_whole && walk->budget > 0) {
    is_text = false;
    digest = mix(digest, walk_term(walk, list));
    walk->size--;
  } else if (!is_whole) {
    walk->is_cut = true;
  }
  if (is_text && length <= UINT16_MAX)
    walk->size = before + (length == 0 ? 1 : 3 + length);
  else
    walk->size += 6;
  return digest;
}

/* Nodes order a map's keys in different ways, so only a map that is read whole adds to the digest. */
static uint32_t walk_map(Walk *walk, Term map) {
  ErlNifEnv *env = walk->writer->env;
  size_t left = 0;
  ErlNifMapIterator pairs;
  enif_get_map_size(env, map, &left);
  walk->size += 5;
  if (!enif_map_iterator_create(env, map, &pairs, ERL_NIF_MAP_ITERATOR_FIRST))
    return cut(walk, 2 * left);
  uint32_t sum = 0;
  for (Term key = 0, value = 0; walk->budget > 0 && enif_map_iterator_get_pair(env, &pairs, &key, &value);
       enif_map_iterator_next(env, &pairs), left--) {
    uint32_t digest = walk_term(walk, key);
    sum += mix(digest, walk_term(walk, value));
  }
  enif_map_iterator_destroy(env, &pairs);
  if (left > 0)
    cut(walk, 2 * left);
  return walk->budget > 0 ? sum : 0;
}

static uint32_t walk_name(Walk *walk, Term term) {
  const Known *known = writer_know(walk->writer, term);
  walk->size += known ? known->size : writer_encode(walk->writer, term);
  return known ? known->hash : 0;
}

static uint32_t descend(Walk *walk, uint32_t (*walk_parts)(Walk *walk, Term term), Term term) {
  bool enters_literal = !walk->is_in_literal && layout_is_literal(term);
  uint64_t before = walk->size;
  walk->is_in_literal |= enters_literal;
  uint32_t digest = ++walk->depth > DEEPEST ? cut(walk, 1) : walk_parts(walk, term);
  walk->depth--;
  if (enters_literal) {
    walk->is_in_literal = false;
    walk->shared_bytes += walk->size - before;
  }
  return digest;
}

static uint32_t walk_term(Walk *walk, Term term) {
  if (walk->budget-- <= 0)
    return cut(walk, 1);
  const Known *known = writer_recall(walk->writer, term);
  if (known) {
    walk->budget -= known->is_atom ? 0 : COST_OF_ENCODING - 1;
    walk->size += known->size;
    return known->hash;
  }
  switch (kind_of(walk->writer->env, term)) {
  case KIND_ATOM:
    return walk_name(walk, term);
  case KIND_IDENTIFIER:
    walk->budget -= COST_OF_ENCODING - 1;
    return walk_name(walk, term);
  case KIND_NUMBER:
    return walk_number(walk, term);
  case KIND_BINARY:
    return walk_binary(walk, term);
  case KIND_TUPLE:
    return descend(walk, walk_tuple, term);
  case KIND_LIST:
    return descend(walk, walk_list, term);
  case KIND_MAP:
    return descend(walk, walk_map, term);
  case KIND_FUN: /* Only encoding it, at any cost, would tell what it holds. */
    return cut(walk, LEAST_FUN_BYTES);
  default:
    return cut(walk, 1);
  }
}

/* False if this thread has not yet earned it. */
static bool walk_further(Walk *walk, Term term) {
  Writer *writer = walk->writer;
  const int64_t saved_ns = (int64_t)LONG_BUDGET * NS_TO_EARN_A_TERM;
  if (writer->walks_paid_ns == 0 || writer->walks_paid_ns < writer->time_ns - saved_ns)
    writer->walks_paid_ns = writer->time_ns - saved_ns;
  if (writer->walks_paid_ns > writer->time_ns)
    return false;
  *walk = (Walk){writer, LONG_BUDGET, .size = 1};
  walk_term(walk, term);
  writer->walks_paid_ns += (int64_t)(LONG_BUDGET - walk->budget) * NS_TO_EARN_A_TERM;
  return true;
}

static Measure measure_of(const Walk *walk, uint32_t digest) {
  return (Measure){walk->size, digest, walk->is_cut,
                   .is_shared = bl_is_mostly_binaries(walk->shared_bytes, walk->size)};
}

Measure measure_briefly(Writer *writer, Term term) {
  Walk walk = {writer, BUDGET, .size = 1};
  uint32_t digest = walk_term(&walk, term);
  return measure_of(&walk, digest);
}

/* The digest is that of the short walk, which is the same wherever the message is seen. */
Measure measure_term(Writer *writer, Term term, bool must_be_exact) {
  Walk walk = {writer, BUDGET, .size = 1};
  uint32_t digest = walk_term(&walk, term);
  bool is_unread = walk.is_cut && walk.budget <= 0 && !walk_further(&walk, term);
  Measure measure = measure_of(&walk, digest);
  ErlNifBinary binary;
  if (walk.is_cut && must_be_exact && enif_term_to_binary(writer->env, term, &binary)) {
    measure.size = binary.size;
    measure.is_cut = false;
    enif_release_binary(&binary);
  }
  measure.is_unread = is_unread && measure.is_cut;
  return measure;
}
