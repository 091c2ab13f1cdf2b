#include "core/ingest/identity/node-map.h"

#include "core/base/warnings.h"
#include "core/ingest/sort/wrap-set.h"

#define NO_NAME "nonode@nohost"

/* A source; while it leads its group, also the group. */
typedef struct {
  uint32_t leader;
  bool has_subjects;
  bool is_whole_vm;
  GArray *spellings; /* uint64_t: each real name, with its creation */
  GHashTable *exits; /* of const BlAddress */
  uint32_t node;
} Group;

typedef struct {
  const BlInputCounts *input_counts;
  const BlDefinitions *definitions;
  Group *groups;
  uint32_t count;
} Grouping;

static uint64_t spelling_of(const BlAddress *address) {
  return (uint64_t)address->node << 32 | address->creation;
}

static bool has_real_name(const Grouping *grouping, const BlAddress *address) {
  return address->node &&
         !g_str_equal(bl_definitions_get_text(grouping->definitions, address->node), NO_NAME);
}

/* A registered name comes with its node's name only, not with a creation. */
static bool is_spelled(const Group *group, uint64_t spelling, bool by_name_only) {
  unsigned ignored_bits = by_name_only ? 32 : 0;
  for (guint i = 0; i < group->spellings->len; i++)
    if (g_array_index(group->spellings, uint64_t, i) >> ignored_bits == spelling >> ignored_bits)
      return true;
  return false;
}

static void add_spelling(Group *group, uint64_t spelling) {
  enum { MOST_KEPT = 256 }; /* Real files have a few; damaged ones could have any number. */
  if (group->spellings->len < MOST_KEPT && !is_spelled(group, spelling, false))
    g_array_append_val(group->spellings, spelling);
}

static guint hash_pid(gconstpointer address) {
  return (guint)((const BlAddress *)address)->number ^ ((const BlAddress *)address)->serial << 15;
}

static gboolean equal_pids(gconstpointer first, gconstpointer second) {
  const BlAddress *a = first;
  const BlAddress *b = second;
  return a->number == b->number && a->serial == b->serial;
}

static void describe_sources(Grouping *grouping) {
  for (uint32_t source = 0; source < grouping->count; source++)
    grouping->groups[source] =
        (Group){.leader = source,
                .is_whole_vm = bl_definitions_get_vm(grouping->definitions, source) != NULL,
                .spellings = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                .exits = g_hash_table_new(hash_pid, equal_pids)};
  for (uint32_t id = 1; id < bl_definitions_address_limit(grouping->definitions); id++) {
    const BlAddress *address = bl_definitions_get_address(grouping->definitions, id);
    const BlAddressCounts *seen = bl_input_counts_address(grouping->input_counts, id);
    const BlVm *vm = bl_definitions_get_vm(grouping->definitions, address->source);
    bool is_local = seen->is_subject ||
                    bl_input_counts_source(grouping->input_counts, address->source)->local_address == id ||
                    (vm && vm->address == id);
    if (!is_local || !address->node)
      continue;
    Group *group = &grouping->groups[address->source];
    group->has_subjects = true;
    if (has_real_name(grouping, address))
      add_spelling(group, spelling_of(address));
    if (seen->exits && address->kind == BL_ADDRESS_PROCESS && grouping->count > 1)
      g_hash_table_add(group->exits, (gpointer)address);
  }
}

static Group *group_of(const Grouping *grouping, uint32_t source) {
  while (grouping->groups[source].leader != source)
    source = grouping->groups[source].leader;
  return &grouping->groups[source];
}

static bool share_a_spelling(const Group *a, const Group *b) {
  for (guint i = 0; i < b->spellings->len; i++)
    if (is_spelled(a, g_array_index(b->spellings, uint64_t, i), false))
      return true;
  return false;
}

