#include "core/features/memory/holders.h"

#include "core/base/hash.h"
#include "core/base/units.h"
#include "core/features/memory/streams.h"
#include "core/model/names.h"
#include "core/store/tracks/tracks.h"

/* A holder of less than this has no row, unless its size changed by as much. */
enum { SMALLEST_BYTES = 32000 };

const char *const bl_holder_kind_names[BL_N_HOLDER_KINDS] = {"process",         "role",  "binaries", "table",
                                                             "persistent_term", "atoms", "code",     "other"};

static void free_holder(gpointer data) {
  BlHolder *holder = data;
  g_free(holder->name);
  g_free(holder->owner);
  g_array_unref(holder->sizes);
  g_clear_pointer(&holder->used, g_array_unref);
  g_clear_pointer(&holder->counts, g_array_unref);
  g_free(holder);
}

typedef struct {
  BlReader *reader;
  const BlRoles *roles;
  BlSpan range;
  uint32_t node;
  const BlNodeMemory *memory;
  GHashTable *holders;   /* by their keys */
  int64_t first_scan_ns; /* that counts for the range: the last before it, or else the first in it */
  int64_t scan_ns;       /* the latest */
} Search;

static int64_t last_time(const BlHolder *holder) {
  return g_array_index(holder->sizes, BlTimedValue, holder->sizes->len - 1).time_ns;
}

/* Rows of one time add up. Of the points before the range, only the last stays. */
static void add_point(const Search *search, GArray *points, int64_t time_ns, int64_t value) {
  BlTimedValue *last = points->len > 0 ? &g_array_index(points, BlTimedValue, points->len - 1) : NULL;
  if (last && last->time_ns == time_ns)
    last->value = MIN(last->value + value, BL_TIME_MAX);
  else
    bl_points_add(time_ns <= search->range.from_ns ? g_array_set_size(points, 0) : points, time_ns, value);
}

typedef struct {
  uint64_t id;
  uint32_t kind;
  uint32_t role;
} Key;

static guint hash_key(gconstpointer key) {
  return (guint)bl_hash(key, sizeof(Key));
}

static gboolean are_keys_equal(gconstpointer one, gconstpointer other) {
  return memcmp(one, other, sizeof(Key)) == 0;
}

static BlHolder *find_holder(const Search *search, BlHolder wanted, uint64_t id) {
  Key key = {id, wanted.kind, wanted.role};
  BlHolder *holder = g_hash_table_lookup(search->holders, &key);
  if (!holder) {
    holder = g_memdup2(&wanted, sizeof wanted);
    holder->node = search->node;
    holder->sizes = bl_points_new();
    holder->used = wanted.kind <= BL_HOLDER_ROLE ? bl_points_new() : NULL;
    holder->counts = wanted.kind != BL_HOLDER_BINARIES ? bl_points_new() : NULL;
    g_hash_table_insert(search->holders, g_memdup2(&key, sizeof key), holder);
  }
  return holder;
}

static gboolean is_from_before_the_scan(gpointer key, gpointer holder, gpointer search) {
  return last_time(holder) < ((const Search *)search)->scan_ns;
}

/* Whoever the last scan missed has gone, or has become small. */
static void begin_scan(Search *search, int64_t time_ns) {
  g_hash_table_foreach_remove(search->holders, is_from_before_the_scan, search);
  if (search->scan_ns == BL_UNKNOWN || time_ns <= search->range.from_ns)
    search->first_scan_ns = time_ns;
  search->scan_ns = time_ns;
}

static int64_t bounded(uint64_t stored) {
  return (int64_t)MIN(stored, UINT64_C(1) << 40);
}

