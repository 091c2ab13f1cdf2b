#include "core/graph/layout.h"

#include <gvc.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIXELS_PER_INCH = 72, GRID_GAP = 40 };

bool bl_graph_serve_layout(FILE *input, FILE *output) {
  alarm(BL_LAYOUT_LIMIT_SECONDS);
  GVC_t *context = gvContext();
  Agraph_t *graph = agread(input, NULL);
  bool ok = graph && gvLayout(context, graph, "dot") == 0 && gvRender(context, graph, "plain", output) == 0;
  /* The process ends here, and takes Graphviz's memory with it. */
  return fflush(output) == 0 && ok;
}

static void append_inches(GString *dot, const char *key, double points) {
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_printf(dot, "%s=%s ", key,
                         g_ascii_formatd(number, sizeof number, "%.3f", points / PIXELS_PER_INCH));
}

/* An edge's index goes out as its colour, which the plain format gives back. */
static char *dup_request(const BlGraph *graph) {
  GString *dot = g_string_new(graph->is_top_down ? "digraph { rankdir=TB ranksep=0.22"
                                                 : "digraph { rankdir=LR ranksep=0.45");
  g_string_append(dot, " nodesep=0.16 nslimit=2 nslimit1=2 mclimit=0.5\n"
                       "node [shape=box fixedsize=true label=\"\"] edge [dir=none]\n");
  for (guint i = 0; i < graph->nodes->len; i++) {
    g_string_append_printf(dot, "n%u [", i);
    append_inches(dot, "width", bl_graph_node(graph, i)->width);
    append_inches(dot, "height", bl_graph_node(graph, i)->height);
    g_string_append(dot, "]\n");
  }
  for (guint i = 0; i < graph->nodes->len; i++) {
    guint first = 0;
    while (bl_graph_node(graph, i)->cluster &&
           bl_graph_node(graph, first)->cluster != bl_graph_node(graph, i)->cluster)
      first++;
    if (bl_graph_node(graph, i)->cluster)
      g_string_append_printf(dot, "subgraph cluster%u { margin=%d n%u }\n", first, BL_CLUSTER_MARGIN, i);
  }
  for (guint i = 0; i < graph->edges->len; i++) {
    const BlGraphEdge *edge = bl_graph_edge(graph, i);
    g_string_append_printf(dot, "n%u -> n%u [color=\"#%06u\" constraint=%d weight=%d", edge->from, edge->to,
                           i, !edge->is_link, 1 + (graph->is_top_down ? (int)(20 * edge->weight) : 0));
    if (edge->label)
      g_string_append_printf(
          dot,
          " label=<<table fixedsize='true' width='%d' height='%d' border='0' cellspacing='0' "
          "cellpadding='0'><tr><td></td></tr></table>>",
          (int)edge->label_width, BL_EDGE_LABEL_HEIGHT);
    g_string_append(dot, "]\n");
  }
  return g_string_free(g_string_append(dot, "}\n"), FALSE);
}

static BlPoint read_point(const BlGraph *graph, char **words) {
  return (BlPoint){g_ascii_strtod(words[0], NULL) * PIXELS_PER_INCH,
                   graph->height - g_ascii_strtod(words[1], NULL) * PIXELS_PER_INCH};
}

/* edge TAIL HEAD COUNT X Y… [LABEL X Y] STYLE COLOUR */
static void read_edge(BlGraph *graph, char **words, guint count) {
  guint64 index = g_ascii_strtoull(words[count - 1] + strspn(words[count - 1], "\"#"), NULL, 10);
  guint64 points = g_ascii_strtoull(words[3], NULL, 10);
  if (index >= graph->edges->len || points < 4 || points > (count - 6) / 2 ||
      bl_graph_edge(graph, (uint32_t)index)->curve)
    return;
  BlGraphEdge *edge = bl_graph_edge(graph, (uint32_t)index);
  edge->curve = g_array_new(FALSE, FALSE, sizeof(BlPoint));
  for (size_t i = 0; i < points; i++) {
    BlPoint point = read_point(graph, words + 4 + 2 * i);
    g_array_append_val(edge->curve, point);
  }
  edge->label_at =
      edge->label ? read_point(graph, words + count - 4) : g_array_index(edge->curve, BlPoint, points / 2);
}