static bool can_be_one_node(const Group *a, const Group *b) {
  if ((a->is_whole_vm && b->has_subjects) || (b->is_whole_vm && a->has_subjects) ||
      (a->spellings->len > 0 && b->spellings->len > 0 && !share_a_spelling(a, b)))
    return false;
  GHashTableIter exits;
  g_hash_table_iter_init(&exits, b->exits);
  for (gpointer pid = NULL; g_hash_table_iter_next(&exits, &pid, NULL);)
    if (g_hash_table_contains(a->exits, pid))
      return false;
  return true;
}

/* Returns whether they are now one group. */
static bool join(Group *a, Group *b) {
  if (a == b || !can_be_one_node(a, b))
    return a == b;
  b->leader = a->leader;
  a->has_subjects |= b->has_subjects;
  a->is_whole_vm |= b->is_whole_vm;
  for (guint i = 0; i < b->spellings->len; i++)
    add_spelling(a, g_array_index(b->spellings, uint64_t, i));
  GHashTableIter exits;
  g_hash_table_iter_init(&exits, b->exits);
  for (gpointer pid = NULL; g_hash_table_iter_next(&exits, &pid, NULL);)
    g_hash_table_add(a->exits, pid);
  return true;
}

static bool join_wrap_set(const Grouping *grouping, const GArray *members) {
  bool is_one_node = true;
  for (guint i = 1; i < members->len; i++)
    is_one_node &= join(group_of(grouping, g_array_index(members, uint32_t, 0)),
                        group_of(grouping, g_array_index(members, uint32_t, i)));
  return is_one_node;
}

/* Returns every source (uint32_t), with each wrap set in its true order. */
static GArray *join_wrap_sets(const Grouping *grouping, GPtrArray *warnings) {
  g_autofree const char **names = g_new(const char *, grouping->count);
  g_autofree bool *is_in_set = g_new0(bool, grouping->count);
  for (uint32_t source = 0; source < grouping->count; source++)
    names[source] = bl_input_counts_source(grouping->input_counts, source)->name;
  g_autoptr(GArray) sets = bl_wrap_sets_find(names, grouping->count);
  GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (guint i = 0; i < sets->len; i++) {
    const BlWrapSet *set = &g_array_index(sets, BlWrapSet, i);
    const uint32_t *members = (const uint32_t *)set->members->data;
    if (join_wrap_set(grouping, set->members) && set->has_wrapped &&
        group_of(grouping, members[0])->has_subjects &&
        !bl_input_counts_source(grouping->input_counts, members[0])->never_wraps)
      bl_warn(warnings, "wrapped", 1,
              "The wrap set has overwritten its beginning; the oldest file left is %s.", names[members[0]]);
    g_array_append_vals(order, members, set->members->len);
    for (guint member = 0; member < set->members->len; member++)
      is_in_set[members[member]] = true;
  }
  for (uint32_t source = 0; source < grouping->count; source++)
    if (!is_in_set[source])
      g_array_append_val(order, source);
  return order;
}

static bool belong_together(const Group *a, const Group *b) {
  bool are_nameless = a->spellings->len == 0 && b->spellings->len == 0;
  return are_nameless || !a->has_subjects || !b->has_subjects || share_a_spelling(a, b);
}

static void join_the_rest(const Grouping *grouping) {
  for (uint32_t later = 1; later < grouping->count; later++)
    for (uint32_t earlier = 0; earlier < later; earlier++)
      if (belong_together(group_of(grouping, earlier), group_of(grouping, later)))
        join(group_of(grouping, earlier), group_of(grouping, later));
}

static const char *name_of(const Grouping *grouping, const Group *group, GPtrArray *warnings) {
  const char *name = NULL;
  for (guint i = 0; i < group->spellings->len; i++) {
    const char *other =
        bl_definitions_get_text(grouping->definitions, g_array_index(group->spellings, uint64_t, i) >> 32);
    if (name && name != other) {
      bl_warn(warnings, "renamed_node", 1,
              "%s names its node both %s and %s. It is read as one node; give each node's trace as a file of "
              "its own.",
              bl_input_counts_source(grouping->input_counts, group->leader)->name, name, other);
      break;
    }
    name = other;
  }
  return name ? name : NO_NAME;
}