static void add_holding(const Search *search, const BlRow *row, BlHolder whose, int64_t weight) {
  const uint64_t *values = row->values;
  int64_t time_ns = row->span.to_ns;
  BlHolder *holder = find_holder(search, whose, whose.process);
  holder->is_estimate = weight > 1 || !values[BL_HOLDINGS_BINARIES] ||
                        (holder->is_estimate && holder->sizes->len > 0 && last_time(holder) == time_ns);
  add_point(search, holder->sizes, time_ns, weight * bounded(values[BL_HOLDINGS_BYTES]));
  add_point(search, holder->used, time_ns, weight * bounded(values[BL_HOLDINGS_USED]));
  add_point(search, holder->counts, time_ns, whose.role ? weight : bounded(values[BL_HOLDINGS_MAILBOX]));
  if (!values[BL_HOLDINGS_BINARIES])
    return;
  whose.kind = BL_HOLDER_BINARIES;
  add_point(search, find_holder(search, whose, whose.process)->sizes, time_ns,
            weight * (bounded(values[BL_HOLDINGS_BINARIES]) - 1));
}

static bool see_holding(const BlRow *row, gpointer data) {
  Search *search = data;
  uint64_t process = row->values[BL_HOLDINGS_PROCESS];
  int64_t weight = (int64_t)MIN(row->values[BL_HOLDINGS_WEIGHT], 1 << 20);
  if (process == 0 || process >= search->roles->actor_list->limit)
    return true;
  if (weight > 0 && row->span.to_ns != search->scan_ns)
    begin_scan(search, row->span.to_ns);
  add_holding(search, row, (BlHolder){BL_HOLDER_PROCESS, .process = (uint32_t)process}, 1);
  uint32_t role = search->roles->of_actor[process];
  if (weight > 0 && bl_role(search->roles, role)->members > 1)
    add_holding(search, row, (BlHolder){BL_HOLDER_ROLE, .role = role}, weight);
  return true;
}

static bool see_table(const BlRow *row, gpointer data) {
  const Search *search = data;
  const uint64_t *values = row->values;
  BlHolder *holder = find_holder(search, (BlHolder){.kind = BL_HOLDER_TABLE},
                                 values[BL_TABLES_NAME] << 32 ^ values[BL_TABLES_NUMBER]);
  if (!holder->name)
    holder->name = g_strdup(bl_reader_spell_label(search->reader, values[BL_TABLES_NAME]));
  holder->process =
      values[BL_TABLES_OWNER] < search->roles->actor_list->limit ? (uint32_t)values[BL_TABLES_OWNER] : 0;
  add_point(search, holder->sizes, row->span.to_ns, bounded(values[BL_TABLES_BYTES]));
  add_point(search, holder->counts, row->span.to_ns, bounded(values[BL_TABLES_OBJECTS]));
  return true;
}

/* One that was not in the first scan had not been born or made, or was smaller than all that were. */
static void add_beginning(const Search *search, BlHolder *holder) {
  const BlActor *process = holder->kind != BL_HOLDER_TABLE && holder->process
                               ? &search->roles->actor_list->actors[holder->process]
                               : NULL;
  int64_t first_ns = g_array_index(holder->sizes, BlTimedValue, 0).time_ns;
  bool is_new = process ? process->start_ns >= search->range.from_ns : first_ns > search->first_scan_ns;
  BlTimedValue zero = {process ? MIN(process->start_ns, first_ns) : search->first_scan_ns, 0};
  GArray *all[] = {holder->sizes, holder->used, holder->counts};
  for (size_t i = 0; is_new && i < G_N_ELEMENTS(all); i++)
    if (all[i])
      g_array_prepend_val(all[i], zero);
}

/* A binary counts once for each reference to it, so the sum can pass all that there is. */
static void cap_binaries(const Search *search, BlHolder *holder) {
  int64_t most = bl_points_peak(search->memory->of[BL_MEMORY_BINARIES]);
  for (guint i = 0; most >= 0 && i < holder->sizes->len; i++) {
    BlTimedValue *point = &g_array_index(holder->sizes, BlTimedValue, i);
    point->value = MIN(point->value, most);
  }
}

