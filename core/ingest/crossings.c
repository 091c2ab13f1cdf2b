#include "core/ingest/crossings.h"

#include "core/base/hash.h"
#include "core/ingest/offsets.h"

enum { EVENTS_READ = 4096, FILTER_BITS = 1 << 28 };

#define MOST_DRIFT 2e-4

/* A send or a receive, in the inbox of the node that receives. */
typedef struct {
  uint64_t key;
  int64_t time_ns;
  uint64_t sequence : 59;
  uint64_t role : 4;
  uint64_t is_receive : 1;
  uint32_t actor;
} __attribute__((packed, aligned(4))) End;

typedef struct {
  BlRecording *recording;
  const BlCast *cast;
  GArray **inboxes; /* End, by node */
  uint8_t *filter;  /* a bit for each key that crosses, so that the other messages need not be kept */
  BlCrossings *crossings;
} Search;

typedef void (*SeeFunc)(Search *search, uint32_t node, const BlEvent *event, End end);

/* A send to a name or an alias does not know its receiver. */
static uint64_t key_of(const BlEvent *event, uint32_t node, uint32_t receiver) {
  return bl_hash_with(event->hash, receiver ? receiver : (uint64_t)(node + 1) << 32);
}

static bool may_cross(const Search *search, uint64_t key) {
  return search->filter[key % FILTER_BITS / 8] >> key % 8 & 1;
}

static void see_remote_send(Search *search, uint32_t node, const BlEvent *event, End end) {
  uint32_t to = search->cast->map->node_of_address[event->peer];
  if (end.is_receive || to == node || to == BL_FOREIGN_NODE)
    return;
  if (bl_definitions_get_address(search->cast->definitions, event->peer)->kind == BL_ADDRESS_ALIAS)
    end.role = BL_ROLE_REPLY;
  end.key = key_of(event, to, search->cast->actor_of_address[event->peer]);
  search->filter[end.key % FILTER_BITS / 8] |= (uint8_t)(1U << end.key % 8);
  g_array_append_val(search->inboxes[to], end);
}

/* A local send of the same message competes for the same receives. */
static void see_local_end(Search *search, uint32_t node, const BlEvent *event, End end) {
  if (!end.is_receive && search->cast->map->node_of_address[event->peer] != node)
    return;
  end.key = key_of(event, node, end.is_receive ? end.actor : search->cast->actor_of_address[event->peer]);
  if (!may_cross(search, end.key))
    end.key = key_of(event, node, 0);
  if (may_cross(search, end.key))
    g_array_append_val(search->inboxes[node], end);
}

static bool read_messages(Search *search, BlSorter *sorter, SeeFunc see, GCancellable *cancellable,
                          GError **error) {
  g_autofree BlEvent *events = g_new(BlEvent, EVENTS_READ);
  for (uint32_t id = 0; id < search->recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(search->recording, id);
    if (node->clock >= BL_N_AXIS_CLOCKS || !(node->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES)))
      continue;
    g_autoptr(BlMerge) merge = bl_sorter_merge(
        sorter, g_array_index(search->cast->map->nodes, BlNodeSources, id).sources, node->clock);
    uint64_t sequence = 0;
    for (size_t count = 1; count > 0;) {
      if (!bl_merge_read(merge, events, EVENTS_READ, &count, error) ||
          g_cancellable_set_error_if_cancelled(cancellable, error))
        return false;
      for (const BlEvent *event = events; event < events + count; event++, sequence++)
        if (event->kind >= BL_EVENT_SEND)
          see(search, id, event,
              (End){0, event->time_ns - node->origin_ns, sequence, event->role,
                    event->kind == BL_EVENT_RECEIVE, search->cast->actor_of_address[event->subject]});
    }
  }
  return true;
}

/* The sort is stable, so each node's ends stay in their order. */
static int compare_ends(gconstpointer first, gconstpointer second) {
  const End *a = first;
  const End *b = second;
  return a->key != b->key ? BL_COMPARE(a->key, b->key) : (int)a->is_receive - (int)b->is_receive;
}

static uint32_t node_of(const Search *search, const End *end) {
  return search->cast->members[end->actor].node;
}

/* The ends with one key. */
typedef struct {
  End *sends;
  End *receives;
  End *end;
  bool is_certain;
} Batch;

static long double aligned_time(const Search *search, const End *end) {
  const BlNode *node = bl_recording_node(search->recording, node_of(search, end));
  return (long double)node->origin_ns + node->clock_offset_ns + end->time_ns;
}

/* As far as the two clocks are known. Those that the recorder measured may have drifted since. */
static bool could_cause(const Search *search, const End *send, const End *receive) {
  const BlNode *from = bl_recording_node(search->recording, node_of(search, send));
  const BlNode *to = bl_recording_node(search->recording, node_of(search, receive));
  long double drift_ns = from->facts.recorder ? (long double)send->time_ns * MOST_DRIFT : 0;
  long double doubt_ns = from == to ? 0 : drift_ns + MAX(from->error_ns, 0) + MAX(to->error_ns, 0);
  return aligned_time(search, send) <= aligned_time(search, receive) + doubt_ns;
}

