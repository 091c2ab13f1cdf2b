#include "core/base/id-set.h"

struct BlIdSet {
  GArray *words; /* uint64_t */
  uint32_t count;
};

BlIdSet *bl_id_set_new(void) {
  BlIdSet *set = g_atomic_rc_box_new0(BlIdSet);
  set->words = g_array_new(FALSE, TRUE, sizeof(uint64_t));
  return set;
}

BlIdSet *bl_id_set_copy(const BlIdSet *set) {
  BlIdSet *copy = bl_id_set_new();
  if (set) {
    g_array_append_vals(copy->words, set->words->data, set->words->len);
    copy->count = set->count;
  }
  return copy;
}

BlIdSet *bl_id_set_ref(BlIdSet *set) {
  return set ? g_atomic_rc_box_acquire(set) : NULL;
}

static void clear(gpointer data) {
  g_array_unref(((BlIdSet *)data)->words);
}

void bl_id_set_unref(BlIdSet *set) {
  g_atomic_rc_box_release_full(set, clear);
}

void bl_id_set_put(BlIdSet *set, uint32_t id, bool is_member) {
  if (bl_id_set_has(set, id) == is_member)
    return;
  if (id / 64 >= set->words->len)
    g_array_set_size(set->words, id / 64 + 1);
  g_array_index(set->words, uint64_t, id / 64) ^= UINT64_C(1) << (id % 64);
  set->count = is_member ? set->count + 1 : set->count - 1;
}

bool bl_id_set_has(const BlIdSet *set, uint32_t id) {
  return set && id / 64 < set->words->len && (g_array_index(set->words, uint64_t, id / 64) >> (id % 64) & 1);
}

uint32_t bl_id_set_count(const BlIdSet *set) {
  return set ? set->count : 0;
}

uint32_t bl_id_set_next(const BlIdSet *set, uint32_t id) {
  for (id++; set && id / 64 < set->words->len; id = (id / 64 + 1) * 64) {
    uint64_t above = g_array_index(set->words, uint64_t, id / 64) >> (id % 64);
    if (above)
      return id + (uint32_t)__builtin_ctzll(above);
  }
  return 0;
}

uint32_t bl_id_set_nth(const BlIdSet *set, uint32_t n) {
  for (guint index = 0; set && index < set->words->len; index++) {
    uint64_t word = g_array_index(set->words, uint64_t, index);
    uint32_t members = (uint32_t)__builtin_popcountll(word);
    if (n < members) {
      for (; n > 0; n--)
        word &= word - 1;
      return index * 64 + (uint32_t)__builtin_ctzll(word);
    }
    n -= members;
  }
  return 0;
}

GArray *bl_id_set_dup_array(const BlIdSet *set) {
  GArray *ids = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), bl_id_set_count(set));
  for (uint32_t id = 0; (id = bl_id_set_next(set, id));)
    g_array_append_val(ids, id);
  return ids;
}

void bl_id_set_add_all(BlIdSet *set, const BlIdSet *more) {
  for (uint32_t id = 0; (id = bl_id_set_next(more, id));)
    bl_id_set_put(set, id, true);
}
