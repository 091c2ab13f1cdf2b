#include "core/record/tracer/layout.h"
#include "core/record/tracer/kind.h"

enum { MOST_SLOTS_SEARCHED = 64, LONGEST_BUCKET = 16 };

Layout layout;

int64_t layout_heap_words(Process process) {
  if (!process || !layout.heap_top || !layout.heap || !layout.old_top)
    return -1;
  uintptr_t top = process[layout.heap_top];
  /* While a collection is put off, the top is in a fragment outside the heap. */
  if (top < process[layout.heap] || top > process[layout.heap + 1])
    return -1;
  return (int64_t)((top - process[layout.heap] + process[layout.old_top] - process[layout.old_top + 1]) /
                   sizeof(Term));
}

static bool is_entry_for(ErlNifEnv *env, Term entry, Term key, Term *value) {
  const Term *pair = elements_of(env, entry, 2);
  if (pair && pair[0] == key)
    *value = pair[1];
  return pair && pair[0] == key;
}

/* A slot is empty, or holds {Key, Value}, or a list of those. */
bool layout_look_up(ErlNifEnv *env, Process process, Key key, Term *value) {
  *value = 0;
  if (!process || !layout.dictionary)
    return false;
  const Dictionary *dictionary = ((const Dictionary *const *)process)[layout.dictionary];
  if (!dictionary)
    return true;
  uint32_t stride = layout.first_slots[key] && dictionary->used_slots >= SLOT_STRIDE ? SLOT_STRIDE : 1;
  if (dictionary->used_slots / stride > MOST_SLOTS_SEARCHED)
    return false;
  for (uint32_t i = stride > 1 ? layout.first_slots[key] - 1U : 0; i < dictionary->used_slots; i += stride) {
    Term slot = dictionary->slots[i];
    if ((slot & PRIMARY_MASK) == PRIMARY_IMMEDIATE)
      continue;
    if (is_entry_for(env, slot, key_atom(key), value))
      return true;
    Term entry = 0;
    for (int searched = 0; searched < LONGEST_BUCKET && enif_get_list_cell(env, slot, &entry, &slot);
         searched++)
      if (is_entry_for(env, entry, key_atom(key), value))
        return true;
  }
  return true;
}

uint64_t layout_size_by_rule(const uintptr_t *words, SizeRule rule) {
  if (rule == SIZE_AS_BIT_RANGE)
    return (words[3] - words[2]) / 8;
  return rule == SIZE_IN_BITS ? words[1] / 8 : words[1];
}

bool layout_binary_size(Term binary, uint64_t *size) {
  if (!layout.has_process)
    return false;
  SizeRule rule = layout.size_rules[words_of(binary)[0] % HEADER_TAGS];
  if (rule != SIZE_UNKNOWN)
    *size = layout_size_by_rule(words_of(binary), rule);
  return rule != SIZE_UNKNOWN;
}
