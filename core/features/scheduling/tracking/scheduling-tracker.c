/* Runs the state tracker and the load tracker on one node. */
#include "core/features/scheduling/tracking/state-tracker.h"
#include "core/ingest/tracker.h"

/* In a watch, the load of so long ago can still be corrected. Each snapshot writes that much again. */
#define CORRECTABLE_NS (2 * BL_SECOND_NS)

typedef struct {
  const BlTrackerContext *context;
  BlKnownNames *names;
  uint32_t next_function; /* that is not yet among the names */
  uint32_t next_text;
  BlLoadTracker *load;
  BlStateTracker *states;
} Scheduling;

/* No record gives a scheduler's first state, but one that first falls asleep was awake. */
static void wake_schedulers(const BlTrackerContext *context, BlLoadTracker *load) {
  const BlActorTable *actor_table = context->actor_table;
  const BlNode *node = context->node;
  g_autofree BlSightings *seen = g_new0(BlSightings, node->schedulers + 1);
  for (uint32_t id = 1; node->clock < BL_N_AXIS_CLOCKS && id < actor_table->address_limit; id++) {
    if (actor_table->map->node_of_address[id] != context->node_id)
      continue;
    const BlAddress *address = bl_definitions_get_address(actor_table->definitions, id);
    if (address->kind == BL_ADDRESS_SCHEDULER && address->number <= node->schedulers)
      bl_sightings_merge(&seen[address->number],
                         &bl_input_counts_address(context->ingest->input_counts, id)->on[node->clock]);
  }
  for (uint32_t number = 1; number <= node->schedulers; number++)
    if (seen[number].starts_inactive)
      bl_load_tracker_set_awake(load, 0, (uint16_t)number, true);
}

static gpointer begin(const BlTrackerContext *context) {
  Scheduling *scheduling = g_new(Scheduling, 1);
  *scheduling = (Scheduling){context, bl_known_names_new(), 1, 1,
                             .load = bl_load_tracker_new(context->writer, context->node_id, context->node)};
  scheduling->states = bl_state_tracker_new(
      (BlStateContext){context->actor_table, context->node_id, context->node, context->writer,
                       scheduling->load, scheduling->names, context->is_whole, context->is_traced_to_end});
  wake_schedulers(context, scheduling->load);
  return scheduling;
}

static void free_scheduling(gpointer state) {
  Scheduling *scheduling = state;
  bl_state_tracker_free(scheduling->states);
  bl_load_tracker_free(scheduling->load);
  bl_known_names_free(scheduling->names);
  g_free(scheduling);
}

static void update(gpointer state) {
  Scheduling *scheduling = state;
  const BlTrackerContext *context = scheduling->context;
  const BlDefinitions *definitions = context->ingest->definitions;
  for (uint32_t *id = &scheduling->next_function; *id < bl_definitions_function_limit(definitions); ++*id) {
    g_autofree char *name = bl_definitions_dup_function_name(definitions, *id);
    bl_known_names_see_function(scheduling->names, *id, name);
  }
  for (uint32_t *id = &scheduling->next_text; *id < bl_definitions_text_limit(definitions); ++*id)
    bl_known_names_see_label(scheduling->names, *id, bl_definitions_get_text(definitions, *id));
  bl_load_tracker_write_before(scheduling->load,
                               context->is_whole ? 0 : context->node->duration_ns - CORRECTABLE_NS);
  bl_state_tracker_update(scheduling->states);
}

static void track(gpointer scheduling, const BlEvent *events, size_t count) {
  bl_state_tracker_track(((Scheduling *)scheduling)->states, events, count);
}

static void write_open(gpointer state, BlTrackWriter *writer, int64_t now_ns) {
  const Scheduling *scheduling = state;
  bl_state_tracker_write_open(scheduling->states, writer, now_ns);
  bl_load_tracker_write_open(scheduling->load, writer, now_ns);
}

static void finish(gpointer state) {
  const Scheduling *scheduling = state;
  bl_state_tracker_finish(scheduling->states);
  bl_load_tracker_finish(scheduling->load);
}

const BlTracker bl_scheduling_tracker = {begin,          free_scheduling,          update,
                                         .track = track, .write_open = write_open, .finish = finish};
