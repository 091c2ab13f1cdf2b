/* Who sends to whom: the most frequent flows between processes, or between their entry points. */
#include "core/analysis/search.h"
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/features/messages/views/matrix.h"
#include "core/features/messages/views/views.h"

#include <math.h>

enum { MOST_NODES = 24, MOST_EDGES = 60 };

typedef struct {
  const BlRecording *recording;
  const BlRangeFigures *figures;
  const BlMessageGraphOptions *options;
  const GRegex *search;
  BlReader *reader;
  const BlViewRequest *request;
  const GArray *flows; /* between groups, the most frequent first */
  int64_t to_unknown;
  BlDiagram *diagram;
  /* By actor. A group goes by its first member. */
  uint32_t *leaders;
  uint32_t *sizes;
  int64_t *busy_ns;
  GHashTable *nodes; /* leader → one more than its node's index */
} Builder;

static void form_groups(Builder *builder) {
  const BlActorList *actor_list = builder->figures->actor_list;
  g_autoptr(GHashTable) by_entry = g_hash_table_new(NULL, NULL);
  for (uint32_t id = 1; id < actor_list->limit; id++) {
    const BlActor *actor = &actor_list->actors[id];
    uint32_t leader = id;
    /* A node's ids are neighbours, and no group spans two nodes. */
    if (actor->node != actor_list->actors[id - 1].node)
      g_hash_table_remove_all(by_entry);
    if (builder->options->grouping == BL_BY_ENTRY && actor->entry && !actor->name &&
        (!actor->label || actor->is_port) && id != builder->options->centre &&
        bl_actor_lives_in(actor, builder->figures->range)) {
      if (!g_hash_table_contains(by_entry, actor->entry))
        g_hash_table_insert(by_entry, (gpointer)actor->entry, GUINT_TO_POINTER(id));
      leader = GPOINTER_TO_UINT(g_hash_table_lookup(by_entry, actor->entry));
    }
    builder->leaders[id] = leader;
    builder->sizes[leader]++;
    builder->busy_ns[leader] =
        MIN(builder->busy_ns[leader] + MAX(bl_figures_busy_ns(bl_range_figures_get(builder->figures, id)), 0),
            BL_TIME_MAX);
  }
}

static bool is_of_the_vm(const BlFlow *flow, const BlIdSet *of_the_vm) {
  return bl_id_set_has(of_the_vm, flow->from) || bl_id_set_has(of_the_vm, flow->to);
}

static int put_vm_last(gconstpointer a, gconstpointer b, gpointer of_the_vm) {
  return BL_COMPARE(is_of_the_vm(a, of_the_vm), is_of_the_vm(b, of_the_vm));
}

static GArray *sum_flows(const Builder *builder, const BlFlows *flows) {
  uint32_t centre = builder->options->centre;
  g_autoptr(GHashTable) table = bl_flow_table_new();
  for (guint i = 0; i < flows->between_actors->len; i++) {
    BlFlow flow = g_array_index(flows->between_actors, BlFlow, i);
    if (!centre || flow.from == centre || flow.to == centre)
      bl_flow_table_add(
          table, (BlFlow){builder->leaders[flow.from], builder->leaders[flow.to], flow.count, flow.bytes});
  }
  GArray *summed = bl_flow_table_dup_sorted(table);
  g_array_sort_with_data(summed, put_vm_last, builder->figures->actor_list->of_the_vm);
  return summed;
}

static bool has_node(const Builder *builder, uint32_t leader) {
  return g_hash_table_contains(builder->nodes, GUINT_TO_POINTER(leader));
}

static bool is_match(const Builder *builder, uint32_t leader) {
  return builder->search && bl_search_matches(builder->search, &builder->figures->actor_list->actors[leader]);
}