/* Nodes are not recorded from the very same moment, so a repeated message can be one out of step. */
static bool fits_recorded_clocks(const Search *search, const Batch *batch, uint32_t from, uint32_t to) {
  if (!bl_recording_node(search->recording, from)->facts.recorder ||
      !bl_recording_node(search->recording, to)->facts.recorder)
    return true;
  for (ptrdiff_t i = 0; i < batch->end - batch->receives; i++)
    if (!could_cause(search, batch->sends + i, batch->receives + i))
      return false;
  return true;
}

static bool next_batch(const Search *search, uint32_t node, Batch *batch) {
  const GArray *inbox = search->inboxes[node];
  End *limit = inbox->len ? &g_array_index(inbox, End, inbox->len) : NULL;
  batch->sends = batch->receives = batch->end = batch->end ? batch->end : (End *)inbox->data;
  if (inbox->len == 0 || batch->sends == limit)
    return false;
  uint32_t from = node_of(search, batch->sends);
  batch->is_certain = from != node;
  for (; batch->end < limit && batch->end->key == batch->sends->key; batch->end++) {
    batch->receives += !batch->end->is_receive;
    batch->is_certain &= batch->end->is_receive || node_of(search, batch->end) == from;
  }
  batch->is_certain = batch->is_certain && batch->receives - batch->sends == batch->end - batch->receives &&
                      fits_recorded_clocks(search, batch, from, node);
  return true;
}

static void find_fastest_trips(const Search *search, uint32_t to, GArray *trips) {
  g_autofree guint *places = g_new0(guint, search->recording->nodes->len);
  for (Batch batch = {0}; next_batch(search, to, &batch);) {
    uint32_t from = node_of(search, batch.sends);
    for (ptrdiff_t i = 0; batch.is_certain && i < batch.end - batch.receives; i++) {
      if (!places[from])
        places[from] = g_array_append_vals(trips, &(BlFastestTrip){from, to, INT64_MAX}, 1)->len;
      int64_t *least_ns = &g_array_index(trips, BlFastestTrip, places[from] - 1).least_ns;
      *least_ns = MIN(*least_ns, batch.receives[i].time_ns - batch.sends[i].time_ns);
    }
  }
}

static int compare_aligned(gconstpointer a, gconstpointer b, gpointer search) {
  return BL_COMPARE(aligned_time(search, a), aligned_time(search, b));
}

static void add_crossing(const Search *search, const End *own, const End *other, BlMessageRole role) {
  BlCrossing crossing = {own->sequence, other->time_ns, other->actor, role};
  g_array_append_val((GArray *)search->crossings->pdata[node_of(search, own)], crossing);
}

static void pair(Search *search, uint32_t to) {
  for (Batch batch = {0}; next_batch(search, to, &batch);) {
    const End *send = batch.sends;
    if (!batch.is_certain)
      g_qsort_with_data(send, (int)(batch.receives - send), sizeof *send, compare_aligned, search);
    for (const End *receive = batch.receives; receive < batch.end && send < batch.receives; receive++) {
      if (!batch.is_certain && !could_cause(search, send, receive))
        continue;
      if (node_of(search, send) != to) {
        add_crossing(search, send, receive, send->role);
        add_crossing(search, receive, send, send->role);
      }
      send++;
    }
  }
}

static int compare_crossings(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlCrossing *)a)->sequence, ((const BlCrossing *)b)->sequence);
}

BlCrossings *bl_crossings_find(BlRecording *recording, const BlCast *cast, BlSorter *sorter,
                               GCancellable *cancellable, GError **error) {
  uint32_t nodes = recording->nodes->len;
  g_autoptr(BlCrossings) crossings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  g_autoptr(GPtrArray) inboxes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (uint32_t id = 0; id < nodes; id++) {
    g_ptr_array_add(crossings, g_array_new(FALSE, FALSE, sizeof(BlCrossing)));
    g_ptr_array_add(inboxes, g_array_new(FALSE, FALSE, sizeof(End)));
  }
  if (nodes < 2)
    return g_steal_pointer(&crossings);
  g_autofree uint8_t *filter = g_malloc0(FILTER_BITS / 8);
  Search search = {recording, cast, (GArray **)inboxes->pdata, filter, crossings};
  if (!read_messages(&search, sorter, see_remote_send, cancellable, error) ||
      !read_messages(&search, sorter, see_local_end, cancellable, error))
    return NULL;
  g_autoptr(GArray) trips = g_array_new(FALSE, FALSE, sizeof(BlFastestTrip));
  for (uint32_t id = 0; id < nodes && !g_cancellable_is_cancelled(cancellable); id++) {
    g_array_sort(search.inboxes[id], compare_ends);
    find_fastest_trips(&search, id, trips);
  }
  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;
  bl_offsets_estimate(recording, trips);
  for (uint32_t id = 0; id < nodes; id++) {
    pair(&search, id);
    g_free(g_array_steal(search.inboxes[id], NULL));
  }
  for (uint32_t id = 0; id < nodes; id++)
    g_array_sort(crossings->pdata[id], compare_crossings);
  return g_steal_pointer(&crossings);
}
