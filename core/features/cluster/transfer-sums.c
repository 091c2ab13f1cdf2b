#include "core/features/cluster/transfer-sums.h"

#include "core/base/hash.h"
#include "core/features/budget/bursts.h"
#include "core/features/cluster/streams.h"

enum { MOST_FLIGHTS = 50000, SHORTEST_FLIGHT_STEPS = 3, ALL_STEPS = BL_REPLAY_STEPS + BL_WINDOW_STEPS + 1 };

typedef struct {
  int64_t count;
  int64_t bytes;
  uint32_t flights;
  uint32_t edge;
} Cell;

typedef struct {
  BlFlow total;  /* within the range */
  uint32_t step; /* of its latest cell */
  uint32_t cell; /* one more than its index there */
} Edge;

/* The first steps come before the range, for the window of its first frame. */
struct BlTransferSums {
  BlSpan range;
  BlSpan wanted;
  int64_t step_ns;
  bool is_whole;
  GArray *edges;
  GHashTable *edge_index; /* its ends → one more than its index */
  GHashTable *cell_index; /* its edge and step → likewise */
  GArray *flights;
  GStringChunk *labels;
  GArray *cells[ALL_STEPS];
  int64_t paused_ns[ALL_STEPS]; /* of the node that was traced least in each */
  int64_t range_paused_ns;
};

static int64_t start_of(const BlTransferSums *sums, int64_t step) {
  return sums->range.from_ns + (step - BL_WINDOW_STEPS) * sums->step_ns;
}

/* The step after the last one in a frame's window. The range's end takes in its last instant. */
static int64_t end_step(const BlTransferSums *sums, int64_t playhead_ns) {
  int64_t passed_ns = CLAMP(playhead_ns, sums->range.from_ns, sums->range.to_ns) - sums->range.from_ns;
  return BL_WINDOW_STEPS + passed_ns / sums->step_ns + (playhead_ns >= sums->range.to_ns);
}

BlTransferSums *bl_transfer_sums_new(BlSpan range, int64_t least_window_ns, int64_t playhead_ns) {
  BlTransferSums *sums = g_atomic_rc_box_new0(BlTransferSums);
  sums->range = range;
  sums->step_ns = MAX((bl_span_length(range) + BL_REPLAY_STEPS - 1) / BL_REPLAY_STEPS,
                      MAX((least_window_ns + BL_WINDOW_STEPS - 1) / BL_WINDOW_STEPS, 1));
  sums->is_whole = playhead_ns == BL_UNKNOWN;
  sums->wanted = (BlSpan){start_of(sums, sums->is_whole ? 0 : end_step(sums, playhead_ns) - BL_WINDOW_STEPS),
                          (sums->is_whole ? range.to_ns : MIN(playhead_ns, range.to_ns)) + 1};
  sums->edges = g_array_new(FALSE, FALSE, sizeof(Edge));
  sums->edge_index = g_hash_table_new(NULL, NULL);
  sums->cell_index = g_hash_table_new(NULL, NULL);
  sums->flights = g_array_new(FALSE, FALSE, sizeof(BlFlight));
  sums->labels = g_string_chunk_new(1024);
  for (size_t step = 0; step < ALL_STEPS; step++)
    sums->cells[step] = g_array_new(FALSE, FALSE, sizeof(Cell));
  return sums;
}

BlTransferSums *bl_transfer_sums_ref(BlTransferSums *sums) {
  return g_atomic_rc_box_acquire(sums);
}

static void clear_sums(gpointer data) {
  BlTransferSums *sums = data;
  g_array_unref(sums->edges);
  g_hash_table_unref(sums->edge_index);
  g_hash_table_unref(sums->cell_index);
  g_array_unref(sums->flights);
  g_string_chunk_free(sums->labels);
  for (size_t step = 0; step < ALL_STEPS; step++)
    g_array_unref(sums->cells[step]);
}

void bl_transfer_sums_unref(BlTransferSums *sums) {
  g_atomic_rc_box_release_full(sums, clear_sums);
}

BlSpan bl_transfer_sums_get_wanted(const BlTransferSums *sums) {
  return (BlSpan){MAX(sums->wanted.from_ns, 0), sums->wanted.to_ns};
}

BlSpan bl_transfer_sums_get_range(const BlTransferSums *sums) {
  return sums->range;
}

bool bl_transfer_sums_is_whole(const BlTransferSums *sums) {
  return sums->is_whole;
}

