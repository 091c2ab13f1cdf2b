#include "core/features/code/stack-weights.h"

#include "core/features/code/streams.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  BlReader *reader;
  const BlCode *code;
  const BlProfile *profile;
  const BlProfileOptions *options;
  BlSpan span;
  BlWeightFunc visit;
  gpointer data;
  const BlIntervals *within;
} Walk;

void bl_weights_add(BlWeights *sum, const BlWeights *part) {
  for (BlMeasure measure = 0; measure < BL_N_MEASURES; measure++)
    sum->of[measure] = bl_add_weights(sum->of[measure], part->of[measure]);
}

int64_t bl_known_weight(const BlProfile *profile, const BlWeights *weights, BlMeasure measure) {
  bool is_known = measure == BL_MEASURE_CALLS ? profile->has_calls : profile->unit != BL_UNIT_CALLS;
  return is_known && !(measure == BL_MEASURE_TOTAL && profile->lacks_totals) ? weights->of[measure]
                                                                             : BL_UNKNOWN;
}

char *bl_weights_describe(const BlProfile *profile, const BlCodeFunction *function, const BlWeights *weights,
                          int64_t whole, const char *of_whole) {
  GString *text = g_string_new(function->title);
  int64_t total = weights->of[BL_MEASURE_TOTAL];
  int64_t own = bl_known_weight(profile, weights, BL_MEASURE_OWN);
  int64_t calls = bl_known_weight(profile, weights, BL_MEASURE_CALLS);
  if (function->kind == BL_FUNCTION_NATIVE && *function->module)
    g_string_append_printf(text, "\nin %s", function->module);
  g_string_append_printf(text, "\nTotal %s (%s %s)", bl_profile_format_exact(profile, total).text,
                         bl_format_share(total, whole).text, of_whole);
  if (own != BL_UNKNOWN)
    g_string_append_printf(text, "\nOwn %s (%s)", bl_profile_format_exact(profile, own).text,
                           bl_format_share(own, whole).text);
  if (calls != BL_UNKNOWN)
    g_string_append_printf(text, "\n%s",
                           bl_function_is_pseudo(function) ? bl_format_plural(calls, "time", "times").text
                                                           : bl_format_plural(calls, "call", "calls").text);
  return g_string_free(text, FALSE);
}

static int64_t bounded(uint64_t stored) {
  return (int64_t)MIN(stored, (uint64_t)BL_TIME_MAX);
}

static void give(const Walk *walk, uint32_t process, uint64_t stored_stack, const BlWeights *weights) {
  uint32_t stack = bl_code_stack(walk->code, stored_stack);
  /* A graph's totals cannot be corrected for what is hidden. */
  if (walk->profile->shape == BL_SHAPE_GRAPH ||
      !bl_profile_hides(walk->options, bl_code_function_of(walk->code, stack)))
    walk->visit(process, stack, weights, walk->data);
}

static void give_traced(const Walk *walk, uint32_t process, uint64_t stack, int64_t own_ns, int64_t calls) {
  int64_t own = walk->profile->unit == BL_UNIT_CALLS ? calls : own_ns;
  /* With nothing timed, a pause would pass for a call. */
  bool is_idle = walk->profile->unit == BL_UNIT_CALLS &&
                 bl_function_is_pseudo(bl_code_function_of(walk->code, bl_code_stack(walk->code, stack)));
  if (stack && !is_idle)
    give(walk, process, stack, &(BlWeights){{[BL_MEASURE_OWN] = own, [BL_MEASURE_CALLS] = calls}});
}

static bool take_span(const BlRow *row, gpointer data) {
  const Walk *walk = data;
  bool is_call = (row->values[BL_STACKS_FLAGS] & BL_STACKS_ENTRY_MASK) == BL_ENTRY_CALL &&
                 bl_span_contains(walk->span, row->span.from_ns);
  give_traced(walk, row->track.owner, row->values[BL_STACKS_STACK],
              bl_span_length(bl_span_clip(row->span, walk->span)), is_call);
  return true;
}

static bool take_sample(const BlRow *row, gpointer data) {
  const Walk *walk = data;
  BlWeights weights = {0};
  if (row->values[BL_SAMPLES_PROFILE] == walk->profile->id &&
      row->values[BL_SAMPLES_MEASURE] < BL_N_MEASURES &&
      (!walk->within || bl_intervals_have(walk->within, row->track.owner, row->span.to_ns))) {
    weights.of[row->values[BL_SAMPLES_MEASURE]] = bounded(row->values[BL_SAMPLES_WEIGHT]);
    give(walk, row->track.owner, row->values[BL_SAMPLES_STACK], &weights);
  }
  return true;
}

static void walk_processes(Walk *walk, const BlIdSet *processes) {
  const BlStream *stream = walk->profile->shape == BL_SHAPE_TRACE ? &bl_stacks_stream : &bl_samples_stream;
  BlRowFunc take = stream == &bl_stacks_stream ? take_span : take_sample;
  if (bl_id_set_count(processes) == 0)
    bl_stream_visit(walk->reader, stream, walk->span, take, walk);
  for (uint32_t id = 0; (id = bl_id_set_next(processes, id)) && bl_reader_is_ok(walk->reader);) {
    const BlActor *actor = bl_reader_get_actor(walk->reader, id);
    if (actor)
      bl_track_visit(walk->reader, bl_actor_track(actor, stream), walk->span, take, walk);
  }
}