static void clear_node(gpointer node) {
  g_array_unref(((BlNodeSources *)node)->sources);
}

static GArray *list_nodes(const Grouping *grouping, const GArray *order, bool has_nodes,
                          GPtrArray *warnings) {
  GArray *nodes = g_array_new(FALSE, FALSE, sizeof(BlNodeSources));
  g_array_set_clear_func(nodes, clear_node);
  if (!has_nodes)
    return nodes;
  for (uint32_t source = 0; source < grouping->count; source++) {
    Group *group = &grouping->groups[source];
    if (group->leader != source)
      continue;
    group->node = nodes->len;
    BlNodeSources node = {name_of(grouping, group, warnings), g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                          NULL};
    g_array_append_val(nodes, node);
  }
  for (guint i = 0; i < order->len; i++) {
    uint32_t source = g_array_index(order, uint32_t, i);
    BlNodeSources *node = &g_array_index(nodes, BlNodeSources, group_of(grouping, source)->node);
    g_array_append_val(node->sources, source);
    node->vm = node->vm ? node->vm : bl_definitions_get_vm(grouping->definitions, source);
  }
  return nodes;
}

static uint32_t find_node(const Grouping *grouping, uint32_t id) {
  const BlAddress *address = bl_definitions_get_address(grouping->definitions, id);
  const Group *own = group_of(grouping, address->source);
  bool by_name_only = address->kind == BL_ADDRESS_NAME;
  if (bl_input_counts_address(grouping->input_counts, id)->is_subject || !has_real_name(grouping, address) ||
      is_spelled(own, spelling_of(address), by_name_only))
    return own->node;
  for (uint32_t source = 0; source < grouping->count; source++) {
    const Group *group = &grouping->groups[source];
    if (group->leader == source && is_spelled(group, spelling_of(address), by_name_only))
      return group->node;
  }
  return BL_FOREIGN_NODE;
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return g_strcmp0(((const BlNodeSources *)a)->name, ((const BlNodeSources *)b)->name);
}

static void sort_nodes(const Grouping *grouping, GArray *nodes) {
  g_array_sort(nodes, compare_names);
  for (guint id = 0; id < nodes->len; id++)
    group_of(grouping, g_array_index(g_array_index(nodes, BlNodeSources, id).sources, uint32_t, 0))->node =
        id;
}

BlNodeMap *bl_node_map_new(const BlIngest *ingest, GPtrArray *warnings) {
  const BlInputCounts *input_counts = ingest->input_counts;
  const BlDefinitions *definitions = ingest->definitions;
  g_autofree Group *groups = g_new(Group, input_counts->sources->len);
  Grouping grouping = {input_counts, definitions, groups, input_counts->sources->len};
  describe_sources(&grouping);
  g_autoptr(GArray) order = join_wrap_sets(&grouping, warnings);
  join_the_rest(&grouping);

  BlNodeMap *map = g_new(BlNodeMap, 1);
  map->nodes = list_nodes(&grouping, order, bl_ingest_has_nodes(ingest), warnings);
  if (ingest->sorts_nodes)
    sort_nodes(&grouping, map->nodes);
  map->node_of_address = g_new(uint32_t, bl_definitions_address_limit(definitions));
  map->node_of_address[0] = BL_FOREIGN_NODE;
  for (uint32_t id = 1; id < bl_definitions_address_limit(definitions); id++)
    map->node_of_address[id] = map->nodes->len > 0 ? find_node(&grouping, id) : BL_FOREIGN_NODE;
  for (uint32_t source = 0; source < grouping.count; source++) {
    g_array_unref(groups[source].spellings);
    g_hash_table_unref(groups[source].exits);
  }
  return map;
}

void bl_node_map_free(BlNodeMap *map) {
  g_array_unref(map->nodes);
  g_free(map->node_of_address);
  g_free(map);
}
