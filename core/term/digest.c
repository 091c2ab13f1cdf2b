#include "core/term/digest.h"

#include "core/base/hash.h"

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash + value + 1) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

/* Other letters have one byte in some releases, and two in others. */
static uint64_t hash_atom(BlTerm term) {
  BlAtom atom = {0};
  uint64_t hash = 1;
  bl_term_atom(term, &atom);
  for (size_t i = 0; i < atom.length; i++)
    hash = (uint8_t)atom.text[i] < 0x80 ? hash * 131 + (uint8_t)atom.text[i] : hash;
  return hash;
}

static uint64_t hash_head(BlTerm head) {
  BlPid pid;
  uint8_t tag = head.bytes[0];
  if (bl_term_is_atom(head))
    return hash_atom(head);
  if (tag == BL_TAG_REFERENCE || tag == BL_TAG_OLD_REFERENCE) {
    size_t size = 4 * (size_t)bl_read_u16(head.bytes + 1);
    return bl_hash(head.bytes + head.size - size, size);
  }
  if (tag == BL_TAG_CLOSURE)
    return tag;
  return bl_term_pid(head, &pid) ? mix(hash_atom(pid.node) + pid.serial, pid.number)
                                 : bl_hash(head.bytes, head.size);
}

/* From the first map on, the order of the parts does not count. */
uint64_t bl_term_digest(BlTerm term) {
  uint64_t digest = 0;
  for (bool is_ordered = true; term.size > 0;) {
    BlTerm head = {term.bytes, bl_term_head_size(term)};
    is_ordered &= head.bytes[0] != BL_TAG_MAP;
    digest = is_ordered ? mix(digest, hash_head(head)) : digest + mix(0, hash_head(head));
    term = (BlTerm){term.bytes + head.size, term.size - head.size};
  }
  return digest;
}
