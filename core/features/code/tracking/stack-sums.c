#include "core/features/code/tracking/stack-sums.h"
#include "core/features/code/streams.h"

typedef struct {
  uint64_t own_ns; /* times of leaving less times of entering, so it wraps until the segment is cut */
  uint64_t calls;
  uint32_t occupants;
  uint32_t moved; /* of the occupants; counted while cutting */
  bool is_listed;
} Tally;

typedef struct {
  uint32_t stack;
  uint64_t own_ns;
  uint64_t calls;
} Sum;

struct BlStackSums {
  BlTrackWriter *writer;
  uint32_t node;
  size_t segment_moves;
  GArray *tallies;   /* Tally, by stack */
  GArray *listed;    /* uint32_t: the stacks that this segment has met */
  GPtrArray *movers; /* BlStackOwner */
  uint32_t segment;
  size_t moves;
  BlSpan span;                  /* from the segment's start to its last move */
  GArray *below[BL_SUM_LEVELS]; /* Sum: the rows of the level below since this one was last written */
};

BlStackSums *bl_stack_sums_new(BlTrackWriter *writer, uint32_t node, size_t segment_moves) {
  BlStackSums *sums = g_new(BlStackSums, 1);
  *sums = (BlStackSums){.writer = writer,
                        .node = node,
                        .segment_moves = segment_moves,
                        .tallies = g_array_new(FALSE, TRUE, sizeof(Tally)),
                        .listed = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                        .movers = g_ptr_array_new(),
                        .segment = 1};
  for (unsigned level = 0; level < BL_SUM_LEVELS; level++)
    sums->below[level] = g_array_new(FALSE, FALSE, sizeof(Sum));
  return sums;
}

void bl_stack_sums_free(BlStackSums *sums) {
  for (unsigned level = 0; level < BL_SUM_LEVELS; level++)
    g_array_unref(sums->below[level]);
  g_array_unref(sums->tallies);
  g_array_unref(sums->listed);
  g_ptr_array_unref(sums->movers);
  g_free(sums);
}

static Tally *tally_of(const BlStackSums *sums, uint32_t stack) {
  return &g_array_index(sums->tallies, Tally, stack);
}

static void write_sum(BlStackSums *sums, unsigned level, int64_t end_ns, Sum sum, uint32_t resting) {
  const uint64_t values[BL_SUMS_COLUMNS] = {[BL_SUMS_STACK] = sum.stack,
                                            [BL_SUMS_OWN] = sum.own_ns,
                                            [BL_SUMS_CALLS] = sum.calls,
                                            [BL_SUMS_RESTING] = resting};
  bl_track_writer_append(sums->writer, bl_sums_track(sums->node, level), (BlSpan){end_ns, end_ns}, values);
  if (level + 1 < BL_SUM_LEVELS)
    g_array_append_val(sums->below[level + 1], sum);
}

/* The tallies are all zero between segments, so they can do the adding. */
static void roll_up(BlStackSums *sums, unsigned level, int64_t end_ns) {
  GArray *parts = sums->below[level];
  for (guint i = 0; i < parts->len; i++) {
    const Sum *part = &g_array_index(parts, Sum, i);
    tally_of(sums, part->stack)->own_ns += part->own_ns;
    tally_of(sums, part->stack)->calls += part->calls;
  }
  for (guint i = 0; i < parts->len; i++) {
    uint32_t stack = g_array_index(parts, Sum, i).stack;
    Tally *tally = tally_of(sums, stack);
    if (tally->own_ns || tally->calls)
      write_sum(sums, level, end_ns, (Sum){stack, tally->own_ns, tally->calls}, 0);
    tally->own_ns = tally->calls = 0;
  }
  g_array_set_size(parts, 0);
}

static void write_movers(BlStackSums *sums, int64_t end_ns) {
  for (guint i = 0; i < sums->movers->len; i++) {
    const BlStackOwner *owner = sums->movers->pdata[i];
    tally_of(sums, owner->stack)->moved++;
    bl_track_writer_append(sums->writer, bl_node_track(&bl_movers_stream, sums->node),
                           (BlSpan){end_ns, end_ns}, (const uint64_t[]){owner->id});
  }
  g_ptr_array_set_size(sums->movers, 0);
}

static void cut(BlStackSums *sums, int64_t end_ns) {
  bl_track_writer_append(sums->writer, bl_node_track(&bl_segments_stream, sums->node),
                         (BlSpan){sums->span.from_ns, end_ns}, NULL);
  write_movers(sums, end_ns);
  uint32_t *listed = (uint32_t *)sums->listed->data;
  guint kept = 0;
  for (guint i = 0; i < sums->listed->len; i++) {
    Tally *tally = tally_of(sums, listed[i]);
    Sum sum = {listed[i], tally->own_ns + tally->occupants * (uint64_t)end_ns, tally->calls};
    if (sum.own_ns || sum.calls)
      write_sum(sums, 0, end_ns, sum, tally->occupants - tally->moved);
    *tally = (Tally){.occupants = tally->occupants, .is_listed = tally->occupants > 0};
    if (tally->is_listed)
      listed[kept++] = listed[i];
  }
  g_array_set_size(sums->listed, kept);
  for (unsigned level = 1; level < BL_SUM_LEVELS && sums->segment % bl_segments_in_sum(level) == 0; level++)
    roll_up(sums, level, end_ns);
  for (guint i = 0; i < kept; i++) {
    Tally *tally = tally_of(sums, g_array_index(sums->listed, uint32_t, i));
    tally->own_ns = -(tally->occupants * (uint64_t)end_ns);
  }
  sums->segment++;
  sums->moves = 0;
  sums->span.from_ns = end_ns;
}

void bl_stack_sums_move(BlStackSums *sums, BlStackOwner *owner, int64_t time_ns, uint32_t stack,
                        bool is_call) {
  /* A segment is known by its end, so no two share one. */
  if (G_UNLIKELY(sums->moves >= sums->segment_moves) && time_ns > sums->span.to_ns)
    cut(sums, time_ns);
  sums->moves++;
  sums->span.to_ns = time_ns;
  if (owner->segment != sums->segment) {
    owner->segment = sums->segment;
    g_ptr_array_add(sums->movers, owner);
  }
  if (G_UNLIKELY(stack >= sums->tallies->len))
    g_array_set_size(sums->tallies, stack + 1);
  if (owner->stack) {
    tally_of(sums, owner->stack)->own_ns += (uint64_t)time_ns;
    tally_of(sums, owner->stack)->occupants--;
  }
  owner->stack = stack;
  if (!stack)
    return;
  Tally *tally = tally_of(sums, stack);
  tally->own_ns -= (uint64_t)time_ns;
  tally->calls += is_call;
  tally->occupants++;
  if (G_UNLIKELY(!tally->is_listed)) {
    tally->is_listed = true;
    g_array_append_val(sums->listed, stack);
  }
}

void bl_stack_sums_finish(BlStackSums *sums) {
  if (sums->moves > 0)
    cut(sums, sums->span.to_ns + 1);
}