static bool read_answer(BlGraph *graph, const char *answer) {
  g_autoptr(GString) joined = g_string_new(answer);
  g_string_replace(joined, "\\\n", "", 0);
  g_auto(GStrv) lines = g_strsplit(joined->str, "\n", -1);
  guint placed = 0;
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) words = g_strsplit(*line, " ", -1);
    guint count = g_strv_length(words);
    if (count == 4 && g_str_equal(words[0], "graph")) {
      graph->width = g_ascii_strtod(words[2], NULL) * PIXELS_PER_INCH;
      graph->height = g_ascii_strtod(words[3], NULL) * PIXELS_PER_INCH;
    } else if (count > 4 && g_str_equal(words[0], "node") && placed < graph->nodes->len) {
      BlPoint centre = read_point(graph, words + 2);
      bl_graph_node(graph, placed)->x = centre.x;
      bl_graph_node(graph, placed++)->y = centre.y;
    } else if (count > 6 && g_str_equal(words[0], "edge")) {
      read_edge(graph, words, count);
    }
  }
  return placed == graph->nodes->len;
}

/* The request is a file, since writing to the pipe of a child that has died would raise SIGPIPE. */
static GSubprocess *start_child(const char *request) {
  const char *program = g_getenv("BEAMLINE_LAYOUT_PROGRAM");
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  int file = memfd_create("graph", MFD_CLOEXEC);
  if (file < 0)
    return NULL;
  g_subprocess_launcher_take_stdin_fd(launcher, file);
  if (pwrite(file, request, strlen(request), 0) != (ssize_t)strlen(request))
    return NULL;
  return g_subprocess_launcher_spawn(launcher, NULL, program ? program : "/proc/self/exe", BL_LAYOUT_COMMAND,
                                     NULL);
}

static bool ask_graphviz(BlGraph *graph, GCancellable *cancellable) {
  g_autofree char *request = dup_request(graph);
  g_autoptr(GSubprocess) child = start_child(request);
  if (!child)
    return false;
  /* Not g_subprocess_communicate(): in GLib 2.74 it can use freed memory when it is cancelled. */
  g_autoptr(GOutputStream) answer = g_memory_output_stream_new_resizable();
  if (g_output_stream_splice(answer, g_subprocess_get_stdout_pipe(child), G_OUTPUT_STREAM_SPLICE_NONE,
                             cancellable, NULL) < 0) {
    g_subprocess_force_exit(child);
    return false;
  }
  g_output_stream_write(answer, "", 1, NULL, NULL);
  return g_subprocess_wait_check(child, NULL, NULL) &&
         read_answer(graph, g_memory_output_stream_get_data(G_MEMORY_OUTPUT_STREAM(answer)));
}

static void place_on_grid(BlGraph *graph) {
  double pitch_x = 0;
  double pitch_y = 0;
  for (guint i = 0; i < graph->nodes->len; i++) {
    pitch_x = MAX(pitch_x, bl_graph_node(graph, i)->width + 3 * GRID_GAP);
    pitch_y = MAX(pitch_y, bl_graph_node(graph, i)->height + GRID_GAP);
  }
  guint rows = (guint)ceil(sqrt(graph->nodes->len * 2.0));
  graph->height = rows * pitch_y;
  for (guint i = 0; i < graph->nodes->len; i++) {
    guint column = i / rows;
    bl_graph_node(graph, i)->x = (column + 0.5) * pitch_x;
    bl_graph_node(graph, i)->y = (i % rows + 0.5) * pitch_y;
    graph->width = (column + 1) * pitch_x;
  }
}

static void draw_straight(const BlGraph *graph, BlGraphEdge *edge) {
  const BlGraphNode *from = bl_graph_node(graph, edge->from);
  const BlGraphNode *to = bl_graph_node(graph, edge->to);
  BlPoint start = {from->x + from->width / 2, from->y};
  BlPoint end = {to->x - to->width / 2, to->y};
  const BlPoint curve[] = {start, start, start, end};
  g_clear_pointer(&edge->curve, g_array_unref);
  edge->curve = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(BlPoint)), curve, G_N_ELEMENTS(curve));
  edge->label_at = (BlPoint){(start.x + end.x) / 2, (start.y + end.y) / 2};
}

bool bl_graph_lay_out(BlGraph *graph, GCancellable *cancellable) {
  bool is_laid_out = graph->nodes->len == 0 || ask_graphviz(graph, cancellable);
  if (!is_laid_out)
    place_on_grid(graph);
  for (guint i = 0; i < graph->edges->len; i++)
    if (!is_laid_out || !bl_graph_edge(graph, i)->curve)
      draw_straight(graph, bl_graph_edge(graph, i));
  return is_laid_out;
}