static void name_holder(const Search *search, BlHolder *holder) {
  const BlActor *actors = search->roles->actor_list->actors;
  if (holder->role) {
    const BlRole *role = bl_role(search->roles, holder->role);
    holder->name = g_strdup(bl_atom_as_shown(role->title));
    holder->owner =
        role->parent ? g_strdup(bl_atom_as_shown(bl_role(search->roles, role->parent)->title)) : NULL;
  } else if (holder->kind == BL_HOLDER_PROCESS) {
    const BlActor *process = &actors[holder->process];
    holder->name = g_strdup(bl_actor_exact_title(process));
    holder->owner = process->parent ? g_strdup(bl_actor_exact_title(&actors[process->parent])) : NULL;
  } else if (holder->process) {
    holder->owner = g_strdup(bl_actor_exact_title(&actors[holder->process]));
    holder->name = holder->name ? holder->name : g_strdup(holder->owner);
  }
}

static bool measure(BlHolder *holder) {
  holder->bytes = bl_points_last(holder->sizes);
  holder->growth_bytes = holder->bytes - bl_points_value_at(holder->sizes, 0);
  return holder->sizes->len > 0 && MAX(holder->bytes, ABS(holder->growth_bytes)) >= SMALLEST_BYTES;
}

static void keep(GPtrArray *list, BlHolder *holder, bool is_kept) {
  if (is_kept)
    g_ptr_array_add(list, holder);
  else
    free_holder(holder);
}

static void add_part(GPtrArray *list, uint32_t node, BlHolderKind kind, const char *name, GArray *sizes) {
  BlHolder *holder =
      g_memdup2(&(BlHolder){kind, g_strdup(name), .node = node, .sizes = sizes}, sizeof(BlHolder));
  keep(list, holder, measure(holder));
}

/* Of the node's binaries, what no process was seen to hold at each scan. */
static GArray *find_loose_binaries(const Search *search, const GPtrArray *list) {
  GArray *loose = g_array_copy(search->memory->of[BL_MEMORY_BINARIES]);
  for (guint i = 0; i < list->len; i++) {
    const BlHolder *holder = list->pdata[i];
    bool is_counted =
        holder->kind == BL_HOLDER_BINARIES && holder->node == search->node &&
        (holder->role || bl_role(search->roles, search->roles->of_actor[holder->process])->members == 1);
    for (guint place = 0; is_counted && place < loose->len; place++) {
      BlTimedValue *point = &g_array_index(loose, BlTimedValue, place);
      point->value = MAX(point->value - bl_points_value_at(holder->sizes, point->time_ns), 0);
    }
  }
  return loose;
}

static GArray *find_resident_gap(const BlNodeMemory *memory) {
  GArray *gap = g_array_copy(memory->of[BL_MEMORY_RESIDENT]);
  for (guint i = 0; i < gap->len; i++) {
    BlTimedValue *point = &g_array_index(gap, BlTimedValue, i);
    point->value = MAX(point->value - bl_points_value_at(memory->of[BL_MEMORY_TOTAL], point->time_ns), 0);
  }
  return gap;
}

static void add_parts(const Search *search, GPtrArray *list) {
  GArray *const *of = search->memory->of;
  uint32_t node = search->node;
  add_part(list, node, BL_HOLDER_OTHER, "binaries of tables, ports, mailboxes or NIFs",
           find_loose_binaries(search, list));
  add_part(list, node, BL_HOLDER_PERSISTENT_TERMS, "persistent terms",
           g_array_ref(of[BL_MEMORY_PERSISTENT_TERMS]));
  add_part(list, node, BL_HOLDER_ATOMS, "atoms", g_array_ref(of[BL_MEMORY_ATOMS]));
  add_part(list, node, BL_HOLDER_CODE, "code", g_array_ref(of[BL_MEMORY_CODE]));
  add_part(list, node, BL_HOLDER_OTHER, "the rest of the VM", g_array_ref(of[BL_MEMORY_REST]));
  add_part(list, node, BL_HOLDER_OTHER, BL_RESIDENT_GAP, find_resident_gap(search->memory));
}

