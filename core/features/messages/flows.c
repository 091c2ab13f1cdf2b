#include "core/features/messages/flows.h"

#include "core/features/messages/streams.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  BlFlows *flows;
  const BlActorList *actor_list;
  guint *
      latest; /* by receiver: one more than the index of its latest flow. Senders come one after the other. */
  GHashTable *schedulers;
} Search;

static void add_send(Search *search, uint32_t from, const BlRow *row) {
  GArray *flows = search->flows->between_actors;
  uint64_t to = row->values[BL_MESSAGES_PEER];
  if (to == 0 || to >= search->actor_list->limit) {
    search->flows->to_unknown++;
    return;
  }
  if (search->latest[to] == 0 || g_array_index(flows, BlFlow, search->latest[to] - 1).from != from)
    search->latest[to] = g_array_append_vals(flows, &(BlFlow){from, (uint32_t)to, 0, 0}, 1)->len;
  BlFlow *flow = &g_array_index(flows, BlFlow, search->latest[to] - 1);
  flow->count++;
  flow->bytes += (uint32_t)row->values[BL_MESSAGES_SIZE];
}

static bool add_message(const BlRow *row, gpointer data) {
  Search *search = data;
  uint64_t schedulers = row->values[BL_MESSAGES_SCHEDULERS];
  uint32_t base = row->track.node * BL_SCHEDULER_SLOTS;
  if (!row->values[BL_MESSAGES_IS_RECEIVE] && row->track.owner > 0 &&
      row->track.owner < search->actor_list->limit)
    add_send(search, row->track.owner, row);
  else if (schedulers > 0)
    bl_flow_table_add(search->schedulers,
                      (BlFlow){base + (uint32_t)(schedulers / BL_SCHEDULER_SLOTS % BL_SCHEDULER_SLOTS),
                               base + (uint32_t)(schedulers % BL_SCHEDULER_SLOTS), 1,
                               (uint32_t)row->values[BL_MESSAGES_SIZE]});
  return true;
}

BlFlows *bl_flows_find(BlReader *reader, const BlActorList *actor_list, BlSpan range) {
  BlFlows *flows = g_atomic_rc_box_new(BlFlows);
  *flows = (BlFlows){.range = range, .between_actors = g_array_new(FALSE, FALSE, sizeof(BlFlow))};
  g_autofree guint *latest = g_new0(guint, actor_list->limit);
  g_autoptr(GHashTable) schedulers = bl_flow_table_new();
  bl_stream_visit(reader, &bl_messages_stream, range, add_message,
                  &(Search){flows, actor_list, latest, schedulers});
  flows->between_schedulers = bl_flow_table_dup_sorted(schedulers);
  return flows;
}

BlFlows *bl_flows_ref(BlFlows *flows) {
  return g_atomic_rc_box_acquire(flows);
}

static void clear_flows(gpointer flows) {
  g_array_unref(((BlFlows *)flows)->between_actors);
  g_array_unref(((BlFlows *)flows)->between_schedulers);
}

void bl_flows_unref(BlFlows *flows) {
  g_atomic_rc_box_release_full(flows, clear_flows);
}