static guint find_or_append(GHashTable *index, gsize key, GArray *array, gconstpointer blank) {
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(index, GSIZE_TO_POINTER(key)));
  if (!place) {
    place = g_array_append_vals(array, blank, 1)->len;
    g_hash_table_insert(index, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(place));
  }
  return place;
}

static void add(BlTransferSums *sums, int64_t time_ns, BlFlow flow, bool is_flight) {
  if (!bl_span_contains(sums->wanted, time_ns))
    return;
  uint32_t step = (uint32_t)((time_ns - start_of(sums, 0)) / sums->step_ns);
  guint index = find_or_append(sums->edge_index, (gsize)flow.from << 16 ^ flow.to, sums->edges,
                               &(Edge){.total = {flow.from, flow.to, 0, 0}}) -
                1;
  Edge *edge = &g_array_index(sums->edges, Edge, index);
  if (!edge->cell || edge->step != step)
    edge->cell = find_or_append(sums->cell_index, (gsize)index * ALL_STEPS + step, sums->cells[step],
                                &(Cell){.edge = index});
  edge->step = step;
  Cell *cell = &g_array_index(sums->cells[step], Cell, edge->cell - 1);
  cell->count = MIN(cell->count + flow.count, BL_TIME_MAX);
  cell->bytes = MIN(cell->bytes + flow.bytes, BL_TIME_MAX);
  cell->flights += is_flight;
  if (time_ns >= sums->range.from_ns)
    bl_flow_add(&edge->total, flow.count, flow.bytes);
}

void bl_transfer_sums_add(BlTransferSums *sums, int64_t time_ns, BlFlow flow) {
  add(sums, time_ns, flow, false);
}

BlFlow bl_transfer_flow(const BlRow *row) {
  return (BlFlow){(uint32_t)row->values[BL_TRANSFER_FROM], (uint32_t)row->values[BL_TRANSFER_TO],
                  (int64_t)MIN(row->values[BL_TRANSFER_COUNT], BL_TIME_MAX),
                  (int64_t)MIN(row->values[BL_TRANSFER_BYTES], BL_TIME_MAX)};
}

typedef struct {
  BlTransferSums *sums;
  BlReader *reader;
  const BlRecording *recording;
  uint32_t limit;
} Filling;

static bool add_flight(const Filling *filling, const BlRow *row, BlFlow flow) {
  BlTransferSums *sums = filling->sums;
  if (!row->values[BL_TRANSFER_RECEIVED] || flow.to >= filling->recording->nodes->len ||
      sums->flights->len == MOST_FLIGHTS)
    return false;
  BlFlight flight = {{row->span.to_ns, (int64_t)MIN(row->values[BL_TRANSFER_RECEIVED] - 1, BL_TIME_MAX) +
                                           bl_recording_node(filling->recording, flow.to)->shift_ns},
                     flow,
                     NULL};
  if (bl_span_length(flight.span) < SHORTEST_FLIGHT_STEPS * sums->step_ns ||
      flight.span.to_ns < sums->wanted.from_ns)
    return false;
  const char *label = bl_reader_spell_label(filling->reader, row->values[BL_TRANSFER_LABEL]);
  flight.label = g_string_chunk_insert_const(sums->labels, label);
  g_array_append_val(sums->flights, flight);
  return true;
}

static bool add_row(const BlRow *row, gpointer data) {
  const Filling *filling = data;
  BlFlow flow = bl_transfer_flow(row);
  if (flow.from < filling->limit && flow.to < filling->limit)
    add(filling->sums, row->span.to_ns, flow, add_flight(filling, row, flow));
  return true;
}

static int64_t find_paused(BlReader *reader, uint32_t node, BlSpan span) {
  return (int64_t)((1 - bl_bursts_share(reader, node, BL_PAUSED_EVENTS, span)) *
                   (double)bl_span_length(span));
}

void bl_transfer_sums_add_pauses(BlTransferSums *sums, BlReader *reader, uint32_t node) {
  if (!(bl_recording_source(bl_reader_get_recording(reader), node)->contents & BL_HAS_BURSTS))
    return;
  int64_t paused_ns = find_paused(reader, node, sums->range);
  sums->range_paused_ns = MAX(sums->range_paused_ns, paused_ns);
  for (int64_t step = 0; step < ALL_STEPS; step++) {
    BlSpan span = bl_span_clip((BlSpan){start_of(sums, step), start_of(sums, step + 1)},
                               (BlSpan){0, sums->range.to_ns});
    if (span.to_ns >= sums->wanted.from_ns && span.from_ns <= sums->wanted.to_ns &&
        (paused_ns = find_paused(reader, node, span)) > sums->paused_ns[step])
      sums->paused_ns[step] = paused_ns;
  }
}