static bool has_ended(const Search *search, const BlHolder *holder) {
  int64_t end_ns = search->roles->actor_list->actors[holder->process].end_ns;
  /* A command's VM kills all its processes as it stops. */
  return holder->kind != BL_HOLDER_TABLE && holder->process && end_ns != BL_UNKNOWN &&
         end_ns < search->range.to_ns &&
         g_strcmp0(search->roles->actor_list->actors[holder->process].exit_reason, "killed") != 0;
}

static void search_node(Search *search, GPtrArray *list) {
  BlSpan until = {0, search->range.to_ns};
  g_autoptr(GHashTable) holders = search->holders =
      g_hash_table_new_full(hash_key, are_keys_equal, g_free, free_holder);
  bl_track_visit(search->reader, bl_node_track(&bl_holdings_stream, search->node), until, see_holding,
                 search);
  bl_track_visit(search->reader, bl_node_track(&bl_tables_stream, search->node), until, see_table, search);
  g_hash_table_foreach_remove(holders, is_from_before_the_scan, search);
  GHashTableIter each;
  g_hash_table_iter_init(&each, holders);
  for (gpointer key = NULL, holder = NULL; g_hash_table_iter_next(&each, &key, &holder); g_free(key)) {
    g_hash_table_iter_steal(&each);
    add_beginning(search, holder);
    if (((BlHolder *)holder)->kind == BL_HOLDER_BINARIES)
      cap_binaries(search, holder);
    name_holder(search, holder);
    keep(list, holder, measure(holder) && !has_ended(search, holder));
  }
  add_parts(search, list);
}

static int compare_holders(gconstpointer first, gconstpointer second) {
  const BlHolder *a = *(BlHolder *const *)first;
  const BlHolder *b = *(BlHolder *const *)second;
  int order = BL_COMPARE(b->growth_bytes, a->growth_bytes);
  order = order ? order : BL_COMPARE(b->bytes, a->bytes);
  order = order ? order : BL_COMPARE(a->process, b->process);
  return order ? order : strcmp(a->name, b->name);
}

BlHolders *bl_holders_find(BlReader *reader, const BlRoles *roles, BlSpan range) {
  BlHolders *holders = g_new(BlHolders, 1);
  *holders = (BlHolders){g_ptr_array_new_with_free_func(free_holder),
                         g_array_new(FALSE, FALSE, sizeof(BlNodeMemory))};
  g_array_set_clear_func(holders->nodes, (GDestroyNotify)bl_node_memory_clear);
  for (uint32_t node = 0; node < bl_reader_get_recording(reader)->nodes->len; node++) {
    BlNodeMemory memory = bl_node_memory_read(reader, node, range);
    g_array_append_val(holders->nodes, memory);
    search_node(
        &(Search){reader, roles, range, node, &memory, .first_scan_ns = BL_UNKNOWN, .scan_ns = BL_UNKNOWN},
        holders->list);
  }
  g_ptr_array_sort(holders->list, compare_holders);
  return holders;
}

void bl_holders_free(BlHolders *holders) {
  g_ptr_array_unref(holders->list);
  g_array_unref(holders->nodes);
  g_free(holders);
}

char *bl_holder_dup_phrase(const BlHolder *holder, const BlActorList *actor_list) {
  g_autofree char *who = holder->role      ? g_strconcat("the processes of ", holder->name, NULL)
                         : holder->process ? bl_actor_dup_full_title(&actor_list->actors[holder->process])
                                           : NULL;
  if (holder->kind == BL_HOLDER_TABLE)
    return g_strconcat("the table ", holder->name, NULL);
  if (holder->kind == BL_HOLDER_BINARIES)
    return g_strconcat("the binaries of ", who, NULL);
  return g_strdup(who ? who : holder->name);
}
