#include "core/features/cluster/ring.h"

#include "core/base/error.h"
#include "core/features/cluster/streams.h"
#include "core/features/counters/series-plots.h"
#include "core/features/messages/streams.h"
#include "core/features/scheduling/run-queues.h"
#include "core/features/scheduling/streams.h"
#include "core/store/catalog/actor-list.h"

bool bl_topology_parse(const char *text, BlTopology *topology, GError **error) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(text, -1));
  g_auto(GStrv) parts = g_regex_split_simple(" *[xX×*] *", valid, 0, 0);
  guint64 sizes[] = {1, 1, 1};
  guint count = g_strv_length(parts);
  bool is_read = count == 2 || count == 3;
  for (guint i = 0; is_read && i < count; i++)
    is_read = g_ascii_string_to_unsigned(parts[i], 10, 1, BL_MAX_SCHEDULERS, &sizes[i], NULL);
  if (!is_read)
    return bl_fail(error, BL_ERROR_USAGE,
                   "“%s” is not a topology: write processors, cores and threads, as in 2x6x2.", valid);
  *topology = (BlTopology){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
  return true;
}

BlDistance bl_topology_distance(BlTopology topology, uint32_t one, uint32_t other) {
  if (topology.threads == 0)
    return BL_BETWEEN_CORES;
  uint32_t cores[] = {(one - 1) / topology.threads, (other - 1) / topology.threads};
  if (cores[0] == cores[1])
    return BL_WITHIN_CORE;
  return cores[0] / topology.cores == cores[1] / topology.cores ? BL_BETWEEN_CORES : BL_BETWEEN_PROCESSORS;
}

static uint32_t count_logged_schedulers(const BlRecording *recording) {
  uint32_t most = 0;
  for (guint i = 0; i < recording->logs->len; i++)
    if (!(g_array_index(recording->logs, BlNode, i).contents & BL_HAS_NODE_CLOCK))
      most = MAX(most, g_array_index(recording->logs, BlNode, i).schedulers);
  return most;
}

static bool has_traced_ring(const BlNode *node) {
  return node->contents & BL_HAS_SCHEDULER_RUNS && node->schedulers > 0 && node->duration_ns > 0;
}

uint32_t bl_ring_find_node(const BlRecording *recording, uint32_t subject) {
  if (subject == BL_RING_OF_LOGS)
    return BL_NO_NODE;
  return subject < recording->nodes->len
             ? subject
             : bl_recording_find_own_node(recording, bl_recording_source(recording, subject));
}

GArray *bl_ring_dup_subjects(const BlRecording *recording) {
  GArray *subjects = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (uint32_t id = 0; id < recording->nodes->len; id++)
    if (has_traced_ring(bl_recording_node(recording, id)))
      g_array_append_val(subjects, id);
  for (uint32_t id = recording->nodes->len; id < bl_recording_count_sources(recording); id++) {
    const BlNode *log = bl_recording_source(recording, id);
    uint32_t node = log->schedulers > 0 ? bl_ring_find_node(recording, id) : BL_NO_NODE;
    if (node != BL_NO_NODE &&
        (!has_traced_ring(bl_recording_node(recording, node)) || log->contents & BL_HAS_LOGGED_MIGRATIONS))
      g_array_append_val(subjects, id);
  }
  if (count_logged_schedulers(recording) > 0)
    g_array_append_vals(subjects, &(uint32_t){BL_RING_OF_LOGS}, 1);
  return subjects;
}

static int64_t *spawned_at(const BlRing *ring, int64_t time_ns, uint64_t scheduler) {
  BlSpan range = bl_transfer_sums_get_range(ring->sums);
  double step = (double)(time_ns - range.from_ns) * BL_REPLAY_STEPS / (double)bl_span_length(range);
  return &ring->spawned[(size_t)CLAMP(step, 0, BL_REPLAY_STEPS - 1) * ring->schedulers + scheduler - 1];
}

int64_t bl_ring_count_spawned(const BlRing *ring, uint32_t scheduler, int64_t until_ns) {
  return *spawned_at(ring, until_ns == BL_UNKNOWN ? bl_transfer_sums_get_range(ring->sums).to_ns : until_ns,
                     scheduler);
}

typedef struct {
  BlRing *ring;
  const BlActorList *actor_list;
  uint32_t placed; /* the latest process whose first run has been seen */
} Search;

static bool is_scheduler(const BlRing *ring, uint64_t number) {
  return number >= 1 && number <= ring->schedulers;
}

static bool see_state(const BlRow *row, gpointer data) {
  Search *search = data;
  BlRing *ring = search->ring;
  uint64_t from = row->values[BL_STATES_MIGRATED_FROM];
  uint64_t to = row->values[BL_STATES_SCHEDULER] - 1;
  if (!is_scheduler(ring, to) || row->track.owner >= search->actor_list->limit)
    return true;
  if (is_scheduler(ring, from) && !ring->is_of_messages)
    bl_transfer_sums_add(ring->sums, row->span.from_ns, (BlFlow){(uint32_t)from, (uint32_t)to, 1, 0});
  const BlActor *actor = &search->actor_list->actors[row->track.owner];
  if (search->placed != actor->id && !actor->is_port &&
      actor->start_ns >= bl_transfer_sums_get_range(ring->sums).from_ns)
    ++*spawned_at(ring, actor->start_ns, to);
  search->placed = actor->id;
  return true;
}

