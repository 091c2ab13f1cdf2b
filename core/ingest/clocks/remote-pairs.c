#include "core/ingest/clocks/remote-pairs.h"

#include "core/base/hash.h"
#include "core/ingest/clocks/end-times.h"
#include "core/ingest/clocks/offsets.h"

enum { RUN_EVENTS = 1 << 17, FILTER_BITS = 1 << 28, SEQUENCE_BITS = 44, UNNUMBERED = -1 };

/* A drift shows in how the fastest trips differ between so many parts of the sender's time. */
enum { PARTS = 32 };

/* A message that was sent this long before the wanted events can still be paired. */
#define LONGEST_TRIP_NS (200 * BL_MILLISECOND_NS)

/* An end goes through the sorter as an event. Its key stands in place of the time, its node is the source,
 * and the clock keeps sends and receives apart. */
#define SENDS BL_CLOCK_WALL
#define RECEIVES BL_CLOCK_MONOTONIC

struct BlRemotePairs {
  BlSorter *sorter; /* of ends, by their node and number; NULL for a single node */
  BlMerge *merge;
  GError *error;
};

typedef struct {
  const BlPairing *pairing;
  BlRemotePairs *pairs;
  GError **error;
  uint64_t hash_mask;
  uint8_t *filter; /* a bit for each key that crosses, so that the other messages need not be sorted */
  BlSorter *ends;
  GByteArray *certain; /* a bit for each key in turn: its ends pair by their order alone */
  GArray *trips;       /* BlTrip */
  GHashTable *trip_places;
  int64_t *last_ns; /* for each actor, the time of its last event; 0 before a run is seen */
  BlEndTimes *times;
} Search;

/* The ends with one key. */
typedef struct {
  int64_t key;
  guint number;
  GPtrArray *senders; /* BlMerge, of each node that has sent it */
  BlMerge *receives;
} Batch;

static const BlNode *node_of(const Search *search, const BlEvent *end) {
  return bl_end_node(search->times, end);
}

/* A send to a name or an alias does not know its receiver. */
static int64_t key_of(const Search *search, const BlEvent *event, uint32_t node, uint32_t receiver) {
  return (int64_t)(bl_hash_with(event->message.hash & search->hash_mask,
                                receiver ? receiver : (uint64_t)(node + 1) << 32) >>
                   2);
}

static bool may_cross(const Search *search, int64_t key) {
  return search->filter[key % FILTER_BITS / 8] >> key % 8 & 1;
}

/* The VM stamps a send to another node once it is made, and the system may stop the sender before that. So it
 * was made at some time since the sender's last event, which says something only if its runs are traced. */
static bool see_remote_send(Search *search, uint32_t node, const BlEvent *event, BlEvent *end) {
  const BlActorTable *actor_table = search->pairing->actor_table;
  uint32_t to = actor_table->map->node_of_address[event->peer];
  if (event->kind != BL_EVENT_SEND || to == node || to == BL_FOREIGN_NODE)
    return false;
  if (bl_definitions_get_address(actor_table->definitions, event->peer)->kind == BL_ADDRESS_ALIAS)
    end->end.role = BL_ROLE_REPLY;
  int64_t last_ns = search->last_ns[end->subject];
  if (last_ns)
    end->end.lateness_ns = (uint32_t)CLAMP(event->time_ns - last_ns, 0, BL_LONGEST_STOP_NS);
  end->time_ns = key_of(search, event, to, actor_table->actor_of_address[event->peer]);
  search->filter[end->time_ns % FILTER_BITS / 8] |= (uint8_t)(1U << end->time_ns % 8);
  return true;
}

/* A local send of the same message competes for the same receives. */
static bool see_local_end(Search *search, uint32_t node, const BlEvent *event, BlEvent *end) {
  const BlActorTable *actor_table = search->pairing->actor_table;
  bool is_send = event->kind == BL_EVENT_SEND;
  if (is_send && actor_table->map->node_of_address[event->peer] != node)
    return false;
  end->time_ns =
      key_of(search, event, node, is_send ? actor_table->actor_of_address[event->peer] : end->subject);
  if (!may_cross(search, end->time_ns))
    end->time_ns = key_of(search, event, node, 0);
  return may_cross(search, end->time_ns);
}

typedef bool (*SeeFunc)(Search *search, uint32_t node, const BlEvent *event, BlEvent *end);

static int64_t find_since(const BlPairing *pairing, uint32_t id) {
  return pairing->since_ns ? pairing->since_ns[id] : bl_recording_node(pairing->recording, id)->origin_ns;
}