static uint32_t node_for(Builder *builder, uint32_t leader) {
  BlGraph *graph = builder->diagram->graph;
  if (!has_node(builder, leader)) {
    const BlActor *actor = &builder->figures->actor_list->actors[leader];
    bool is_group = builder->sizes[leader] > 1;
    g_autofree char *node_name = bl_actor_dup_tag(actor, builder->recording, false);
    g_autofree char *tag =
        is_group
            ? g_strchug(g_strconcat(node_name, " × ", bl_format_count(builder->sizes[leader]).text, NULL))
            : bl_actor_dup_tag(actor, builder->recording, bl_actor_title(actor) != actor->pid);
    BlGraphNode node = {
        .title = bl_graph_print(graph, "%s", is_group ? actor->readable_entry : bl_actor_title(actor)),
        .detail = bl_graph_print(graph, "%s", tag),
        .heat = (double)builder->busy_ns[leader], /* scaled once all are known */
        .cluster = builder->recording->nodes->len > 1
                       ? g_intern_string(bl_recording_node(builder->recording, actor->node)->name)
                       : NULL,
        .is_group = is_group,
        .is_match = is_match(builder, leader),
        .actor = is_group ? 0 : leader};
    node.tooltip = bl_graph_print(
        graph, "%s %s\nBusy %s", node.title, tag,
        bl_format_exact(bl_figures_busy_ns(&actor->figures) < 0 ? BL_UNKNOWN : builder->busy_ns[leader])
            .text);
    g_array_append_val(graph->nodes, node);
    g_hash_table_insert(builder->nodes, GUINT_TO_POINTER(leader), GUINT_TO_POINTER(graph->nodes->len));
  }
  return GPOINTER_TO_UINT(g_hash_table_lookup(builder->nodes, GUINT_TO_POINTER(leader))) - 1;
}

static void add_edge(Builder *builder, const BlFlow *flow, int64_t largest) {
  BlGraph *graph = builder->diagram->graph;
  BlText mean = bl_format_bytes(bl_mean(flow->bytes, flow->count));
  BlGraphEdge edge = {.label = bl_graph_print(graph, "%s × %s", bl_format_count(flow->count).text, mean.text),
                      .weight = sqrt(MIN((double)flow->count / (double)largest, 1))};
  edge.from = node_for(builder, flow->from);
  edge.to = node_for(builder, flow->to);
  edge.tooltip = bl_graph_print(graph, "%s → %s\n%s, %s in all", bl_graph_node(graph, edge.from)->title,
                                bl_graph_node(graph, edge.to)->title,
                                bl_format_plural(flow->count, "message", "messages").text,
                                bl_format_bytes(flow->bytes).text);
  g_array_append_val(graph->edges, edge);
}

static void add_edges(Builder *builder, guint boxes) {
  const GArray *flows = builder->flows;
  BlGraph *graph = builder->diagram->graph;
  for (guint i = 0; i < flows->len && graph->edges->len < boxes * MOST_EDGES / MOST_NODES; i++) {
    const BlFlow *flow = &g_array_index(flows, BlFlow, i);
    guint new_nodes = !has_node(builder, flow->from) + !has_node(builder, flow->to);
    if (flow->count >= builder->options->least_count &&
        bl_mean(flow->bytes, flow->count) >= builder->options->least_bytes &&
        graph->nodes->len + new_nodes <= boxes &&
        (!builder->search || is_match(builder, flow->from) || is_match(builder, flow->to)))
      add_edge(builder, flow, g_array_index(flows, BlFlow, 0).count);
  }
  double busiest = 1;
  for (guint i = 0; i < graph->nodes->len; i++)
    busiest = MAX(busiest, bl_graph_node(graph, i)->heat);
  for (guint i = 0; i < graph->nodes->len; i++)
    bl_graph_node(graph, i)->heat = sqrt(bl_graph_node(graph, i)->heat / busiest);
}

