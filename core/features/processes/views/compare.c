/* The chosen processes' lanes under a concurrency graph of just them, each with its shares of the range. */
#include "core/views/lanes/lane-builder.h"

#include "core/base/units.h"
#include "core/features/processes/views/views.h"

static void add_graph(BlLaneBuilder *builder, GArray *chosen) {
  BlSceneRow *row = bl_lane_builder_add_graph(builder, "Concurrency",
                                              CLAMP(builder->request->viewport.height * 0.22, 72, 190));
  row->detail = bl_lane_builder_print(
      builder, "of %s", bl_format_plural(chosen->len, "chosen process", "chosen processes").text);
  row->style = &bl_busy_style;
  bl_lane_builder_sum(builder, row, chosen);
  row->maximum = row->coverage ? bl_stack_choose_maximum(row->coverage, row->style, 1) : 1;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  g_autoptr(GArray) chosen = bl_id_set_dup_array(request->viewport.selection);
  BlLaneBuilder builder = bl_lane_builder_begin(reader, request, true);
  bl_lane_builder_explain_states(&builder);
  add_graph(&builder, chosen);
  bl_lane_builder_set_row_count(&builder, chosen->len);
  for (uint32_t index = builder.first_row; index < builder.end_row; index++)
    bl_lane_builder_add_actor(&builder, index, g_array_index(chosen, uint32_t, index), index);
  return bl_lane_builder_end(&builder);
}

const BlView bl_compare_view = {
    .name = "compare",
    .title = "Compare",
    .description = "the processes named by --process, or else the busiest",
    .needs_selection = true,
    .build = build,
};