static void collect_ends(Search *search, uint32_t id, SeeFunc see) {
  const BlPairing *pairing = search->pairing;
  const BlNode *node = bl_recording_node(pairing->recording, id);
  if (node->clock >= BL_N_AXIS_CLOCKS || !(node->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES)))
    return;
  int64_t since_ns = find_since(pairing, id);
  g_autoptr(BlMerge) merge = bl_sorter_merge(
      pairing->sorter, g_array_index(pairing->actor_table->map->nodes, BlNodeSources, id).sources,
      node->clock, (BlSpan){since_ns - LONGEST_TRIP_NS, INT64_MAX});
  int64_t sequence = 0;
  for (const BlEvent *event; (event = bl_merge_next(merge, search->error));) {
    int64_t number = event->time_ns < since_ns ? UNNUMBERED : sequence++;
    if (see == see_local_end)
      bl_burst_starts_see(search->times->burst_starts->pdata[id], event);
    if (!bl_event_is(event, BL_MESSAGE_KINDS | BL_IN_KINDS))
      continue;
    BlEvent end = {.subject = pairing->actor_table->actor_of_address[event->subject],
                   .clock = event->kind == BL_EVENT_SEND ? SENDS : RECEIVES,
                   .end = {event->message.role, 0, event->time_ns - node->origin_ns, number}};
    if (bl_event_is(event, BL_MESSAGE_KINDS) && see(search, id, event, &end) &&
        (g_cancellable_set_error_if_cancelled(pairing->cancellable, search->error) ||
         !bl_sorter_push(search->ends, id, &end, 1, search->error)))
      return;
    if (search->last_ns[end.subject] || bl_event_is(event, BL_IN_KINDS))
      search->last_ns[end.subject] = event->time_ns;
  }
}

/* The next end of the batch in this merge, or NULL. */
static const BlEvent *peek(const Search *search, const Batch *batch, BlMerge *merge) {
  const BlEvent *end = bl_merge_peek(merge, search->error);
  return end && end->time_ns == batch->key ? end : NULL;
}

static void keep_faster(BlTrip *kept, BlTrip trip) {
  if (trip.received_ns - trip.sent_ns < kept->received_ns - kept->sent_ns)
    *kept = trip;
}

static void note_trip(Search *search, BlTrip trip, unsigned part) {
  gpointer key =
      GSIZE_TO_POINTER(((gsize)trip.from * search->pairing->recording->nodes->len + trip.to) * PARTS + part);
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(search->trip_places, key));
  if (place)
    keep_faster(&g_array_index(search->trips, BlTrip, place - 1), trip);
  else
    g_hash_table_insert(search->trip_places, key,
                        GUINT_TO_POINTER(g_array_append_val(search->trips, trip)->len));
}

/* Decides whether the batch is certain, and if so notes its fastest trips. */
static void judge(Search *search, const Batch *batch) {
  const BlActorPlace *places = search->pairing->actor_table->places;
  BlMerge *sends = batch->senders->pdata[0];
  BlTrip fastest[PARTS];
  uint64_t parts = 0; /* a bit for each of those that there is */
  bool is_certain = batch->senders->len == 1;
  int64_t count = 0;
  bool may_be_out_of_step = false;
  for (const BlEvent *send, *receive;
       is_certain && (send = peek(search, batch, sends)) && (receive = peek(search, batch, batch->receives));
       count++) {
    bool are_measured = node_of(search, send)->facts.recorder && node_of(search, receive)->facts.recorder;
    /* A late stamp must not move a clock that is right. Other traces need the tightest bounds to be had. */
    BlTrip trip = {places[send->subject].node, places[receive->subject].node,
                   send->end.time_ns - (are_measured ? send->end.lateness_ns : 0), receive->end.time_ns};
    int64_t part = CLAMP(trip.sent_ns / (node_of(search, send)->duration_ns / PARTS + 1), 0, PARTS - 1);
    if (parts >> part & 1)
      keep_faster(&fastest[part], trip);
    else
      fastest[part] = trip;
    parts |= UINT64_C(1) << part;
    is_certain =
        trip.from != trip.to && (!are_measured || bl_ends_could_be_a_pair(search->times, send, receive));
    may_be_out_of_step |= are_measured && bl_end_may_have_arrived_unseen(search->times, send, receive);
    bl_merge_next(sends, search->error);
    bl_merge_next(batch->receives, search->error);
  }
  is_certain = is_certain && (count == 1 || !may_be_out_of_step);
  is_certain = is_certain && !peek(search, batch, sends) && !peek(search, batch, batch->receives);
  if (batch->number % 8 == 0)
    g_byte_array_append(search->certain, &(uint8_t){0}, 1);
  search->certain->data[batch->number / 8] |= (uint8_t)(is_certain << batch->number % 8);
  for (unsigned part = 0; is_certain && part < PARTS; part++)
    if (parts >> part & 1)
      note_trip(search, fastest[part], part);
}

