/* Who spawned whom, folded as in the table, and coloured by running time. */
#include "core/base/units.h"
#include "core/features/processes/outline.h"
#include "core/features/processes/views/views.h"
#include "core/views/diagram.h"

#include <math.h>

enum { MOST_NODES = 120, MOST_CHILDREN = 30, MOST_LINKS = 120 };

typedef struct {
  guint parent; /* its row */
  guint children;
  bool is_in_fold;
  int64_t claim_ns; /* to a box: the most busy time of it or of any below it */
  /* In the diagram that is being drawn. */
  guint shown_children;
  guint node; /* one more than its index, or 0 */
} Branch;

typedef struct {
  const BlRecording *recording;
  const BlOutline *outline;
  BlDiagram *diagram;
  GHashTable *nodes; /* actor → one more than the index of the node that stands for it */
  int64_t busiest_ns;
  BlReader *reader;
  const BlViewRequest *request;
  const BlTreeOptions *options;
  Branch *branches; /* by row, and then one for the roots */
  GArray *by_claim; /* guint: rows, each after its parent */
  bool adds_opened; /* to the boxes that fit */
} Builder;

static const BlFigures *figures_of(const Builder *builder, const BlOutlineRow *row) {
  return row->fold ? &row->fold->figures : bl_range_figures_get(builder->outline->figures, row->actor);
}

static bool is_vm_fold(const BlOutlineRow *row) {
  return row->fold && row->fold->actor.name;
}

