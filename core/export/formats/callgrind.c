/* The callgrind format, with a module as a function's file. */
#include "core/export/convert.h"
#include "core/features/code/call-graph.h"

#include <inttypes.h>
#include <math.h>

/* Names are given by number, so none can pass for a compressed one. */
static void write_names(FILE *stream, const char *prefix, const BlCode *code, uint32_t id, BlIdSet *named) {
  const BlCodeFunction *function = &code->functions[id];
  if (bl_id_set_has(named, id)) {
    fprintf(stream, "%sfl=(%u)\n%sfn=(%u)\n", prefix, id, prefix, id);
    return;
  }
  g_autofree char *module = g_strdelimit(g_strdup(*function->module ? function->module : "???"), "\r\n", ' ');
  g_autofree char *name = g_strdelimit(bl_function_dup_spelling(function), "\r\n", ' ');
  fprintf(stream, "%sfl=(%u) %s\n%sfn=(%u) %s\n", prefix, id, module, prefix, id, name);
  bl_id_set_put(named, id, true);
}

/* Costs are whole numbers. */
static int64_t cost_of(const BlProfile *profile, const BlCallFigures *figures, BlMeasure measure) {
  return profile->decimals ? llround(bl_profile_value(profile, figures->weights.of[measure]))
                           : figures->weights.of[measure];
}

static void write_callgrind(FILE *stream, BlReader *reader, const BlConversion *conversion) {
  g_autoptr(BlCallGraph) graph = bl_call_graph_find(reader, &conversion->query);
  g_autoptr(BlIdSet) named = bl_id_set_new();
  const BlProfile *profile = graph->profile;
  g_autofree char *event =
      g_strdup(profile->unit == BL_UNIT_EVENTS ? profile->name : bl_unit_names[profile->unit]);
  g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
  int64_t total = 0;
  for (guint i = 0; i < graph->functions->len; i++)
    total = bl_add_weights(total, cost_of(profile, bl_call_figures_at(graph->functions, i), BL_MEASURE_OWN));
  fprintf(stream,
          "# callgrind format\nversion: 1\ncreator: Beamline " BL_VERSION
          "\npositions: line\nevents: %s\nsummary: %" PRId64 "\n\n",
          profile->unit == BL_UNIT_NS ? "Nanoseconds" : event, total);
  for (guint i = 0; i < graph->functions->len; i++) {
    const BlCallFigures *function = bl_call_figures_at(graph->functions, i);
    write_names(stream, "", graph->code, function->function, named);
    fprintf(stream, "0 %" PRId64 "\n", cost_of(profile, function, BL_MEASURE_OWN));
  }
  for (guint i = 0; i < graph->calls->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    write_names(stream, "", graph->code, call->caller, named);
    write_names(stream, "c", graph->code, call->function, named);
    /* Readers take the cost after "calls=0" for the caller's own. */
    fprintf(stream, "calls=%" PRId64 " 0\n0 %" PRId64 "\n", MAX(call->weights.of[BL_MEASURE_CALLS], 1),
            cost_of(profile, call, BL_MEASURE_TOTAL));
  }
}

const BlFormat bl_callgrind_format = {"callgrind", "functions and calls, for KCachegrind", "callgrind",
                                      BL_NEEDS_FUNCTIONS, write_callgrind};
