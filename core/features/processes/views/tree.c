/* Who spawned whom, folded as in the table, and coloured by running time. */
#include "core/base/units.h"
#include "core/features/processes/outline.h"
#include "core/features/processes/views/views.h"
#include "core/views/diagram.h"

#include <math.h>

enum { MOST_NODES = 120, MOST_CHILDREN = 30, MOST_LINKS = 120 };

typedef struct {
  const BlRecording *recording;
  const BlOutline *outline;
  BlDiagram *diagram;
  GHashTable *nodes; /* actor → one more than the index of the node that stands for it */
  int64_t busiest_ns;
} Builder;

static const BlFigures *figures_of(const Builder *builder, const BlOutlineRow *row) {
  return row->fold ? &row->fold->figures : bl_range_figures_get(builder->outline->figures, row->actor);
}

static uint32_t add_node(Builder *builder, const BlOutlineRow *row) {
  BlGraph *graph = builder->diagram->graph;
  const BlActor *actor = &builder->outline->figures->actor_list->actors[row->actor];
  int64_t busy_ns = bl_figures_busy_ns(figures_of(builder, row));
  g_autofree char *tag =
      row->fold ? g_strconcat("× ", bl_format_count(row->fold->count).text, NULL)
                : bl_actor_dup_tag(actor, builder->recording, bl_actor_title(actor) != actor->pid);
  bool is_only_active = busy_ns >= 0 && figures_of(builder, row)->of[BL_FIGURE_RUNNING_NS] < 0;
  const char *title = bl_actor_title(actor);
  const char *sign = row->is_open ? "▾ " : "▸ ";
  BlGraphNode node = {
      .title = bl_graph_print(graph, "%s", title),
      .detail = bl_graph_print(
          graph, "%s%s%s%s%s", row->can_open ? sign : "", tag, *tag && busy_ns >= 0 ? " · " : "",
          busy_ns >= 0 ? bl_format_duration(busy_ns).text : "", is_only_active ? " active" : ""),
      .tooltip =
          bl_graph_print(graph, "%s %s\n%s %s%s", title, tag, is_only_active ? "Active" : "Running",
                         bl_format_exact(busy_ns).text, row->can_open ? "\nClick to open or close" : ""),
      .cluster = builder->recording->nodes->len > 1
                     ? g_intern_string(bl_recording_node(builder->recording, actor->node)->name)
                     : NULL,
      .heat = (double)busy_ns, /* scaled once all are known */
      .is_prominent = actor->behaviour && g_str_has_prefix(actor->behaviour, "supervisor"),
      .is_group = row->fold != NULL,
      .actor = row->fold ? 0 : row->actor,
      .toggle = row->can_open ? row->actor : 0,
  };
  g_array_append_val(graph->nodes, node);
  builder->busiest_ns = MAX(builder->busiest_ns, busy_ns);
  for (uint32_t i = 0; i < (row->fold ? row->fold->count : 1); i++)
    g_hash_table_insert(builder->nodes, GUINT_TO_POINTER(row->fold ? row->fold->members[i] : row->actor),
                        GUINT_TO_POINTER(graph->nodes->len));
  return graph->nodes->len - 1;
}

/* Level by level, so that what is cut is the deepest and the least busy. */
static void add_nodes(Builder *builder) {
  const BlOutline *outline = builder->outline;
  BlGraph *graph = builder->diagram->graph;
  guint rows[MOST_NODES] = {0}; /* by node */
  for (int parent = -1; parent < (int)graph->nodes->len; parent++) {
    guint position = parent < 0 ? 0 : rows[parent] + 1;
    uint32_t depth = parent < 0 ? 0 : bl_outline_row(outline, rows[parent])->depth + 1;
    for (int children = 0;
         position < outline->rows->len && bl_outline_row(outline, position)->depth >= depth &&
         children < MOST_CHILDREN && graph->nodes->len < MOST_NODES;
         position++) {
      if (bl_outline_row(outline, position)->depth > depth)
        continue;
      uint32_t node = add_node(builder, bl_outline_row(outline, position));
      rows[node] = position;
      children++;
      if (parent >= 0)
        g_array_append_vals(graph->edges, &(BlGraphEdge){.from = (uint32_t)parent, .to = node}, 1);
    }
  }
  for (guint i = 0; i < graph->nodes->len; i++)
    bl_graph_node(graph, i)->heat =
        sqrt(MAX(bl_graph_node(graph, i)->heat, 0) / (double)MAX(builder->busiest_ns, 1));
}

