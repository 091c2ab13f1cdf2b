#include "core/features/code/stack-chart.h"

#include "core/analysis/latency.h"
#include "core/features/code/streams.h"
#include "core/store/tracks/tracks.h"

enum { GAPS_MEASURED = 200, LONE_SAMPLE_NS = 1000000 };

typedef struct {
  BlStackChart *chart;
  BlSpan range;
  int64_t step_ns;
  GArray *functions;
  uint32_t standing; /* how many levels have not changed since the last span that was drawn */
  int64_t drawn_ns;
  /* For samples. */
  uint32_t profile;
  GArray *gaps;
  int64_t usual_gap_ns;
  BlRow previous;
  bool has_previous;
} Drawing;

static const BlStream *stream_of(const BlProfile *profile) {
  return profile->shape == BL_SHAPE_TRACE ? &bl_stacks_stream : &bl_samples_stream;
}

bool bl_stack_chart_exists(BlReader *reader, const BlActor *actor, const BlProfileOptions *options) {
  const BlProfile *profile = bl_recording_profile(bl_reader_get_recording(reader), options->index);
  return profile && profile->is_timed && profile->unit != BL_UNIT_CALLS &&
         bl_track_exists(reader, bl_actor_track(actor, stream_of(profile)));
}

/* A span is drawn if a column starts in it, and over the columns that do. */
static void draw(Drawing *drawing, BlSpan span, uint32_t stack) {
  BlStackChart *chart = drawing->chart;
  int64_t step_ns = drawing->step_ns;
  BlSpan within = bl_span_shift(bl_span_clip(span, drawing->range), -drawing->range.from_ns);
  BlSpan columns = {(within.from_ns + step_ns - 1) / step_ns * step_ns,
                    (within.to_ns + step_ns - 1) / step_ns * step_ns};
  if (bl_span_length(columns) == 0)
    return;
  columns = bl_span_shift(columns, drawing->range.from_ns);
  bl_call_nodes_list(chart->code->nodes, stack, drawing->functions);
  const uint32_t *functions = (const uint32_t *)drawing->functions->data;
  uint32_t depth = drawing->functions->len;
  for (; depth > 0 && chart->code->functions[*functions].kind == BL_FUNCTION_THREAD; depth--)
    functions++;
  bool goes_on = drawing->drawn_ns == columns.from_ns;
  for (uint32_t level = 0; level < MIN(depth, BL_CHART_LEVELS); level++) {
    GArray *bars = chart->levels[level];
    BlChartBar *last = bars->len > 0 ? &g_array_index(bars, BlChartBar, bars->len - 1) : NULL;
    goes_on = goes_on && last && level < drawing->standing && last->function == functions[level] &&
              last->span.to_ns == columns.from_ns;
    if (goes_on)
      last->span.to_ns = columns.to_ns;
    else
      g_array_append_vals(bars, &(BlChartBar){columns, functions[level]}, 1);
  }
  chart->depth = MAX(chart->depth, depth);
  drawing->standing = UINT32_MAX;
  drawing->drawn_ns = columns.to_ns;
}

static bool draw_span(const BlRow *row, gpointer data) {
  Drawing *drawing = data;
  uint32_t stack = bl_code_stack(drawing->chart->code, row->values[BL_STACKS_STACK]);
  bool enters = stack && row->values[BL_STACKS_FLAGS] & BL_STACKS_ENTRY_MASK;
  drawing->standing = MIN(drawing->standing, drawing->chart->code->nodes[stack].depth - (uint32_t)enters);
  draw(drawing, row->span, stack);
  return true;
}

static bool measure_gap(const BlRow *row, gpointer data) {
  Drawing *drawing = data;
  int64_t gap_ns = row->span.to_ns - drawing->previous.span.to_ns;
  if (row->values[BL_SAMPLES_PROFILE] != drawing->profile)
    return true;
  if (drawing->has_previous && gap_ns > 0)
    g_array_append_val(drawing->gaps, gap_ns);
  drawing->previous = *row;
  drawing->has_previous = true;
  return drawing->gaps->len < GAPS_MEASURED;
}