static bool take_sum(const BlRow *row, gpointer walk) {
  give_traced(walk, 0, row->values[BL_SUMS_STACK], bounded(row->values[BL_SUMS_OWN]),
              bounded(row->values[BL_SUMS_CALLS]));
  return true;
}

static bool take_resting(const BlRow *row, gpointer data) {
  const Walk *walk = data;
  give_traced(walk, 0, row->values[BL_SUMS_STACK],
              bounded(row->values[BL_SUMS_RESTING] * (uint64_t)bl_span_length(walk->span)), 0);
  return true;
}

static BlSpan end_of(BlSpan segment) {
  return (BlSpan){segment.to_ns, segment.to_ns + 1};
}

/* Only the processes that moved within the segment are read row by row. */
static void walk_edge(Walk edge, uint32_t node, BlSpan segment) {
  edge.span = bl_span_clip(segment, edge.span);
  bl_track_visit(edge.reader, bl_sums_track(node, 0), end_of(segment), take_resting, &edge);
  g_autoptr(GArray) movers =
      bl_track_dup_rows(edge.reader, bl_node_track(&bl_movers_stream, node), end_of(segment), G_MAXUINT);
  for (guint i = 0; i < movers->len; i++) {
    BlTrack track = {&bl_stacks_stream, (uint32_t)g_array_index(movers, BlRow, i).values[0], node};
    bl_track_visit(edge.reader, track, edge.span, take_span, &edge);
  }
}

static void walk_segments(Walk *walk, uint32_t node) {
  g_autoptr(GArray) rows =
      bl_track_dup_rows(walk->reader, bl_node_track(&bl_segments_stream, node), BL_SPAN_ALL, G_MAXUINT);
  const BlRow *segments = (const BlRow *)rows->data;
  for (guint i = 0, level = 0; i < rows->len; i += bl_segments_in_sum(level)) {
    BlSpan inside = bl_span_clip(segments[i].span, walk->span);
    level = 0;
    if (bl_span_length(inside) == 0)
      continue;
    if (!bl_span_equal(inside, segments[i].span)) {
      walk_edge(*walk, node, segments[i].span);
      continue;
    }
    for (guint count; level + 1 < BL_SUM_LEVELS && i % (count = bl_segments_in_sum(level + 1)) == 0 &&
                      i + count <= rows->len && segments[i + count - 1].span.to_ns <= walk->span.to_ns;)
      level++;
    bl_track_visit(walk->reader, bl_sums_track(node, level),
                   end_of(segments[i + bl_segments_in_sum(level) - 1].span), take_sum, walk);
  }
}

static Walk begin_walk(BlReader *reader, const BlCode *code, const BlProfileQuery *query, BlWeightFunc visit,
                       gpointer data) {
  const BlProfile *profile = bl_recording_profile(bl_reader_get_recording(reader), query->options.index);
  return (Walk){reader, code, profile,      &query->options, profile->is_timed ? query->range : BL_SPAN_ALL,
                visit,  data, query->within};
}

void bl_stack_weights_visit(BlReader *reader, const BlProfileQuery *query, BlWeightFunc visit,
                            gpointer data) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  Walk walk = begin_walk(reader, code, query, visit, data);
  walk_processes(&walk, query->processes);
}

static void add_to_stack(uint32_t process, uint32_t stack, const BlWeights *weights, gpointer of_stack) {
  bl_weights_add((BlWeights *)of_stack + stack, weights);
}

static void add_up_totals(BlStackWeights *weights) {
  BlWeights *of_stack = weights->of_stack;
  bool is_graph = weights->profile->shape == BL_SHAPE_GRAPH;
  for (uint32_t id = weights->code->node_limit; id-- > 0;) {
    int64_t *total = &of_stack[is_graph ? 0 : id].of[BL_MEASURE_TOTAL];
    *total = bl_add_weights(*total, of_stack[id].of[BL_MEASURE_OWN]);
    int64_t *outer = &of_stack[weights->code->nodes[id].parent].of[BL_MEASURE_TOTAL];
    if (id > 0 && !is_graph)
      *outer = bl_add_weights(*outer, *total);
  }
}

BlStackWeights *bl_stack_weights_new(BlReader *reader, const BlProfileQuery *query) {
  BlCode *code = bl_code_get(reader);
  Walk walk = begin_walk(reader, code, query, add_to_stack, g_new0(BlWeights, code->node_limit));
  BlStackWeights *weights = g_new(BlStackWeights, 1);
  *weights = (BlStackWeights){code, walk.profile, query->options, walk.data};
  if (walk.profile->shape != BL_SHAPE_TRACE || bl_id_set_count(query->processes) > 0)
    walk_processes(&walk, query->processes);
  else
    for (uint32_t node = 0; node < bl_reader_get_recording(reader)->nodes->len; node++)
      walk_segments(&walk, node);
  add_up_totals(weights);
  return weights;
}

void bl_stack_weights_free(BlStackWeights *weights) {
  bl_code_unref(weights->code);
  g_free(weights->of_stack);
  g_free(weights);
}