static void add_end(Search *search, const BlEvent *own, const BlEvent *other, uint32_t role) {
  int64_t node = search->pairing->actor_table->places[own->subject].node;
  BlEvent end = {node << SEQUENCE_BITS | own->end.sequence, .peer = other->subject,
                 .end = {role, 0, bl_drift_correct(node_of(search, other), other->end.time_ns), 0}};
  if (own->end.sequence != UNNUMBERED && !*search->error)
    bl_sorter_push(search->pairs->sorter, 0, &end, 1, search->error);
}

/* NULL if the batch has no more sends. */
static BlMerge *find_earliest_sender(const Search *search, const Batch *batch) {
  BlMerge *earliest = NULL;
  for (guint i = 0; i < batch->senders->len; i++) {
    const BlEvent *send = peek(search, batch, batch->senders->pdata[i]);
    if (send && (!earliest || bl_end_time(search->times, send) <
                                  bl_end_time(search->times, peek(search, batch, earliest))))
      earliest = batch->senders->pdata[i];
  }
  return earliest;
}

/* One end too many would put all later pairs out of step. Such ends come at the start of either node's burst.
 */
static void pair(Search *search, const Batch *batch) {
  bool is_certain = search->certain->data[batch->number / 8] >> batch->number % 8 & 1;
  long double paired_ns = INT64_MIN; /* the later end of the last pair */
  for (BlMerge *sender;
       (sender = find_earliest_sender(search, batch)) && peek(search, batch, batch->receives);) {
    const BlEvent *send = peek(search, batch, sender);
    const BlEvent receive = *peek(search, batch, batch->receives);
    if (!is_certain && bl_end_may_have_arrived_unseen(search->times, send, &receive)) {
      bl_merge_next(sender, search->error);
      continue;
    }
    bl_merge_next(batch->receives, search->error);
    if (!is_certain) {
      bool is_in_step = paired_ns >= MAX(bl_end_burst_start(search->times, send),
                                         bl_end_burst_start(search->times, &receive));
      if (!bl_end_could_cause(search->times, send, &receive) ||
          (!is_in_step &&
           bl_end_lacks_its_send(search->times, send, &receive, peek(search, batch, batch->receives))))
        continue;
      paired_ns = MAX(bl_end_time(search->times, send), bl_end_time(search->times, &receive));
    }
    if (node_of(search, send) != node_of(search, &receive)) {
      add_end(search, send, &receive, send->end.role);
      add_end(search, &receive, send, send->end.role);
    }
    bl_merge_next(sender, search->error);
  }
}

static void skip_before(const Search *search, BlMerge *merge, int64_t key) {
  for (const BlEvent *end; (end = bl_merge_peek(merge, search->error)) && end->time_ns < key;)
    bl_merge_next(merge, search->error);
}

static void visit_batches(Search *search, void (*visit)(Search *search, const Batch *batch)) {
  guint nodes = search->pairing->recording->nodes->len;
  g_autoptr(GPtrArray) all_senders = g_ptr_array_new_with_free_func((GDestroyNotify)bl_merge_free);
  for (uint32_t node = 0; node < nodes; node++)
    g_ptr_array_add(all_senders, bl_sorter_merge_source(search->ends, node, SENDS, BL_ANY_TIME));
  g_autofree int64_t *next_keys = g_new(int64_t, nodes);
  g_autoptr(BlMerge) receives = bl_sorter_merge(search->ends, NULL, RECEIVES, BL_ANY_TIME);
  g_autoptr(GPtrArray) senders = g_ptr_array_new();
  for (uint32_t node = 0; node < nodes; node++)
    next_keys[node] = -1;
  for (Batch batch = {-1, 0, senders, receives}; !*search->error; batch.number++) {
    int64_t least = INT64_MAX;
    for (uint32_t node = 0; node < nodes; node++) {
      if (next_keys[node] == batch.key) {
        skip_before(search, all_senders->pdata[node], batch.key + 1);
        const BlEvent *end = bl_merge_peek(all_senders->pdata[node], search->error);
        next_keys[node] = end ? end->time_ns : INT64_MAX;
      }
      least = MIN(least, next_keys[node]);
    }
    if (least == INT64_MAX || *search->error ||
        g_cancellable_set_error_if_cancelled(search->pairing->cancellable, search->error))
      return;
    batch.key = least;
    g_ptr_array_set_size(senders, 0);
    for (uint32_t node = 0; node < nodes; node++)
      if (next_keys[node] == least)
        g_ptr_array_add(senders, all_senders->pdata[node]);
    skip_before(search, receives, least);
    visit(search, &batch);
  }
}

