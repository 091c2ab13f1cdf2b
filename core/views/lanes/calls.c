#include "core/views/lanes/calls.h"

static void describe_activation(GString *text, BlReader *reader, const BlActivation *call) {
  g_string_append_printf(text, "%s\n%s%s\n%s to %s", bl_reader_get_function_name(reader, call->function),
                         call->has_start && call->has_end ? "" : "At least ",
                         bl_format_exact(bl_span_length(call->span)).text,
                         bl_format_exact(call->span.from_ns).text, bl_format_exact(call->span.to_ns).text);
  if (!call->has_start)
    g_string_append(text, "\nIts call was not recorded.");
  if (!call->has_end)
    g_string_append(text, "\nIts return was not recorded.");
}

void bl_describe_call(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near) {
  describe_activation(text, reader, &row->call);
}

static void take_if_sought(const BlActivation *call, gpointer data) {
  BlActivation *sought = data;
  if (call->depth == sought->depth && call->function == sought->function && bl_span_length(sought->span) == 0)
    *sought = *call;
}

static void describe_level(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span, BlSpan near) {
  const BlChartBar *bar = bl_span_length(near) > 0 ? bl_scene_row_find_bar(row, span.from_ns) : NULL;
  if (!bar)
    return;
  BlActivation call = {.function = bar->function, .depth = row->call.depth};
  BlProfileQuery query = {.range =
                              bl_span_clip((BlSpan){2 * span.from_ns - span.to_ns, span.to_ns}, bar->span)};
  bl_activations_visit(reader, &query, row->call.process,
                       &(BlActivationVisitor){NULL, take_if_sought, &call});
  if (call.process)
    describe_activation(text, reader, &call);
  else
    g_string_append_printf(
        text, "%s\nSeen from about %s to %s", bl_reader_get_function_name(reader, bar->function),
        bl_format_duration(bar->span.from_ns).text, bl_format_duration(bar->span.to_ns).text);
}

void bl_lane_builder_add_level(BlLaneBuilder *builder, uint32_t index, uint32_t process, uint32_t level) {
  const BlActor *actor = bl_reader_get_actor(builder->reader, process);
  if (!actor)
    return;
  if (builder->charted != process) {
    g_clear_pointer(&builder->chart, bl_stack_chart_free);
    builder->chart = bl_stack_chart_new(builder->reader, actor, &builder->request->profile,
                                        builder->scene->range, builder->columns);
    builder->charted = process;
  }
  const BlStackChart *chart = builder->chart;
  if (!builder->scene->code)
    builder->scene->code = bl_code_ref(chart->code);
  BlSceneRow *row = bl_lane_builder_add_row(builder, index, BL_ROW_LANE, NULL);
  bool is_approximate =
      bl_recording_node(builder->recording, actor->node)->contents & BL_HAS_CALLS_WITHOUT_CALLER;
  if (level == 0 && chart->depth == 0)
    row->detail = "no calls in this range";
  else if (level == 0)
    row->detail = is_approximate ? "call stack, approximate" : "call stack";
  else if (level + 1 == BL_CHART_LEVELS && chart->depth > BL_CHART_LEVELS)
    row->detail = "deeper calls are left out";
  row->bars = g_array_ref(chart->levels[level]);
  row->call = (BlActivation){.process = process, .depth = level};
  row->describe = describe_level;
}
