#include "core/features/locks/lock-sums.h"

#include "core/features/locks/streams.h"
#include "core/model/names.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  BlReader *reader;
  GHashTable *titles; /* a node and a pid → its actor */
  GHashTable *index;
  GPtrArray *sums;
} Search;

static void free_sum(gpointer data) {
  BlLockSum *sum = data;
  g_free(sum->class);
  g_free(sum->name);
  g_free(sum);
}

static char *dup_name(const Search *search, const BlRow *row) {
  const char *name = bl_reader_get_label(search->reader, row->values[BL_LOCKS_NAME]);
  g_autofree char *key = g_strdup_printf("%u %s", row->track.owner, name ? name : "");
  const BlActor *actor = g_hash_table_lookup(search->titles, key);
  return actor ? bl_actor_dup_full_title(actor) : g_strdup(name ? bl_atom_as_shown(name) : NULL);
}

static BlLockSum *add_to_sum(const Search *search, const BlRow *row, const BlLockSum *whole) {
  const uint64_t *values = row->values;
  g_autofree char *key = g_strdup_printf("%u %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, row->track.owner,
                                         values[BL_LOCKS_CLASS], whole ? values[BL_LOCKS_NAME] + 1 : 0);
  BlLockSum *sum = g_hash_table_lookup(search->index, key);
  if (!sum) {
    sum = g_new(BlLockSum, 1);
    *sum =
        (BlLockSum){row->track.owner, g_strdup(bl_reader_spell_label(search->reader, values[BL_LOCKS_CLASS])),
                    .is_class = !whole, .whole = whole ? whole : sum};
    sum->name = whole ? dup_name(search, row) : NULL;
    g_hash_table_insert(search->index, g_steal_pointer(&key), sum);
    g_ptr_array_add(search->sums, sum);
  }
  int64_t *figure = &sum->figures[values[BL_LOCKS_FIGURE]];
  *figure = bl_add_weights(*figure, (int64_t)MIN(values[BL_LOCKS_VALUE], (uint64_t)BL_TIME_MAX));
  sum->locks += values[BL_LOCKS_FIGURE] == BL_LOCK_TRIES;
  return sum;
}

static bool see_row(const BlRow *row, gpointer search) {
  if (row->values[BL_LOCKS_FIGURE] < BL_N_LOCK_FIGURES)
    add_to_sum(search, row, add_to_sum(search, row, NULL));
  return true;
}

static int compare_figures(const BlLockSum *a, const BlLockSum *b) {
  int order = 0;
  for (int figure = BL_LOCK_WAIT_NS; !order && figure >= 0; figure--)
    order = BL_COMPARE(b->figures[figure], a->figures[figure]);
  order = order ? order : BL_COMPARE(a->node, b->node);
  return order ? order : strcmp(a->class, b->class);
}

static int compare_sums(gconstpointer first, gconstpointer second) {
  const BlLockSum *a = *(BlLockSum *const *)first;
  const BlLockSum *b = *(BlLockSum *const *)second;
  if (a->whole != b->whole)
    return compare_figures(a->whole, b->whole);
  return a->is_class != b->is_class ? b->is_class - a->is_class : compare_figures(a, b);
}

GPtrArray *bl_lock_sums_find(BlReader *reader, const BlActorList *actor_list) {
  g_autoptr(GHashTable) titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Search search = {reader, titles, index, g_ptr_array_new_with_free_func(free_sum)};
  for (uint32_t id = 1; id < actor_list->limit; id++)
    g_hash_table_insert(titles,
                        g_strdup_printf("%u %s", actor_list->actors[id].node, actor_list->actors[id].pid),
                        &actor_list->actors[id]);
  bl_stream_visit(reader, &bl_locks_stream, BL_SPAN_ALL, see_row, &search);
  g_ptr_array_sort(search.sums, compare_sums);
  return search.sums;
}

const char *bl_lock_class_describe(const char *class) {
  static const char *const meanings[][2] = {{"db_tab", "a whole ETS table"},
                                            {"db_hash_slot", "a part of an ETS table"},
                                            {"erl_db_catree_base_node", "a part of an ordered ETS table"},
                                            {"meta_name_tab", "tables’ names"},
                                            {"proc_main", "a process"},
                                            {"proc_msgq", "a process’s mailbox"},
                                            {"proc_status", "a process’s state"},
                                            {"pix_lock", "waiting for a process’s locks"},
                                            {"run_queue", "a scheduler’s run queue"},
                                            {"port_lock", "a port"},
                                            {"reg_tab", "registered names"},
                                            {"atom_tab", "the table of atoms"},
                                            {"alcu_allocator", "a memory allocator"},
                                            {"dist_entry_out_queue", "the queue to another node"},
                                            {"drv_ev_state", "polled sockets"}};
  for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
    if (g_str_equal(class, meanings[i][0]))
      return meanings[i][1];
  return NULL;
}