static void draw_previous_sample(Drawing *drawing, int64_t next_ns) {
  int64_t from_ns = drawing->previous.span.to_ns;
  int64_t length_ns = MAX(drawing->usual_gap_ns, drawing->step_ns);
  if (drawing->has_previous)
    draw(drawing,
         (BlSpan){from_ns, next_ns - from_ns <= length_ns + length_ns / 2 ? next_ns : from_ns + length_ns},
         bl_code_stack(drawing->chart->code, drawing->previous.values[BL_SAMPLES_STACK]));
}

static bool draw_sample(const BlRow *row, gpointer data) {
  Drawing *drawing = data;
  if (row->values[BL_SAMPLES_PROFILE] == drawing->profile) {
    draw_previous_sample(drawing, row->span.to_ns);
    drawing->previous = *row;
    drawing->has_previous = true;
  }
  return true;
}

static void draw_samples(BlReader *reader, BlTrack track, Drawing *drawing) {
  g_autoptr(GArray) gaps = drawing->gaps = bl_times_new();
  bl_track_visit(reader, track, BL_SPAN_ALL, measure_gap, drawing);
  drawing->usual_gap_ns = gaps->len > 0 ? bl_latency_of(gaps).p50_ns : LONE_SAMPLE_NS;
  drawing->has_previous = false;
  BlSpan span = {MAX(drawing->range.from_ns - drawing->usual_gap_ns, 0), drawing->range.to_ns};
  bl_track_visit(reader, track, span, draw_sample, drawing);
  draw_previous_sample(drawing, BL_TIME_MAX);
}

BlStackChart *bl_stack_chart_new(BlReader *reader, const BlActor *actor, const BlProfileOptions *options,
                                 BlSpan range, uint32_t columns) {
  BlStackChart *chart = g_new0(BlStackChart, 1);
  chart->code = bl_code_get(reader);
  for (size_t level = 0; level < BL_CHART_LEVELS; level++)
    chart->levels[level] = g_array_new(FALSE, FALSE, sizeof(BlChartBar));
  if (!bl_stack_chart_exists(reader, actor, options))
    return chart;
  const BlProfile *profile = bl_recording_profile(bl_reader_get_recording(reader), options->index);
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  Drawing drawing = {.chart = chart,
                     .range = range,
                     .step_ns = MAX(bl_span_length(range) / columns, 1),
                     .functions = functions,
                     .profile = profile->id};
  BlTrack track = bl_actor_track(actor, stream_of(profile));
  if (track.stream == &bl_stacks_stream)
    bl_track_visit_near(reader, track, range, drawing.step_ns, draw_span, &drawing);
  else
    draw_samples(reader, track, &drawing);
  return chart;
}

void bl_stack_chart_free(BlStackChart *chart) {
  for (size_t level = 0; level < BL_CHART_LEVELS; level++)
    g_array_unref(chart->levels[level]);
  bl_code_unref(chart->code);
  g_free(chart);
}

typedef struct {
  uint32_t profile;
  BlSampler *sampler;
} Counting;

static bool count_sample(const BlRow *row, gpointer data) {
  const Counting *counting = data;
  if (row->values[BL_SAMPLES_PROFILE] == counting->profile)
    bl_sampler_count(counting->sampler, row->span.to_ns, 1);
  return true;
}

BlCoverage *bl_samples_cover(BlReader *reader, const BlActor *actor, uint32_t profile, BlSampler *sampler) {
  const BlProfile *chosen = bl_recording_profile(bl_reader_get_recording(reader), profile);
  Counting counting = {chosen ? chosen->id : 0, sampler};
  BlSpan span = bl_sampler_get_span(sampler);
  span.to_ns++; /* The recording's last sample stands at its very end. */
  if (actor)
    bl_track_visit(reader, bl_actor_track(actor, &bl_samples_stream), span, count_sample, &counting);
  else
    bl_stream_visit(reader, &bl_samples_stream, span, count_sample, &counting);
  return bl_sampler_take(sampler);
}
