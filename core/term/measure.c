/* The one walk that checks bytes from a file. Most of an import's time is spent here. */
#include "core/term/binaries.h"
#include "core/term/term.h"

/* How a tag is laid out: a count, an atom that names a node, then bytes and terms. */
typedef struct {
  uint8_t count_bytes;
  uint8_t fixed_bytes;
  uint8_t bytes_each;
  uint8_t fixed_terms;
  uint8_t terms_each;
  bool has_node;
  bool is_known;
} Layout;

#define LAYOUT(...)                                                                                          \
  { .is_known = true, __VA_ARGS__ }

static const Layout layouts[256] = {
    [BL_TAG_RECORD] = LAYOUT(.count_bytes = 4, .fixed_bytes = 1, .fixed_terms = 2, .terms_each = 2),
    [BL_TAG_FLOAT] = LAYOUT(.fixed_bytes = 8),
    [BL_TAG_BITS] = LAYOUT(.count_bytes = 4, .fixed_bytes = 1, .bytes_each = 1),
    [BL_TAG_PID] = LAYOUT(.has_node = true, .fixed_bytes = 12),
    [BL_TAG_PORT] = LAYOUT(.has_node = true, .fixed_bytes = 8),
    [BL_TAG_REFERENCE] = LAYOUT(.count_bytes = 2, .has_node = true, .fixed_bytes = 4, .bytes_each = 4),
    [BL_TAG_BYTE] = LAYOUT(.fixed_bytes = 1),
    [BL_TAG_INTEGER] = LAYOUT(.fixed_bytes = 4),
    [BL_TAG_TEXT_FLOAT] = LAYOUT(.fixed_bytes = 31),
    [BL_TAG_LATIN1_ATOM] = LAYOUT(.count_bytes = 2, .bytes_each = 1),
    [BL_TAG_OLDEST_REFERENCE] = LAYOUT(.has_node = true, .fixed_bytes = 5),
    [BL_TAG_OLD_PORT] = LAYOUT(.has_node = true, .fixed_bytes = 5),
    [BL_TAG_OLD_PID] = LAYOUT(.has_node = true, .fixed_bytes = 9),
    [BL_TAG_TUPLE] = LAYOUT(.count_bytes = 1, .terms_each = 1),
    [BL_TAG_LARGE_TUPLE] = LAYOUT(.count_bytes = 4, .terms_each = 1),
    [BL_TAG_NIL] = LAYOUT(.fixed_bytes = 0),
    [BL_TAG_STRING] = LAYOUT(.count_bytes = 2, .bytes_each = 1),
    [BL_TAG_LIST] = LAYOUT(.count_bytes = 4, .fixed_terms = 1, .terms_each = 1),
    [BL_TAG_BINARY] = LAYOUT(.count_bytes = 4, .bytes_each = 1),
    [BL_TAG_BIG] = LAYOUT(.count_bytes = 1, .fixed_bytes = 1, .bytes_each = 1),
    [BL_TAG_LARGE_BIG] = LAYOUT(.count_bytes = 4, .fixed_bytes = 1, .bytes_each = 1),
    [BL_TAG_CLOSURE] = LAYOUT(.count_bytes = 4, .bytes_each = 1),
    [BL_TAG_EXPORT] = LAYOUT(.fixed_terms = 3),
    [BL_TAG_OLD_REFERENCE] = LAYOUT(.count_bytes = 2, .has_node = true, .fixed_bytes = 1, .bytes_each = 4),
    [BL_TAG_SHORT_LATIN1_ATOM] = LAYOUT(.count_bytes = 1, .bytes_each = 1),
    [BL_TAG_MAP] = LAYOUT(.count_bytes = 4, .terms_each = 2),
    [BL_TAG_OLD_CLOSURE] = LAYOUT(.count_bytes = 4, .fixed_terms = 4, .terms_each = 1),
    [BL_TAG_LONG_ATOM] = LAYOUT(.count_bytes = 2, .bytes_each = 1),
    [BL_TAG_ATOM] = LAYOUT(.count_bytes = 1, .bytes_each = 1),
    [BL_TAG_WIDE_PORT] = LAYOUT(.has_node = true, .fixed_bytes = 12),
};

typedef struct {
  const uint8_t *bytes;
  uint64_t available;
  uint64_t at;      /* may pass `available`, which means that the term is cut */
  uint64_t pending; /* terms still to pass */
} Walk;