/* The recorder's two back ends work out a message's digest in different ways. */
static uint64_t choose_hash_mask(const BlRecording *recording) {
  const char *backend = NULL;
  for (guint id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    if (!node->facts.recorder || !(node->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES)))
      continue;
    if (backend && backend != node->facts.recorder)
      return (UINT64_C(1) << BL_MESSAGE_SHAPE_BITS) - 1;
    backend = node->facts.recorder;
  }
  return UINT64_MAX;
}

static bool find_pairs(const BlPairing *pairing, BlRemotePairs *pairs) {
  GError **error = &pairs->error;
  g_autoptr(BlSorter) ends = bl_sorter_new(pairing->spill_folder, RUN_EVENTS, error);
  if (!ends || !(pairs->sorter = bl_sorter_new(pairing->spill_folder, RUN_EVENTS, error)))
    return false;
  g_autofree uint8_t *filter = g_malloc0(FILTER_BITS / 8);
  g_autoptr(GByteArray) certain = g_byte_array_new();
  g_autoptr(GArray) trips = g_array_new(FALSE, FALSE, sizeof(BlTrip));
  g_autoptr(GHashTable) trip_places = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) burst_starts = g_ptr_array_new_with_free_func((GDestroyNotify)bl_burst_starts_free);
  for (uint32_t id = 0; id < pairing->recording->nodes->len; id++)
    g_ptr_array_add(burst_starts, bl_burst_starts_new(bl_recording_node(pairing->recording, id),
                                                      find_since(pairing, id) - LONGEST_TRIP_NS));
  g_autofree int64_t *last_ns = g_new0(int64_t, pairing->actor_table->limit);
  BlEndTimes times = {pairing->recording, pairing->actor_table, burst_starts};
  Search search = {pairing,     pairs,   error,   choose_hash_mask(pairing->recording),
                   filter,      ends,    certain, trips,
                   trip_places, last_ns, &times};
  for (uint32_t id = 0; id < pairing->recording->nodes->len; id++)
    collect_ends(&search, id, see_remote_send);
  for (uint32_t id = 0; id < pairing->recording->nodes->len; id++)
    collect_ends(&search, id, see_local_end);
  if (*error || !bl_sorter_flush(ends, error))
    return false;
  visit_batches(&search, judge);
  if (!pairing->since_ns)
    bl_offsets_estimate(pairing->recording, trips);
  visit_batches(&search, pair);
  return !*error && bl_sorter_flush(pairs->sorter, error);
}

BlRemotePairs *bl_remote_pairs_find(const BlPairing *pairing, GError **error) {
  g_autoptr(BlRemotePairs) pairs = g_new0(BlRemotePairs, 1);
  if (pairing->recording->nodes->len > 1 && find_pairs(pairing, pairs))
    pairs->merge = bl_sorter_merge(pairs->sorter, NULL, BL_CLOCK_WALL, BL_ANY_TIME);
  return bl_remote_pairs_check(pairs, error) ? g_steal_pointer(&pairs) : NULL;
}

void bl_remote_pairs_free(BlRemotePairs *pairs) {
  g_clear_pointer(&pairs->merge, bl_merge_free);
  g_clear_pointer(&pairs->sorter, bl_sorter_free);
  g_clear_error(&pairs->error);
  g_free(pairs);
}

bool bl_remote_pairs_take(BlRemotePairs *pairs, uint32_t node, uint64_t sequence, BlRemoteEnd *end) {
  int64_t key = (int64_t)node << SEQUENCE_BITS | (int64_t)sequence;
  const BlEvent *found = NULL;
  while (pairs->merge && (found = bl_merge_peek(pairs->merge, &pairs->error)) && found->time_ns < key)
    bl_merge_next(pairs->merge, &pairs->error);
  if (!found || found->time_ns != key)
    return false;
  *end = (BlRemoteEnd){found->peer, found->end.time_ns, found->end.role};
  return true;
}

bool bl_remote_pairs_check(const BlRemotePairs *pairs, GError **error) {
  if (pairs->error)
    g_propagate_error(error, g_error_copy(pairs->error));
  return !pairs->error;
}