static uint32_t add_node(Builder *builder, const BlOutlineRow *row) {
  BlGraph *graph = builder->diagram->graph;
  const BlActor *actor =
      row->fold ? &row->fold->actor : &builder->outline->figures->actor_list->actors[row->actor];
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
      .cluster = builder->recording->nodes->len > 1 && !is_vm_fold(row)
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

static int compare_claims(gconstpointer a, gconstpointer b, gpointer data) {
  const Branch *branches = data;
  return BL_COMPARE(branches[*(const guint *)b].claim_ns, branches[*(const guint *)a].claim_ns);
}

/* The busiest processes come first, with the branches that lead to them. */
static void rank_rows(Builder *builder) {
  const BlOutline *outline = builder->outline;
  guint roots = outline->rows->len;
  Branch *branches = builder->branches;
  for (guint i = 0; i < roots; i++) {
    const BlOutlineRow *row = bl_outline_row(outline, i);
    guint parent = i > 0 ? i - 1 : roots;
    while (parent != roots && bl_outline_row(outline, parent)->depth >= row->depth)
      parent = branches[parent].parent;
    bool is_of_the_vm = is_vm_fold(row) || bl_id_set_has(outline->figures->actor_list->of_the_vm, row->actor);
    branches[i] =
        (Branch){parent, .claim_ns = is_of_the_vm ? 0 : MAX(bl_figures_busy_ns(figures_of(builder, row)), 0)};
    branches[i].is_in_fold =
        parent != roots && (branches[parent].is_in_fold || bl_outline_row(outline, parent)->fold);
    branches[parent].children++;
    g_array_append_val(builder->by_claim, i);
  }
  for (guint i = roots; i-- > 0;)
    branches[branches[i].parent].claim_ns = MAX(branches[branches[i].parent].claim_ns, branches[i].claim_ns);
  g_array_sort_with_data(builder->by_claim, compare_claims, branches);
}

/* Whether the user has asked for all the children of this row. */
static bool is_widened(const Builder *builder, guint position) {
  const BlOutlineRow *row =
      position < builder->outline->rows->len ? bl_outline_row(builder->outline, position) : NULL;
  if (row && row->fold)
    return row->is_open;
  return row ? bl_id_set_has(builder->options->widened_branches, row->actor)
             : builder->options->shows_all_roots;
}

static void add_edge(const Builder *builder, const Branch *parent, uint32_t node) {
  if (parent->node)
    g_array_append_vals(builder->diagram->graph->edges, &(BlGraphEdge){.from = parent->node - 1, .to = node},
                        1);
}

static void add_rest(const Builder *builder, guint position) {
  BlGraph *graph = builder->diagram->graph;
  const Branch *branch = &builder->branches[position];
  BlGraphNode node = {.title = bl_graph_print(
                          graph, "%s more", bl_format_count(branch->children - branch->shown_children).text),
                      .detail = is_widened(builder, position) ? "in the Table" : "▸ show",
                      .tooltip = "Less busy processes",
                      .cluster = branch->node ? bl_graph_node(graph, branch->node - 1)->cluster : NULL,
                      .is_rest = true,
                      .toggle = branch->node ? bl_outline_row(builder->outline, position)->actor : 0};
  g_array_append_val(graph->nodes, node);
  add_edge(builder, branch, graph->nodes->len - 1);
}

static void add_nodes(Builder *builder, guint boxes) {
  BlGraph *graph = builder->diagram->graph;
  guint roots = builder->outline->rows->len;
  for (guint i = 0; i <= roots; i++)
    builder->branches[i].node = builder->branches[i].shown_children = 0;
  for (guint i = 0, place = 0; i < roots && graph->nodes->len < MOST_NODES; i++) {
    guint position = g_array_index(builder->by_claim, guint, i);
    Branch *branch = &builder->branches[position];
    Branch *parent = &builder->branches[branch->parent];
    bool is_wanted = (!branch->is_in_fold && place++ < boxes) ||
                     (builder->adds_opened && is_widened(builder, branch->parent));
    if (is_wanted && (parent->node || branch->parent == roots) && parent->shown_children < MOST_CHILDREN) {
      branch->node = add_node(builder, bl_outline_row(builder->outline, position)) + 1;
      parent->shown_children++;
      add_edge(builder, parent, branch->node - 1);
    }
  }
  for (guint i = 0; i < graph->nodes->len; i++)
    bl_graph_node(graph, i)->heat =
        sqrt(MAX(bl_graph_node(graph, i)->heat, 0) / (double)MAX(builder->busiest_ns, 1));
  for (guint i = 0; i <= roots; i++)
    if ((builder->branches[i].node || i == roots) &&
        builder->branches[i].shown_children < builder->branches[i].children)
      add_rest(builder, i);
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

static BlDiagram *draw(guint boxes, gpointer data) {
  Builder *builder = data;
  BlDiagram *diagram = builder->diagram = bl_diagram_new();
  g_hash_table_remove_all(builder->nodes);
  builder->busiest_ns = 0;
  add_nodes(builder, boxes);
  bl_diagram_note(
      diagram,
      "Each box spawned those to its right. A greener one ran for longer, and a square one is a supervisor.");
  if (diagram->graph->nodes->len == 0)
    bl_diagram_note(diagram, "No process is in this range and matches the search.");
  if (builder->options->shows_links)
    add_links(builder, builder->reader);
  bl_diagram_finish(diagram, builder->reader, builder->request);
  return diagram;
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
  g_autofree Branch *branches = g_new0(Branch, outline->rows->len + 1);
  g_autoptr(GArray) by_claim = g_array_new(FALSE, FALSE, sizeof(guint));
  Builder builder = {bl_reader_get_recording(reader),
                     outline,
                     NULL,
                     nodes,
                     0,
                     reader,
                     request,
                     asked,
                     branches,
                     .by_claim = by_claim};
  rank_rows(&builder);
  g_autoptr(BlScene) fitted = &bl_diagram_fit(request, MOST_NODES, draw, &builder)->base;
  /* What the user has opened may then need panning. */
  builder.adds_opened = asked->shows_all_roots ||
                        bl_id_set_count(asked->widened_branches) + bl_id_set_count(asked->opened_folds) > 0;
  return builder.adds_opened ? &draw(((BlDiagram *)fitted)->most_boxes, &builder)->base
                             : g_steal_pointer(&fitted);
}

static void release_options(gpointer options) {
  bl_id_set_unref(((BlTreeOptions *)options)->closed_branches);
  bl_id_set_unref(((BlTreeOptions *)options)->opened_folds);
  bl_id_set_unref(((BlTreeOptions *)options)->widened_branches);
}

GBytes *bl_tree_options_pack(BlTreeOptions options) {
  options.closed_branches = bl_id_set_copy(options.closed_branches);
  options.opened_folds = bl_id_set_copy(options.opened_folds);
  options.widened_branches = bl_id_set_copy(options.widened_branches);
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