G_ALWAYS_INLINE static inline uint64_t take_count(Walk *walk, unsigned count_bytes) {
  const uint8_t *count = walk->bytes + walk->at;
  walk->at += count_bytes;
  if (count_bytes == 0 || walk->at > walk->available)
    return 0;
  if (count_bytes == 1)
    return count[0];
  return count_bytes == 2 ? bl_read_u16(count) : bl_read_u32(count);
}

G_ALWAYS_INLINE static inline bool pass_node(Walk *walk) {
  uint64_t tag = take_count(walk, 1);
  bool is_short = tag == BL_TAG_ATOM || tag == BL_TAG_SHORT_LATIN1_ATOM;
  if (!is_short && tag != BL_TAG_LATIN1_ATOM && tag != BL_TAG_LONG_ATOM)
    return walk->at > walk->available;
  uint64_t length = take_count(walk, is_short ? 1 : 2);
  walk->at += length;
  return true;
}

G_ALWAYS_INLINE static inline bool pass_body(Walk *walk, uint8_t tag) {
  const Layout *layout = &layouts[tag];
  uint64_t count = take_count(walk, layout->count_bytes);
  if (tag == BL_TAG_CLOSURE) /* Its size counts itself. */
    count -= MIN(count, 4);
  if (!layout->is_known || (layout->has_node && !pass_node(walk)))
    return false;
  walk->at += layout->fixed_bytes + count * layout->bytes_each;
  walk->pending += layout->fixed_terms + count * layout->terms_each;
  return true;
}

/* The common tags have a case each, so that the compiler folds their layout into the code. */
G_ALWAYS_INLINE static inline bool pass_tag(Walk *walk) {
  uint8_t tag = walk->bytes[walk->at++];
  if (tag == BL_TAG_LATIN1_ATOM)
    return pass_body(walk, BL_TAG_LATIN1_ATOM);
  if (tag == BL_TAG_ATOM)
    return pass_body(walk, BL_TAG_ATOM);
  if (tag == BL_TAG_TUPLE)
    return pass_body(walk, BL_TAG_TUPLE);
  if (tag == BL_TAG_BYTE)
    return pass_body(walk, BL_TAG_BYTE);
  if (tag == BL_TAG_INTEGER)
    return pass_body(walk, BL_TAG_INTEGER);
  return tag == BL_TAG_PID ? pass_body(walk, BL_TAG_PID) : pass_body(walk, tag);
}

G_ALWAYS_INLINE static inline BlTermStatus pass_term(Walk *walk) {
  for (walk->pending = 1; walk->pending > 0; walk->pending--) {
    /* Each pending term takes a byte at least, which also keeps the count from overflowing. */
    if (walk->at + walk->pending > walk->available)
      return BL_TERM_CUT;
    if (!pass_tag(walk))
      return BL_TERM_INVALID;
  }
  return walk->at > walk->available ? BL_TERM_CUT : BL_TERM_WHOLE;
}

BlTermStatus bl_term_measure(const uint8_t *bytes, size_t available, BlTerm *term) {
  Walk walk = {.bytes = bytes, .available = available};
  BlTermStatus status = pass_term(&walk);
  *term = (BlTerm){bytes, status == BL_TERM_WHOLE ? walk.at : 0};
  return status;
}

size_t bl_term_head_size(BlTerm term) {
  Walk walk = {.bytes = term.bytes, .available = term.size};
  pass_tag(&walk);
  return walk.at;
}

size_t bl_term_count_binary_bytes(BlTerm term) {
  size_t sum = 0;
  for (Walk walk = {.bytes = term.bytes, .available = term.size}; walk.at < term.size;) {
    uint64_t start = walk.at;
    pass_tag(&walk);
    if (term.bytes[start] == BL_TAG_BINARY && bl_read_u32(term.bytes + start + 1) > BL_HEAP_BINARY_BYTES)
      sum += walk.at - start;
  }
  return sum;
}

bool bl_term_check_tuple(const uint8_t *bytes, size_t size, BlTerm *elements, uint32_t capacity,
                         uint32_t *arity) {
  bool is_tuple = size >= 2 && bytes[0] == BL_TAG_TUPLE;
  *arity = is_tuple ? bytes[1] : 0;
  Walk walk = {.bytes = bytes, .available = size, .at = is_tuple ? 2 : 0};
  for (uint32_t i = 0, count = is_tuple ? *arity : 1; i < count; i++) {
    uint64_t start = walk.at;
    if (pass_term(&walk) != BL_TERM_WHOLE)
      return false;
    if (i < capacity)
      elements[i] = (BlTerm){bytes + start, walk.at - start};
  }
  return walk.at == size;
}
