#include "core/ingest/identity/actor-table.h"

#include <inttypes.h>

typedef struct {
  uint32_t id;
  uint32_t node;
  const BlAddress *address;
} Spelling;

static int compare_spellings(gconstpointer first, gconstpointer second) {
  const Spelling *a = first;
  const Spelling *b = second;
  int order = BL_COMPARE(a->node, b->node);
  order = order ? order : BL_COMPARE(a->address->kind, b->address->kind);
  order = order ? order : BL_COMPARE(a->address->serial, b->address->serial);
  return order ? order : BL_COMPARE(a->address->number, b->address->number);
}

static bool is_recorded(const BlInputCounts *input_counts, const Spelling *spelling) {
  const BlAddressCounts *seen = bl_input_counts_address(input_counts, spelling->id);
  return seen->is_subject || (seen->is_child && spelling->address->kind != BL_ADDRESS_PORT);
}

/* Those of processes and ports that are no actor's yet. */
static GArray *sort_spellings(const BlActorTable *actor_table) {
  GArray *spellings = g_array_new(FALSE, FALSE, sizeof(Spelling));
  for (uint32_t id = 1; id < actor_table->address_limit; id++) {
    if (actor_table->actor_of_address[id])
      continue;
    Spelling spelling = {id, actor_table->map->node_of_address[id],
                         bl_definitions_get_address(actor_table->definitions, id)};
    if (spelling.node != BL_FOREIGN_NODE &&
        (spelling.address->kind == BL_ADDRESS_PROCESS || spelling.address->kind == BL_ADDRESS_PORT))
      g_array_append_val(spellings, spelling);
  }
  g_array_sort(spellings, compare_spellings);
  return spellings;
}

BlActorTable *bl_actor_table_new(const BlDefinitions *definitions, uint32_t nodes) {
  BlActorTable *actor_table = g_new(BlActorTable, 1);
  *actor_table =
      (BlActorTable){.definitions = definitions,
                     .members = g_new0(BlActorEntry, 1),
                     .places = g_memdup2(&(BlActorPlace){BL_FOREIGN_NODE, 0}, sizeof(BlActorPlace)),
                     .limit = 1,
                     .capacity = 1,
                     .ids_of_node = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                     .links = g_array_new(FALSE, FALSE, sizeof(BlLink))};
  for (uint32_t node = 0; node < nodes; node++)
    g_ptr_array_add(actor_table->ids_of_node, g_array_new(FALSE, FALSE, sizeof(uint32_t)));
  return actor_table;
}

uint32_t bl_actor_table_add(BlActorTable *actor_table, BlActorEntry member) {
  g_assert(member.node < actor_table->ids_of_node->len);
  if (actor_table->limit == actor_table->capacity) {
    actor_table->capacity *= 2;
    actor_table->members = g_renew(BlActorEntry, actor_table->members, actor_table->capacity);
    actor_table->places = g_renew(BlActorPlace, actor_table->places, actor_table->capacity);
  }
  GArray *ids = actor_table->ids_of_node->pdata[member.node];
  actor_table->members[actor_table->limit] = member;
  actor_table->places[actor_table->limit] = (BlActorPlace){member.node, ids->len};
  g_array_append_val(ids, actor_table->limit);
  return actor_table->limit++;
}

/* Makes an actor of one process's spellings, unless records only mention it. */
static void add_spelled(BlActorTable *actor_table, const BlInputCounts *input_counts,
                        const Spelling *spellings, guint count) {
  bool has_records = false;
  for (guint i = 0; i < count; i++)
    has_records |= is_recorded(input_counts, &spellings[i]);
  if (!has_records)
    return;
  uint32_t id =
      bl_actor_table_add(actor_table, (BlActorEntry){.address_id = spellings->id,
                                                     .node = spellings->node,
                                                     .is_port = spellings->address->kind == BL_ADDRESS_PORT,
                                                     .start_ns = BL_UNKNOWN,
                                                     .end_ns = BL_UNKNOWN});
  for (guint i = 0; i < count; i++)
    actor_table->actor_of_address[spellings[i].id] = id;
}

static void take_counts(BlActorTable *actor_table, const BlRecording *recording,
                        const BlInputCounts *input_counts) {
  for (uint32_t id = 1; id < actor_table->limit; id++)
    actor_table->members[id].seen = (BlSightings){0};
  for (uint32_t address = 1; address < actor_table->address_limit; address++) {
    if (!actor_table->actor_of_address[address])
      continue;
    BlActorEntry *member = &actor_table->members[actor_table->actor_of_address[address]];
    const BlAddressCounts *seen = bl_input_counts_address(input_counts, address);
    BlClock axis = bl_recording_node(recording, member->node)->clock;
    member->is_traced |= seen->is_traced;
    member->has_calls |= seen->has_calls;
    member->has_scheduler_ids |= seen->has_scheduler_ids;
    if (axis < BL_N_AXIS_CLOCKS)
      bl_sightings_merge(&member->seen, &seen->on[axis]);
  }
}