static bool see_message(const BlRow *row, gpointer data) {
  const BlRing *ring = data;
  uint64_t from = row->values[BL_MESSAGES_SCHEDULERS] / BL_SCHEDULER_SLOTS;
  uint64_t to = row->values[BL_MESSAGES_SCHEDULERS] % BL_SCHEDULER_SLOTS;
  if (is_scheduler(ring, from) && is_scheduler(ring, to))
    bl_transfer_sums_add(ring->sums, row->span.to_ns,
                         (BlFlow){(uint32_t)from, (uint32_t)to, 1, (uint32_t)row->values[BL_MESSAGES_SIZE]});
  return true;
}

static void read_trace(BlRing *ring, BlReader *reader, BlSpan range) {
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  Search search = {ring, actor_list, 0};
  BlSpan wanted = bl_transfer_sums_get_wanted(ring->sums);
  bl_stream_visit_node(reader, &bl_states_stream, ring->subject, wanted, see_state, &search);
  if (ring->is_of_messages)
    bl_stream_visit_node(reader, &bl_messages_stream, ring->subject, wanted, see_message, ring);
  ring->queues =
      bl_run_queues_can_be_derived(bl_recording_node(bl_reader_get_recording(reader), ring->subject))
          ? bl_run_queues_derive(reader, ring->subject, range, BL_REPLAY_STEPS)
          : g_ptr_array_new();
}

static bool see_transfer(const BlRow *row, gpointer data) {
  const BlRing *ring = data;
  BlFlow flow = bl_transfer_flow(row);
  if (!is_scheduler(ring, flow.to))
    return true;
  if (flow.from == 0 && row->span.to_ns >= bl_transfer_sums_get_range(ring->sums).from_ns)
    ++*spawned_at(ring, row->span.to_ns, flow.to);
  else if (is_scheduler(ring, flow.from) &&
           (row->track.stream == &bl_exchanges_stream) == ring->is_of_messages)
    bl_transfer_sums_add(ring->sums, row->span.to_ns, flow);
  return true;
}

static bool is_part(const BlRing *ring, const BlRecording *recording, uint32_t log) {
  return ring->subject == BL_RING_OF_LOGS
             ? !(bl_recording_source(recording, log)->contents & BL_HAS_NODE_CLOCK)
             : log == ring->subject;
}

static void read_logs(BlRing *ring, BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const GArray *all = recording->series;
  for (uint32_t id = recording->nodes->len; id < bl_recording_count_sources(recording); id++)
    for (int i = 0; is_part(ring, recording, id) && i < 2; i++)
      bl_stream_visit_node(reader, i == 0 ? &bl_migrations_stream : &bl_exchanges_stream, id,
                           bl_transfer_sums_get_wanted(ring->sums), see_transfer, ring);
  ring->queues = g_ptr_array_new_with_free_func((GDestroyNotify)bl_plot_unref);
  for (guint i = 0; i < all->len && ring->queues->len < ring->schedulers; i++)
    if (bl_series_find_scheduler(&g_array_index(all, BlSeries, i), BL_METRIC_RUN_QUEUE) ==
            ring->queues->len + 1 &&
        is_part(ring, recording, g_array_index(all, BlSeries, i).source))
      g_ptr_array_add(ring->queues,
                      bl_series_plot(reader, &g_array_index(all, BlSeries, i), range, BL_REPLAY_STEPS));
  while (ring->queues->len > 0 && ring->queues->len < ring->schedulers)
    g_ptr_array_add(ring->queues, bl_plot_new(range, BL_REPLAY_STEPS));
}

BlRing *bl_ring_new(BlReader *reader, uint32_t subject, BlSpan range, bool is_of_messages) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlRing *ring = g_atomic_rc_box_new(BlRing);
  uint32_t schedulers = subject == BL_RING_OF_LOGS ? count_logged_schedulers(recording)
                                                   : bl_recording_source(recording, subject)->schedulers;
  int64_t interval_ns = subject == BL_RING_OF_LOGS ? 0 : bl_recording_source(recording, subject)->interval_ns;
  *ring = (BlRing){subject,
                   schedulers,
                   is_of_messages,
                   subject < recording->nodes->len,
                   bl_transfer_sums_new(range, interval_ns, BL_UNKNOWN),
                   NULL,
                   g_new0(int64_t, (size_t)BL_REPLAY_STEPS * schedulers)};
  (ring->is_traced ? read_trace : read_logs)(ring, reader, range);
  if (ring->is_traced)
    bl_transfer_sums_add_pauses(ring->sums, reader, subject);
  for (size_t i = schedulers; i < (size_t)BL_REPLAY_STEPS * schedulers; i++)
    ring->spawned[i] += ring->spawned[i - schedulers];
  return ring;
}

BlRing *bl_ring_ref(BlRing *ring) {
  return g_atomic_rc_box_acquire(ring);
}

static void clear_ring(gpointer data) {
  BlRing *ring = data;
  bl_transfer_sums_unref(ring->sums);
  g_ptr_array_unref(ring->queues);
  g_free(ring->spawned);
}

void bl_ring_unref(BlRing *ring) {
  g_atomic_rc_box_release_full(ring, clear_ring);
}