static void add_links(Builder *builder, BlReader *reader) {
  g_autoptr(GArray) links = bl_reader_dup_links(reader);
  g_autoptr(GHashTable) table = bl_flow_table_new();
  for (guint i = 0; i < links->len; i++) {
    BlLink link = g_array_index(links, BlLink, i);
    guint a = GPOINTER_TO_UINT(g_hash_table_lookup(builder->nodes, GUINT_TO_POINTER(link.one)));
    guint b = GPOINTER_TO_UINT(g_hash_table_lookup(builder->nodes, GUINT_TO_POINTER(link.other)));
    if (a && b && a != b)
      bl_flow_table_add(table, (BlFlow){MIN(a, b) - 1, MAX(a, b) - 1, 1, 0});
  }
  g_autoptr(GArray) pairs = bl_flow_table_dup_sorted(table);
  for (guint i = 0; i < MIN(pairs->len, MOST_LINKS); i++) {
    const BlFlow *pair = &g_array_index(pairs, BlFlow, i);
    g_array_append_vals(builder->diagram->graph->edges,
                        &(BlGraphEdge){.from = pair->from, .to = pair->to, .is_link = true}, 1);
  }
  bl_diagram_note(builder->diagram,
                  "Dashed: linked at some time in the recording. Showing %u of %u such edges.",
                  MIN(pairs->len, MOST_LINKS), pairs->len);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  const BlTreeOptions *asked = BL_VIEW_OPTIONS(BlTreeOptions, request);
  BlOutlineOptions options = {.is_tree = true,
                              .sort = {BL_SORT_BUSY, true},
                              .search = request->search,
                              .closed_branches = asked->closed_branches,
                              .opened_folds = asked->opened_folds};
  g_autoptr(BlOutline) outline = bl_outline_new(bl_reader_get_recording(reader), request->figures, &options);
  g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
  Builder builder = {bl_reader_get_recording(reader), outline, bl_diagram_new(), nodes, 0};
  add_nodes(&builder);
  guint shown = builder.diagram->graph->nodes->len;
  bl_diagram_note(builder.diagram,
                  "Each box spawned those to its right. Green: running or else active time, up to %s. Square "
                  "and bold: a supervisor.",
                  bl_format_duration(builder.busiest_ns).text);
  if (shown < outline->rows->len)
    bl_diagram_note(builder.diagram,
                    "Showing %u of %s boxes: the %d busiest under each parent, from the top down. Search, or "
                    "close a branch, to see others.",
                    shown, bl_format_count(outline->rows->len).text, MOST_CHILDREN);
  if (shown == 0)
    bl_diagram_note(builder.diagram, "No process is in this range and matches the search.");
  if (asked->shows_links)
    add_links(&builder, reader);
  return bl_diagram_finish(builder.diagram, reader, request);
}

static void release_options(gpointer options) {
  bl_id_set_unref(((BlTreeOptions *)options)->closed_branches);
  bl_id_set_unref(((BlTreeOptions *)options)->opened_folds);
}

GBytes *bl_tree_options_pack(BlTreeOptions options) {
  options.closed_branches = bl_id_set_copy(options.closed_branches);
  options.opened_folds = bl_id_set_copy(options.opened_folds);
  return bl_view_options_new(&options, sizeof options, release_options);
}

static const BlFlag flags[] = {
    {"links", NULL, "show links", NULL},
    {0},
};

static bool read_flags(const BlFlags *given, BlReader *reader, BlViewRequest *request, GError **error) {
  request->options = bl_tree_options_pack((BlTreeOptions){.shows_links = bl_flags_has(given, "links")});
  return true;
}

const BlView bl_tree_view = {
    .name = "tree",
    .title = "Process tree",
    .description = "who spawned whom",
    .flags = flags,
    .read_flags = read_flags,
    .is_diagram = true,
    .needs_figures = true,
    .build = build,
};
