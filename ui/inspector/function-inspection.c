#include "ui/inspector/function-inspection.h"

#include "core/features/code/call-graph.h"
#include "core/features/code/function-use.h"
#include "ui/inspector/panel.h"
#include "ui/inspector/source-panel.h"
#include "ui/widgets/actor-link.h"
#include "ui/widgets/look.h"

enum { MOST_LISTED = 8 };

typedef struct {
  GArray *first; /* BlCallFigures */
  guint count;
} Calls;

struct BlFunctionInspection {
  uint32_t function;
  BlProfileQuery query;
  BlActorList *actor_list;
  char *source_folder;
  /* The worker's answer. */
  BlCallGraph *graph;
  Calls callers;
  Calls callees;
  GArray *uses;
  BlLatency latency;
  BlSource *source;
};

BlFunctionInspection *bl_function_inspection_new(BlSession *session, const char *source_folder) {
  BlProfileQuery query = bl_session_get_query(session);
  BlFunctionInspection *inspection = g_atomic_rc_box_new(BlFunctionInspection);
  *inspection =
      (BlFunctionInspection){.function = bl_session_get_function(session),
                             .query = bl_profile_query_copy(&query),
                             .actor_list = bl_actor_list_ref(bl_session_get_figures(session)->actor_list),
                             .source_folder = g_strdup(source_folder),
                             .callers.first = g_array_new(FALSE, FALSE, sizeof(BlCallFigures)),
                             .callees.first = g_array_new(FALSE, FALSE, sizeof(BlCallFigures))};
  return inspection;
}

static void clear_inspection(gpointer data) {
  BlFunctionInspection *inspection = data;
  bl_profile_query_clear(&inspection->query);
  bl_actor_list_unref(inspection->actor_list);
  g_free(inspection->source_folder);
  g_array_unref(inspection->callers.first);
  g_array_unref(inspection->callees.first);
  g_clear_pointer(&inspection->graph, bl_call_graph_unref);
  g_clear_pointer(&inspection->uses, g_array_unref);
  g_clear_pointer(&inspection->source, bl_source_free);
}

void bl_function_inspection_unref(BlFunctionInspection *inspection) {
  g_atomic_rc_box_release_full(inspection, clear_inspection);
}

static void note_call(Calls *calls, const BlCallFigures *call) {
  if (calls->count++ < MOST_LISTED)
    g_array_append_vals(calls->first, call, 1);
}

gpointer bl_function_inspection_run(BlReader *reader, gpointer data) {
  BlFunctionInspection *inspection = g_atomic_rc_box_acquire(data);
  const BlCallGraph *graph = inspection->graph = bl_call_graph_find(reader, &inspection->query);
  uint32_t id = inspection->function =
      inspection->function < graph->code->function_limit ? inspection->function : 0;
  for (guint i = 0; i < graph->calls->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    if (call->function == id)
      note_call(&inspection->callers, call);
    if (call->caller == id)
      note_call(&inspection->callees, call);
  }
  inspection->uses = bl_function_find_uses(reader, &inspection->query, id);
  if (graph->profile->shape == BL_SHAPE_TRACE && graph->profile->unit == BL_UNIT_NS)
    inspection->latency = bl_function_find_latency(reader, &inspection->query, id);
  if (inspection->source_folder && graph->code->functions[id].kind == BL_FUNCTION_ERLANG)
    inspection->source = bl_source_find(inspection->source_folder, &graph->code->functions[id],
                                        bl_reader_get_cancellable(reader));
  return inspection;
}

static void add_weight(GtkBox *panel, const char *name, const BlCallGraph *graph, int64_t weight) {
  if (weight != BL_UNKNOWN)
    bl_look_set_tooltip(bl_panel_add_fact(panel, name, "%s · %s",
                                          bl_profile_format(graph->profile, weight).text,
                                          bl_format_share(weight, graph->total).text),
                        bl_profile_format_exact(graph->profile, weight).text);
}