void bl_actor_table_update(BlActorTable *actor_table, const BlRecording *recording, const BlNodeMap *map,
                           const BlInputCounts *input_counts) {
  g_assert(map->nodes->len == actor_table->ids_of_node->len);
  uint32_t address_limit = bl_definitions_address_limit(actor_table->definitions);
  actor_table->map = map;
  actor_table->actor_of_address = g_renew(uint32_t, actor_table->actor_of_address, address_limit);
  while (actor_table->address_limit < address_limit)
    actor_table->actor_of_address[actor_table->address_limit++] = 0;
  g_autoptr(GArray) sorted = sort_spellings(actor_table);
  const Spelling *spellings = (const Spelling *)sorted->data;
  for (guint first = 0, end = 0; first < sorted->len; first = end) {
    while (end < sorted->len && compare_spellings(&spellings[first], &spellings[end]) == 0)
      end++;
    add_spelled(actor_table, input_counts, spellings + first, end - first);
  }
  take_counts(actor_table, recording, input_counts);
}

void bl_actor_table_free(BlActorTable *actor_table) {
  g_array_unref(actor_table->links);
  g_ptr_array_unref(actor_table->ids_of_node);
  g_free(actor_table->members);
  g_free(actor_table->actor_of_address);
  g_free(actor_table->places);
  g_free(actor_table);
}

/* As its own node prints it. */
static const char *print_pid(const BlAddress *address, GStringChunk *texts) {
  char text[64];
  if (address->kind == BL_ADDRESS_PORT)
    g_snprintf(text, sizeof text, "#Port<0.%" PRIu64 ">", address->number);
  else if (address->serial == BL_THREAD_SERIAL)
    g_snprintf(text, sizeof text, "%" PRIu64, address->number);
  else
    g_snprintf(text, sizeof text, "<0.%" PRIu64 ".%" PRIu32 ">", address->number, address->serial);
  return g_string_chunk_insert(texts, text);
}

static BlFigures recorded_figures(const BlActorEntry *member, BlContents contents) {
  bool has_states = member->has_runs || member->seen.has_profile;
  bool has_sends = member->is_traced && contents & BL_HAS_SENDS;
  bool has_receives = member->is_traced && contents & BL_HAS_RECEIVES;
  const bool is_known[BL_N_FIGURES] = {
      [BL_FIGURE_RUNNING_NS] = member->has_runs,
      [BL_FIGURE_RUNNABLE_NS] = member->has_runnable,
      [BL_FIGURE_ACTIVE_NS] = has_states,
      [BL_FIGURE_WAITING_NS] = has_states,
      [BL_FIGURE_GC_NS] = !member->is_port && member->seen.trace_records > 0 && contents & BL_HAS_GC,
      [BL_FIGURE_MIGRATIONS] = !member->is_port && member->has_scheduler_ids,
      [BL_FIGURE_SENT] = has_sends,
      [BL_FIGURE_SENT_BYTES] = has_sends,
      [BL_FIGURE_RECEIVED] = has_receives,
      [BL_FIGURE_RECEIVED_BYTES] = has_receives,
  };
  BlFigures figures;
  for (int i = 0; i < BL_N_FIGURES; i++)
    figures.of[i] = is_known[i] ? 0 : BL_UNKNOWN;
  return figures;
}

static void describe_parent(const BlActorTable *actor_table, const BlRecording *recording,
                            uint32_t address_id, BlActor *actor, GStringChunk *texts) {
  const BlAddress *address = bl_definitions_get_address(actor_table->definitions, address_id);
  uint32_t node = actor_table->map->node_of_address[address_id];
  actor->parent = actor_table->actor_of_address[address_id];
  actor->parent_pid = print_pid(address, texts);
  actor->parent_node = node == BL_FOREIGN_NODE
                           ? bl_definitions_get_text(actor_table->definitions, address->node)
                           : bl_recording_node(recording, node)->name;
}

static bool is_of_module(const char *function, const char *module) {
  return g_str_has_prefix(function, module) &&
         (function[strlen(module)] == ':' || function[strlen(module)] == '.');
}

BlActor bl_actor_table_describe(const BlActorTable *actor_table, const BlRecording *recording, uint32_t id,
                                GStringChunk *texts) {
  const BlActorEntry *member = &actor_table->members[id];
  const BlDefinitions *definitions = actor_table->definitions;
  g_autofree char *entry = bl_definitions_dup_function_name(
      definitions, bl_definitions_get_real_function(definitions, member->entry));
  const char *driver =
      member->is_accepted ? "accepted" : bl_definitions_get_text(definitions, member->driver);
  BlActor actor = {
      .id = id,
      .node = member->node,
      .is_port = member->is_port,
      .is_runnable_inferred = member->is_runnable_inferred,
      .pid = print_pid(bl_definitions_get_address(definitions, member->address_id), texts),
      .name = bl_definitions_get_text(definitions, member->name),
      .label = bl_definitions_get_text(definitions, member->label),
      .entry = entry ? g_string_chunk_insert(texts, entry) : driver,
      .behaviour = bl_definitions_get_text(definitions, member->behaviour),
      .exit_reason = bl_definitions_get_text(definitions, member->exit_reason),
      .start_ns = member->start_ns,
      .end_ns = member->end_ns,
      .figures = recorded_figures(member, bl_recording_node(recording, member->node)->contents),
  };
  /* Most ids are the name of the module, and say no more than the entry point. */
  const char *child_id = bl_definitions_get_text(definitions, member->child_id);
  if (child_id && !actor.name && !actor.label && !(entry && is_of_module(entry, child_id)))
    actor.label = child_id;
  uint32_t parent_address =
      member->remote_parent_address ? member->remote_parent_address : member->parent_address;
  if (parent_address)
    describe_parent(actor_table, recording, parent_address, &actor, texts);
  return actor;
}