void bl_transfer_sums_add_traffic(BlTransferSums *sums, BlReader *reader) {
  /* A message that was sent this long before the window is still found under way. */
  const int64_t longest_flight_ns = BL_SECOND_NS / 4;
  Filling filling = {sums, reader, bl_reader_get_recording(reader),
                     bl_recording_count_all_nodes(bl_reader_get_recording(reader))};
  BlSpan span = sums->wanted;
  span.from_ns =
      MAX(MIN(span.from_ns, span.from_ns + BL_WINDOW_STEPS * sums->step_ns - longest_flight_ns), 0);
  for (uint32_t id = 0; id < bl_recording_count_sources(filling.recording); id++) {
    bl_track_visit(reader, bl_node_track(&bl_traffic_stream, id), span, add_row, &filling);
    bl_transfer_sums_add_pauses(sums, reader, id);
  }
}

/* Breaks ties, so that a page that draws only the first edges does not favour the low numbers. */
static uint64_t scatter(const BlFlow *flow) {
  const uint32_t ends[] = {flow->from, flow->to};
  return bl_hash(ends, sizeof ends);
}

static int compare_edges(gconstpointer first, gconstpointer second) {
  const BlFlow *a = &((const BlFrameEdge *)first)->flow;
  const BlFlow *b = &((const BlFrameEdge *)second)->flow;
  if (a->count != b->count)
    return BL_COMPARE(b->count, a->count);
  return BL_COMPARE(scatter(a), scatter(b));
}

static void sum_window(const BlTransferSums *sums, int64_t playhead_ns, BlFrame *frame) {
  int64_t end = end_step(sums, playhead_ns);
  frame->window = bl_span_clip((BlSpan){start_of(sums, end - BL_WINDOW_STEPS), start_of(sums, end)},
                               (BlSpan){0, sums->range.to_ns});
  for (int64_t age = 0; age < BL_WINDOW_STEPS; age++) {
    const GArray *cells = sums->cells[end - 1 - age];
    frame->paused_ns += sums->paused_ns[end - 1 - age];
    for (guint i = 0; i < cells->len; i++) {
      const Cell *cell = &g_array_index(cells, Cell, i);
      BlFrameEdge *edge = &g_array_index(frame->edges, BlFrameEdge, cell->edge);
      bl_flow_add(&edge->flow, cell->count, cell->bytes);
      edge->unseen -= cell->flights;
      edge->fresh += (double)cell->count * (1 - (double)age / BL_WINDOW_STEPS);
    }
  }
  for (guint i = 0; i < sums->flights->len; i++)
    if (bl_span_contains(g_array_index(sums->flights, BlFlight, i).span, playhead_ns))
      g_ptr_array_add(frame->flights, &g_array_index(sums->flights, BlFlight, i));
}

BlFrame bl_transfer_sums_frame(const BlTransferSums *sums, int64_t playhead_ns) {
  BlFrame frame = {.window = sums->range,
                   .paused_ns = playhead_ns == BL_UNKNOWN ? sums->range_paused_ns : 0,
                   .edges = g_array_sized_new(FALSE, FALSE, sizeof(BlFrameEdge), sums->edges->len),
                   .flights = g_ptr_array_new()};
  for (guint i = 0; i < sums->edges->len; i++) {
    BlFlow total = g_array_index(sums->edges, Edge, i).total;
    BlFrameEdge edge = {.flow = playhead_ns == BL_UNKNOWN ? total : (BlFlow){total.from, total.to, 0, 0}};
    edge.fresh = (double)edge.flow.count;
    g_array_append_val(frame.edges, edge);
  }
  if (playhead_ns != BL_UNKNOWN)
    sum_window(sums, playhead_ns, &frame);
  guint kept = 0;
  for (guint i = 0; i < frame.edges->len; i++) {
    BlFrameEdge edge = g_array_index(frame.edges, BlFrameEdge, i);
    edge.unseen += edge.flow.count;
    bl_flow_add(&frame.sum, edge.flow.count, edge.flow.bytes);
    if (edge.flow.count > 0)
      g_array_index(frame.edges, BlFrameEdge, kept++) = edge;
  }
  g_array_sort(g_array_set_size(frame.edges, kept), compare_edges);
  return frame;
}

void bl_frame_clear(BlFrame *frame) {
  g_array_unref(frame->edges);
  g_ptr_array_unref(frame->flights);
}