/* "12× · 1.20 ms". A recursive call has no total of its own. */
static void add_entry(GtkBox *panel, GtkLabel *link, const BlProfile *profile, const BlWeights *weights) {
  g_autoptr(GString) text = g_string_new(NULL);
  int64_t total = bl_known_weight(profile, weights, BL_MEASURE_TOTAL);
  if (profile->has_calls)
    g_string_append_printf(text, "%s×", bl_format_count(weights->of[BL_MEASURE_CALLS]).text);
  if (total > 0)
    g_string_append_printf(text, "%s%s", text->len ? " · " : "", bl_profile_format(profile, total).text);
  bl_panel_add_link(panel, link, text->len ? text->str : "recursive");
}

static void add_calls(GtkBox *panel, const BlFunctionInspection *inspection, bool are_callers,
                      BlSession *session) {
  const Calls *calls = are_callers ? &inspection->callers : &inspection->callees;
  if (calls->count > 0)
    bl_panel_add_text(panel, "section", are_callers ? "Callers" : "Callees");
  for (guint i = 0; i < calls->first->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(calls->first, i);
    uint32_t other = are_callers ? call->caller : call->function;
    add_entry(panel, bl_function_link_new(session, other, inspection->graph->code->functions[other].title),
              inspection->graph->profile, &call->weights);
  }
  bl_panel_add_rest(panel, MOST_LISTED, calls->count, "; File › Export Table › Calls has them all.");
}

static void add_processes(GtkBox *panel, const BlFunctionInspection *inspection, BlSession *session) {
  if (inspection->uses->len > 0)
    bl_panel_add_text(panel, "section", "Processes");
  for (guint i = 0; i < MIN(inspection->uses->len, MOST_LISTED); i++) {
    const BlFunctionUse *use = &g_array_index(inspection->uses, BlFunctionUse, i);
    GtkLabel *link = bl_actor_link_new(session);
    if (use->process < inspection->actor_list->limit)
      bl_actor_link_set(link, &inspection->actor_list->actors[use->process]);
    add_entry(panel, link, inspection->graph->profile, &use->weights);
  }
  bl_panel_add_rest(panel, MOST_LISTED, inspection->uses->len, ".");
}

GtkWidget *bl_function_inspection_lay_out(const BlFunctionInspection *inspection, BlSession *session) {
  const BlCallGraph *graph = inspection->graph;
  const BlCodeFunction *function = &graph->code->functions[inspection->function];
  const BlWeights *weights = &graph->of_function[inspection->function];
  GtkBox *panel = GTK_BOX(bl_panel_new());
  g_autoptr(GString) scope = g_string_new(NULL);
  if (function->kind == BL_FUNCTION_NATIVE && *function->module)
    g_string_append_printf(scope, "In %s · ", function->module);
  bl_profile_describe_scope(scope, bl_session_get_recording(session), &inspection->query, graph->total);
  bl_panel_add_text(panel, "title-4", function->title);
  bl_panel_add_text(panel, "remark", scope->str);
  bl_panel_add_fact(panel, bl_function_is_pseudo(function) ? "Times" : "Calls", "%s",
                    bl_format_count(bl_known_weight(graph->profile, weights, BL_MEASURE_CALLS)).text);
  add_weight(panel, "Own", graph, bl_known_weight(graph->profile, weights, BL_MEASURE_OWN));
  add_weight(panel, "Total", graph, bl_known_weight(graph->profile, weights, BL_MEASURE_TOTAL));
  if (function->kind == BL_FUNCTION_ERLANG)
    bl_panel_add_action(panel, "Open in Editor", "win.edit");
  if (inspection->source)
    bl_panel_add_source(panel, inspection->source_folder, inspection->source);
  if (inspection->latency.count > 0) {
    bl_panel_add_text(panel, "section", "Latency");
    bl_panel_add_latency(panel, &inspection->latency);
  }
  add_calls(panel, inspection, true, session);
  add_calls(panel, inspection, false, session);
  add_processes(panel, inspection, session);
  if (function->kind == BL_FUNCTION_ERLANG && !inspection->source)
    bl_panel_add_source(panel, inspection->source_folder, NULL);
  return GTK_WIDGET(panel);
}
