#include "core/ingest/clocks/clocks.h"

#include "core/base/units.h"
#include "core/base/warnings.h"

static BlSourceCounts add_up(const BlInputCounts *input_counts, const GArray *sources) {
  BlSourceCounts sum = *bl_input_counts_source(input_counts, g_array_index(sources, uint32_t, 0));
  for (guint i = 1; i < sources->len; i++) {
    const BlSourceCounts *source = bl_input_counts_source(input_counts, g_array_index(sources, uint32_t, i));
    for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++) {
      sum.trace_records[clock] += source->trace_records[clock];
      sum.other_records[clock] += source->other_records[clock];
    }
    for (BlClock clock = 0; clock < BL_N_AXIS_CLOCKS; clock++)
      sum.extent[clock] = (BlSpan){MIN(sum.extent[clock].from_ns, source->extent[clock].from_ns),
                                   MAX(sum.extent[clock].to_ns, source->extent[clock].to_ns)};
    if (sum.records == 0)
      sum.name = source->name;
    sum.records += source->records;
    sum.samples += source->samples;
    sum.schedulers = MAX(sum.schedulers, source->schedulers);
    sum.contents |= source->contents;
  }
  return sum;
}

static BlClock commonest(const int64_t records[BL_N_CLOCKS]) {
  BlClock best = BL_CLOCK_WALL;
  for (BlClock clock = 1; clock < BL_CLOCK_NONE; clock++)
    if (records[clock] > records[best])
      best = clock;
  return records[best] > 0 ? best : BL_CLOCK_NONE;
}

static BlClock choose_clock(const BlSourceCounts *sum) {
  BlClock clock = commonest(sum->trace_records);
  return clock == BL_CLOCK_NONE ? commonest(sum->other_records) : clock;
}

static int64_t records_on(const BlSourceCounts *sum, BlClock clock) {
  return sum->trace_records[clock] + sum->other_records[clock];
}

static void warn_of_clocks(GPtrArray *warnings, const BlSourceCounts *sum, BlClock axis) {
  int64_t unstamped = axis == BL_CLOCK_NONE ? sum->records - sum->samples : sum->trace_records[BL_CLOCK_NONE];
  if (unstamped > 0)
    bl_warn(warnings, "no_timestamps", unstamped,
            "%s has %s with no timestamp, which can be counted but not drawn.", sum->name,
            bl_format_plural(unstamped, "record", "records").text);
  if (records_on(sum, BL_CLOCK_CPU) > 0)
    bl_warn(warnings, "cpu_clock", records_on(sum, BL_CLOCK_CPU),
            "%s has %s stamped with CPU time, which can be counted but not drawn.", sum->name,
            bl_format_plural(records_on(sum, BL_CLOCK_CPU), "record", "records").text);
  BlClock other = axis == BL_CLOCK_WALL ? BL_CLOCK_MONOTONIC : BL_CLOCK_WALL;
  if (axis < BL_N_AXIS_CLOCKS && records_on(sum, other) > 0)
    bl_warn(warnings, "mixed_clocks", records_on(sum, other),
            "%s has two clocks: %s on the %s clock can be counted but not drawn. Give erlang:trace and "
            "erlang:system_profile the same timestamp flag.",
            sum->name, bl_format_plural(records_on(sum, other), "record", "records").text,
            other == BL_CLOCK_WALL ? "wall" : "monotonic");
}

/* Wall time and monotonic time have nothing in common, so a node on the latter starts at time zero. */
static void align_unlike_clocks(BlRecording *recording) {
  int64_t wall_zero_ns = INT64_MAX;
  for (guint id = 0; id < recording->nodes->len; id++)
    if (bl_recording_node(recording, id)->clock == BL_CLOCK_WALL)
      wall_zero_ns = MIN(wall_zero_ns, bl_recording_node(recording, id)->origin_ns);
  for (guint id = 0; wall_zero_ns != INT64_MAX && id < recording->nodes->len; id++) {
    BlNode *node = bl_recording_node(recording, id);
    if (node->clock != BL_CLOCK_MONOTONIC)
      continue;
    node->clock_offset_ns = node->estimate_ns = wall_zero_ns - node->origin_ns;
  }
}

/* An offset that could be none is taken as none. */
static void take_facts(BlNode *node, const BlVm *vm) {
  node->facts = vm->facts;
  node->contents |= vm->contents | BL_HAS_TRACE;
  node->schedulers = MAX(node->schedulers, vm->schedulers);
  if (vm->clock_error_ns == BL_UNKNOWN || vm->clock_offset_ns < -BL_WALL_CLOCK_MAX_NS ||
      vm->clock_offset_ns > BL_WALL_CLOCK_MAX_NS)
    return;
  bool is_none = ABS(vm->clock_offset_ns) <= vm->clock_error_ns;
  node->fit = BL_FIT_MEASURED;
  node->clock_offset_ns = node->estimate_ns = is_none ? 0 : vm->clock_offset_ns;
  node->error_ns = MIN(vm->clock_error_ns + (is_none ? ABS(vm->clock_offset_ns) : 0), BL_TIME_MAX);
}

void bl_clocks_describe_nodes(BlRecording *recording, const BlNodeMap *map,
                              const BlInputCounts *input_counts) {
  for (guint id = 0; id < map->nodes->len; id++) {
    const BlNodeSources *files = &g_array_index(map->nodes, BlNodeSources, id);
    BlSourceCounts sum = add_up(input_counts, files->sources);
    if (files->vm)
      sum.extent[BL_CLOCK_WALL] = bl_span_join(sum.extent[BL_CLOCK_WALL], files->vm->extent);
    BlNode node = {.name = g_strdup(files->name),
                   .clock = files->vm ? BL_CLOCK_WALL : choose_clock(&sum),
                   .duration_ns = BL_UNKNOWN,
                   .error_ns = BL_UNKNOWN,
                   .schedulers = sum.schedulers,
                   .contents = sum.contents};
    if (node.clock < BL_N_AXIS_CLOCKS) {
      node.origin_ns = sum.extent[node.clock].from_ns;
      node.duration_ns = bl_span_length(sum.extent[node.clock]);
    }
    if (files->vm)
      take_facts(&node, files->vm);
    warn_of_clocks(recording->warnings, &sum, node.clock);
    g_array_append_val(recording->nodes, node);
  }
  align_unlike_clocks(recording);
}
