#include "core/ingest/cast.h"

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

static GArray *sort_spellings(const BlCast *cast) {
  GArray *spellings = g_array_new(FALSE, FALSE, sizeof(Spelling));
  for (uint32_t id = 1; id < bl_definitions_address_limit(cast->definitions); id++) {
    Spelling spelling = {id, cast->map->node_of_address[id],
                         bl_definitions_get_address(cast->definitions, id)};
    if (spelling.node != BL_FOREIGN_NODE && spelling.address->kind <= BL_ADDRESS_PORT)
      g_array_append_val(spellings, spelling);
  }
  g_array_sort(spellings, compare_spellings);
  return spellings;
}

/* Makes a member of one process's spellings, unless records only mention it. */
static void enrol(BlCast *cast, const BlCensus *census, BlClock axis, const Spelling *spellings,
                  guint count) {
  BlMember member = {.address_id = spellings->id,
                     .node = spellings->node,
                     .is_port = spellings->address->kind == BL_ADDRESS_PORT,
                     .start_ns = BL_UNKNOWN,
                     .end_ns = BL_UNKNOWN};
  bool is_recorded = false;
  for (guint i = 0; i < count; i++) {
    const BlAddressCensus *seen = bl_census_address(census, spellings[i].id);
    is_recorded |= seen->is_subject || (seen->is_child && !member.is_port);
    member.is_traced |= seen->is_traced;
    member.has_calls |= seen->has_calls;
    member.has_scheduler_ids |= seen->has_scheduler_ids;
    if (axis < BL_N_AXIS_CLOCKS)
      bl_sightings_merge(&member.seen, &seen->on[axis]);
  }
  if (!is_recorded)
    return;
  for (guint i = 0; i < count; i++)
    cast->actor_of_address[spellings[i].id] = cast->limit;
  cast->members[cast->limit++] = member;
}

BlCast *bl_cast_new(const BlRecording *recording, const BlNodeMap *map, const BlCensus *census,
                    const BlDefinitions *definitions) {
  BlCast *cast = g_new(BlCast, 1);
  *cast = (BlCast){.definitions = definitions,
                   .map = map,
                   .limit = 1,
                   .links = g_array_new(FALSE, FALSE, sizeof(BlLink)),
                   .charts = g_array_new(FALSE, FALSE, sizeof(BlChartSource)),
                   .actor_of_address = g_new0(uint32_t, bl_definitions_address_limit(definitions)),
                   .first_of_node = g_new(uint32_t, map->nodes->len + 1)};
  g_autoptr(GArray) sorted = sort_spellings(cast);
  const Spelling *spellings = (const Spelling *)sorted->data;
  cast->members = g_new0(BlMember, sorted->len + 1);
  guint end = 0;
  for (uint32_t node = 0; node < map->nodes->len; node++) {
    cast->first_of_node[node] = cast->limit;
    for (guint first = end; first < sorted->len && spellings[first].node == node; first = end) {
      while (end < sorted->len && compare_spellings(&spellings[first], &spellings[end]) == 0)
        end++;
      enrol(cast, census, bl_recording_node(recording, node)->clock, spellings + first, end - first);
    }
  }
  cast->first_of_node[map->nodes->len] = cast->limit;
  return cast;
}

void bl_cast_free(BlCast *cast) {
  g_array_unref(cast->links);
  g_array_unref(cast->charts);
  g_free(cast->members);
  g_free(cast->actor_of_address);
  g_free(cast->first_of_node);
  g_free(cast);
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

static BlFigures recorded_figures(const BlMember *member, BlContents contents) {
  bool has_states = member->has_runs || member->seen.has_profile;
  bool has_sends = member->is_traced && contents & BL_HAS_SENDS;
  bool has_receives = member->is_traced && contents & BL_HAS_RECEIVES;
  const bool is_recorded[BL_N_FIGURES] = {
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
    figures.of[i] = is_recorded[i] ? 0 : BL_UNKNOWN;
  return figures;
}

static void describe_parent(const BlCast *cast, const BlRecording *recording, uint32_t address_id,
                            BlActor *actor, GStringChunk *texts) {
  const BlAddress *address = bl_definitions_get_address(cast->definitions, address_id);
  uint32_t node = cast->map->node_of_address[address_id];
  actor->parent = cast->actor_of_address[address_id];
  actor->parent_pid = print_pid(address, texts);
  actor->parent_node = node == BL_FOREIGN_NODE ? bl_definitions_get_text(cast->definitions, address->node)
                                               : bl_recording_node(recording, node)->name;
}

BlActor bl_cast_describe(const BlCast *cast, const BlRecording *recording, uint32_t id, GStringChunk *texts) {
  const BlMember *member = &cast->members[id];
  const BlDefinitions *definitions = cast->definitions;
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
  uint32_t parent_address =
      member->remote_parent_address ? member->remote_parent_address : member->parent_address;
  if (parent_address)
    describe_parent(cast, recording, parent_address, &actor, texts);
  return actor;
}
