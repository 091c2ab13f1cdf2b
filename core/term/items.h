/* Walks the items of a list once, without knowing how many there are. */
#pragma once

#include "core/term/term.h"

enum { BL_LIST_HEADER_BYTES = 5, BL_MAP_HEADER_BYTES = 5, BL_BINARY_HEADER_BYTES = 5 };

typedef struct {
  BlTerm rest;
  uint32_t left;
} BlItems;

/* Any other term has none. */
static inline BlItems bl_items_of(BlTerm list) {
  return list.bytes[0] == BL_TAG_LIST
             ? (BlItems){{list.bytes + BL_LIST_HEADER_BYTES, list.size - BL_LIST_HEADER_BYTES},
                         bl_read_u32(list.bytes + 1)}
             : (BlItems){0};
}

static inline bool bl_items_next(BlItems *items, BlTerm *item) {
  if (items->left == 0)
    return false;
  bl_term_measure(items->rest.bytes, items->rest.size, item);
  *items = (BlItems){{items->rest.bytes + item->size, items->rest.size - item->size}, items->left - 1};
  return true;
}

/* False for another term, or for a map without that atom as a key. */
static inline bool bl_term_map_find(BlTerm map, const char *key, BlTerm *value) {
  if (map.bytes[0] != BL_TAG_MAP)
    return false;
  BlItems items = {{map.bytes + BL_MAP_HEADER_BYTES, map.size - BL_MAP_HEADER_BYTES},
                   2 * bl_read_u32(map.bytes + 1)};
  for (BlTerm name; bl_items_next(&items, &name) && bl_items_next(&items, value);)
    if (bl_term_is(name, key))
      return true;
  return false;
}

/* Passes over items of any other form. */
static inline bool bl_items_next_tuple(BlItems *items, BlTerm *elements, uint32_t arity) {
  for (BlTerm item; bl_items_next(items, &item);)
    if (bl_term_tuple(item, elements, arity) == arity)
      return true;
  return false;
}

/* A binary as valid UTF-8, cut to `most` bytes. Any other term is empty. */
static inline char *bl_term_dup_text(BlTerm binary, size_t most) {
  return binary.bytes[0] == BL_TAG_BINARY
             ? g_utf8_make_valid((const char *)binary.bytes + BL_BINARY_HEADER_BYTES,
                                 (gssize)MIN(binary.size - BL_BINARY_HEADER_BYTES, most))
             : g_strdup("");
}