static BlDiagram *draw(guint boxes, gpointer data) {
  Builder *builder = data;
  BlDiagram *diagram = builder->diagram = bl_diagram_new();
  g_hash_table_remove_all(builder->nodes);
  add_edges(builder, boxes);
  diagram->has_arrowheads = true;
  bl_diagram_note(diagram, "An arrow is messages × their mean size. A greener box ran for longer.");
  if (diagram->graph->edges->len < builder->flows->len)
    bl_diagram_note(diagram, "Showing %u of %s arrows: the most frequent, with the VM’s own last.",
                    diagram->graph->edges->len, bl_format_count(builder->flows->len).text);
  if (builder->to_unknown > 0)
    bl_diagram_note(diagram, "Left out: %s to receivers that are not in the recording.",
                    bl_format_plural(builder->to_unknown, "message", "messages").text);
  if (builder->flows->len == 0)
    bl_diagram_note(diagram,
                    builder->recording->contents & BL_HAS_SENDS
                        ? "No message between known processes is in this range."
                        : "No sends were recorded. Record with the trace flags “send” and “receive”.");
  bl_diagram_finish(diagram, builder->reader, builder->request);
  return diagram;
}

static BlDiagram *build_graph(BlReader *reader, const BlViewRequest *request, const BlFlows *flows) {
  uint32_t limit = request->figures->actor_list->limit;
  g_autofree uint32_t *leaders = g_new0(uint32_t, limit);
  g_autofree uint32_t *sizes = g_new0(uint32_t, limit);
  g_autofree int64_t *busy_ns = g_new0(int64_t, limit);
  g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
  g_autoptr(GRegex) search = bl_search_new(request->search);
  Builder builder = {bl_reader_get_recording(reader),
                     request->figures,
                     BL_VIEW_OPTIONS(BlMessageGraphOptions, request),
                     search,
                     reader,
                     request,
                     .to_unknown = flows->to_unknown,
                     .leaders = leaders,
                     .sizes = sizes,
                     .busy_ns = busy_ns,
                     .nodes = nodes};
  form_groups(&builder);
  g_autoptr(GArray) summed = sum_flows(&builder, flows);
  builder.flows = summed;
  return bl_diagram_fit(request, MOST_NODES, draw, &builder);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  BlFlows *flows = request->previous ? ((const BlDiagram *)request->previous)->flows : NULL;
  flows = flows && bl_span_equal(flows->range, request->figures->range)
              ? bl_flows_ref(flows)
              : bl_flows_find(reader, request->figures->actor_list, request->figures->range);
  BlDiagram *diagram = BL_VIEW_OPTIONS(BlMessageGraphOptions, request)->grouping == BL_BY_SCHEDULER
                           ? bl_matrix_new(bl_reader_get_recording(reader), flows)
                           : build_graph(reader, request, flows);
  diagram->flows = flows;
  return &diagram->base;
}

/* BL_N_GROUPINGS if there is none of that name. */
static BlGrouping find_grouping(const char *name) {
  static const char *const names[BL_N_GROUPINGS] = {"entry", "process", "scheduler"};
  BlGrouping grouping = 0;
  while (name && grouping < BL_N_GROUPINGS && g_ascii_strcasecmp(name, names[grouping]) != 0)
    grouping++;
  return grouping;
}

static bool check_grouping(const char *name, const char *text, GError **error) {
  return find_grouping(text) < BL_N_GROUPINGS ||
         bl_fail(error, BL_ERROR_USAGE, "--group must be entry, process or scheduler.");
}

static const BlFlag flags[] = {
    {"group", "BY", "entry (the default), process or scheduler", check_grouping},
    {"min-count", "N", "hide arrows with fewer", bl_flag_check_count},
    {"min-size", "BYTES", "hide arrows with a smaller mean size", bl_flag_check_count},
    {0},
};

static bool read_flags(const BlFlags *given, BlReader *reader, BlViewRequest *request, GError **error) {
  BlMessageGraphOptions options = {
      find_grouping(bl_flags_get(given, "group")), bl_flags_get_count(given, "min-count"),
      bl_flags_get_count(given, "min-size"), bl_id_set_next(request->viewport.selection, 0)};
  request->options = g_bytes_new(&options, sizeof options);
  return true;
}

const BlView bl_messages_view = {
    .name = "messages",
    .title = "Messages",
    .description = "who sent to whom; with --process, that one and its neighbours",
    .flags = flags,
    .read_flags = read_flags,
    .is_diagram = true,
    .needs_figures = true,
    .build = build,
};
