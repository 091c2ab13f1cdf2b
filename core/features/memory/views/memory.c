/* The nodes' memory stacked over time, above a row for each holder. */
#include "core/analysis/search.h"
#include "core/features/memory/holders.h"
#include "core/features/memory/views/views.h"
#include "core/paint/plots.h"
#include "core/views/caption.h"

#include <math.h>

enum {
  ROW = 38,
  AXIS_HEIGHT = 26,
  MARGIN = 12,
  SCALE_WIDTH = 64,
  KEY_LINE = 17,
  FIGURE_WIDTH = 72,
  MOST_ROWS = 300
};
enum { PLOT_HEIGHT = (BL_N_MEMORY_PARTS + 2) * KEY_LINE, PINNED_HEIGHT = AXIS_HEIGHT + PLOT_HEIGHT + 36 };

static const char *const part_names[BL_N_MEMORY_PARTS] = {
    "Processes", "Binaries", "ETS tables", "Persistent terms", "Code", "Atoms", "Rest of the VM"};

/* The part that each kind of holder is of, which gives it its colour. */
static const BlMemoryFigure parts_of_kinds[BL_N_HOLDER_KINDS] = {
    BL_MEMORY_PROCESSES,        BL_MEMORY_PROCESSES, BL_MEMORY_BINARIES, BL_MEMORY_TABLES,
    BL_MEMORY_PERSISTENT_TERMS, BL_MEMORY_ATOMS,     BL_MEMORY_CODE,     BL_MEMORY_REST};

typedef struct {
  char *title;
  char *detail;
  BlHolderKind kind;
  uint32_t process;
  int64_t bytes;
  int64_t growth_bytes;
  bool is_estimate;
  BlPlot *plot;
  bool is_of_dump; /* so its growth is not known */
} Row;

typedef struct {
  BlScene base;
  BlPlot *plots[BL_MEMORY_RESIDENT + 1]; /* over all nodes */
  int64_t latest[BL_MEMORY_RESIDENT + 1];
  char *counts;
  GArray *rows;
} Memory;

static BlTimeAxis get_axis(const BlScene *scene, const BlViewport *viewport) {
  double left = floor(CLAMP(viewport->width * 0.5, 280, 560));
  return (BlTimeAxis){viewport->range, left, MAX(viewport->width - left - 16, 16)};
}

static void paint_figure(BlPainter *painter, BlRect box, BlFont font, BlColor color, const char *text) {
  bl_paint_text(painter, box, (BlTextStyle){font, color, PANGO_ALIGN_RIGHT}, text);
}

/* From the top down, as they are stacked. */
static void paint_keys(const Memory *memory, BlPainter *painter, double right) {
  for (int line = 0; line < BL_N_MEMORY_PARTS + 2; line++) {
    int figure = BL_MEMORY_RESIDENT - line;
    BlRect room = {MARGIN, AXIS_HEIGHT + line * KEY_LINE, right - FIGURE_WIDTH - MARGIN, KEY_LINE};
    if (figure == BL_MEMORY_TOTAL)
      bl_paint_text(painter, room, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                    "The VM’s total");
    else
      bl_caption_paint_key(painter, room, bl_palette_rgb((uint32_t)figure),
                           figure == BL_MEMORY_RESIDENT ? "Resident size (the line)" : part_names[figure]);
    paint_figure(painter, (BlRect){right - FIGURE_WIDTH, room.y, FIGURE_WIDTH, KEY_LINE},
                 figure == BL_MEMORY_TOTAL ? BL_FONT_BOLD : BL_FONT_SMALL, BL_COLOR_TEXT,
                 bl_format_bytes(memory->latest[figure]).text);
  }
}

static void paint_node_memory(const Memory *memory, BlPainter *painter, const BlViewport *viewport) {
  BlTimeAxis axis = get_axis(&memory->base, viewport);
  BlPlotGroup parts = bl_plot_group(memory->plots, BL_N_MEMORY_PARTS, true);
  BlPlotGroup resident = bl_plot_group(&memory->plots[BL_MEMORY_RESIDENT], 1, false);
  parts.is_of_bytes = true;
  parts.high = resident.high = MAX(parts.high, resident.high);
  bl_paint_plot_scale(painter, &axis,
                      (BlRect){axis.x - SCALE_WIDTH, AXIS_HEIGHT + 4, SCALE_WIDTH, PLOT_HEIGHT}, &parts);
  bl_paint_plots(painter, &axis, AXIS_HEIGHT + 4, PLOT_HEIGHT, &parts, 0);
  bl_paint_plots(painter, &axis, AXIS_HEIGHT + 4, PLOT_HEIGHT, &resident, BL_MEMORY_RESIDENT);
  paint_keys(memory, painter, MIN(axis.x - SCALE_WIDTH - MARGIN, 260));
  bl_paint_text(painter, (BlRect){MARGIN, PINNED_HEIGHT - 24, viewport->width - 2 * MARGIN, 20},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, memory->counts);
  bl_paint_rect(painter, (BlRect){0, PINNED_HEIGHT - 1, viewport->width, 1}, BL_COLOR_BORDER);
}

static void paint_row(const Row *row, BlPainter *painter, const BlViewport *viewport, const BlTimeAxis *axis,
                      double top) {
  double figures_x = axis->x - FIGURE_WIDTH - MARGIN;
  if (row->process && row->process == viewport->focus)
    bl_paint_rect(painter, (BlRect){0, top, 3, ROW - 1}, BL_COLOR_ACCENT);
  bl_paint_text(painter, (BlRect){MARGIN, top + 3, figures_x - MARGIN, 18},
                (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, row->title);
  bl_paint_text(painter, (BlRect){MARGIN, top + 19, figures_x - MARGIN, 16},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, row->detail);
  g_autofree char *size = g_strconcat(row->is_estimate ? "≈" : "", bl_format_bytes(row->bytes).text, NULL);
  paint_figure(painter, (BlRect){figures_x, top + 3, FIGURE_WIDTH, 18}, BL_FONT_NORMAL, BL_COLOR_TEXT, size);
  paint_figure(painter, (BlRect){figures_x, top + 19, FIGURE_WIDTH, 16}, BL_FONT_SMALL, BL_COLOR_DIM_TEXT,
               row->growth_bytes ? bl_format_bytes_change(row->growth_bytes).text
               : row->is_of_dump ? ""
                                 : "no change");
  bl_paint_rect(painter, (BlRect){0, top + ROW - 1, viewport->width, 1}, BL_COLOR_GRID);
  BlPlotGroup group = {&row->plot, 1, true, .high = MAX(row->plot->whole.max, 1)};
  bl_paint_plots(painter, axis, top + 5, ROW - 9, &group, parts_of_kinds[row->kind]);
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Memory *memory = (const Memory *)scene;
  BlTimeAxis axis = get_axis(scene, viewport);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_time_axis_paint(&axis, painter, (BlRect){axis.x - 30, 4, axis.width + 46, AXIS_HEIGHT - 4},
                     AXIS_HEIGHT + PLOT_HEIGHT + 4);
  paint_node_memory(memory, painter, viewport);
  bl_paint_push_clip(painter, (BlRect){0, PINNED_HEIGHT, viewport->width, viewport->height - PINNED_HEIGHT});
  for (guint i = (guint)(viewport->scroll_y / ROW); i < memory->rows->len; i++) {
    double top = PINNED_HEIGHT + i * ROW - round(viewport->scroll_y);
    if (top >= viewport->height)
      break;
    paint_row(&g_array_index(memory->rows, Row, i), painter, viewport, &axis, top);
  }
  cairo_restore(painter->cr);
}

static const Row *row_at(const Memory *memory, const BlViewport *viewport, double y) {
  double index = (y - PINNED_HEIGHT + round(viewport->scroll_y)) / ROW;
  return y >= PINNED_HEIGHT && index < memory->rows->len ? &g_array_index(memory->rows, Row, (guint)index)
                                                         : NULL;
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const Row *row = row_at((const Memory *)scene, viewport, y);
  return row && row->process ? (BlHit){BL_HIT_LINK, .id = row->process} : (BlHit){0};
}

static void describe_size(GString *text, const char *name, const BlPlot *plot, int64_t time_ns) {
  const BlPlotColumn *column = bl_plot_column_at(plot, time_ns);
  if (bl_column_has_value(column))
    g_string_append_printf(text, "\n%s: %s", name, bl_format_bytes((int64_t)bl_column_mean(column)).text);
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const Memory *memory = (const Memory *)scene;
  const Row *row = row_at(memory, viewport, y);
  BlTimeAxis axis = get_axis(scene, viewport);
  if (!row && (y >= PINNED_HEIGHT || x < axis.x))
    return NULL;
  int64_t time_ns = x < axis.x ? viewport->range.to_ns : bl_time_axis_time(&axis, x);
  g_autofree char *when = g_strconcat("At ", bl_format_duration(time_ns).text, NULL);
  GString *text = g_string_new(row ? row->title : when);
  if (row) {
    g_string_append_printf(text, "\n%s", row->detail);
    describe_size(text, when, row->plot, time_ns);
  }
  for (int figure = BL_MEMORY_RESIDENT; !row && figure >= 0; figure--)
    describe_size(text,
                  figure == BL_MEMORY_RESIDENT ? "Resident"
                  : figure == BL_MEMORY_TOTAL  ? "Total"
                                               : part_names[figure],
                  memory->plots[figure], time_ns);
  return g_string_free(text, FALSE);
}

static void clear_row(gpointer data) {
  Row *row = data;
  g_free(row->title);
  g_free(row->detail);
  bl_plot_unref(row->plot);
}

static void clear(BlScene *scene) {
  Memory *memory = (Memory *)scene;
  for (size_t i = 0; i < G_N_ELEMENTS(memory->plots); i++)
    bl_plot_unref(memory->plots[i]);
  g_free(memory->counts);
  g_array_unref(memory->rows);
}

static void sum_nodes(Memory *memory, const BlRecording *recording, const BlHolders *holders, BlSpan range,
                      uint32_t columns) {
  for (size_t figure = 0; figure < G_N_ELEMENTS(memory->plots); figure++) {
    g_autoptr(GPtrArray) plots = g_ptr_array_new_with_free_func((GDestroyNotify)bl_plot_unref);
    memory->latest[figure] = BL_UNKNOWN;
    for (uint32_t node = 0; node < holders->nodes->len; node++) {
      const GArray *points = bl_holders_node(holders, node)->of[figure];
      g_ptr_array_add(plots, bl_memory_plot(points, bl_recording_node(recording, node), range, columns));
      if (points->len > 0)
        memory->latest[figure] = MAX(memory->latest[figure], 0) + bl_points_last(points);
    }
    memory->plots[figure] =
        bl_plot_group_merge(&(BlPlotGroup){(BlPlot *const *)plots->pdata, plots->len, .is_stacked = true});
  }
}

/* Each of the node that is nearest to that limit. */
static char *describe_counts(const BlHolders *holders) {
  static const struct {
    BlMemoryFigure figure;
    const char *name;
  } counts[] = {{BL_COUNT_PROCESSES, "processes"},
                {BL_COUNT_PORTS, "ports"},
                {BL_COUNT_ATOMS, "atoms"},
                {BL_MEMORY_RESIDENT, "resident"}};
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
    int64_t count = 0, limit = 0;
    for (uint32_t node = 0; node < holders->nodes->len; node++) {
      GArray *const *of = &bl_holders_node(holders, node)->of[counts[i].figure];
      if (bl_points_last(of[1]) > 0 &&
          (double)bl_points_last(of[0]) * (double)limit >= (double)count * (double)bl_points_last(of[1])) {
        count = bl_points_last(of[0]);
        limit = bl_points_last(of[1]);
      }
    }
    BlText (*format)(int64_t) = counts[i].figure == BL_MEMORY_RESIDENT ? bl_format_bytes : bl_format_count;
    if (limit > 0)
      g_string_append_printf(text, "%s%s of %s %s",
                             text->len                 ? " · "
                             : holders->nodes->len > 1 ? "Nearest to a limit: "
                                                       : "",
                             format(count).text, format(limit).text, counts[i].name);
  }
  return g_string_free(text, FALSE);
}

static char *dup_detail(const BlHolder *holder, const BlRecording *recording, const BlActorList *actor_list) {
  static const char *const kinds[BL_N_HOLDER_KINDS] = {"Process", "Role", "Binaries", "Table",
                                                       "VM",      "VM",   "VM",       "VM"};
  static const char *const counted[][2] = {[BL_HOLDER_PROCESS] = {"message", "messages"},
                                           [BL_HOLDER_ROLE] = {"process", "processes"},
                                           [BL_HOLDER_TABLE] = {"object", "objects"}};
  g_autoptr(GString) text = g_string_new(kinds[holder->kind]);
  if (holder->kind == BL_HOLDER_TABLE && holder->owner)
    g_string_append_printf(text, " of %s", holder->owner);
  if (holder->kind == BL_HOLDER_BINARIES)
    g_string_append(text, holder->role ? " that this role keeps alive" : " kept alive by");
  if (holder->process)
    g_string_append_printf(text, " %s", actor_list->actors[holder->process].pid);
  if (bl_points_last(holder->counts) > 0)
    g_string_append_printf(
        text, " · %s",
        bl_format_plural(bl_points_last(holder->counts), counted[holder->kind][0], counted[holder->kind][1])
            .text);
  if (holder->role && holder->owner)
    g_string_append_printf(text, " · under %s", holder->owner);
  if (recording->nodes->len > 1)
    g_string_append_printf(text, " · %s", bl_recording_node(recording, holder->node)->name);
  return bl_dup_readable(text->str);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {
      .paint = paint, .get_axis = get_axis, .hit = hit, .describe = describe, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlSpan range = request->viewport.range;
  Memory *memory = (Memory *)bl_scene_new(&class, sizeof(Memory));
  uint32_t columns = (uint32_t)MAX(get_axis(&memory->base, &request->viewport).width, 1);
  g_autoptr(BlRoles) roles = bl_roles_new(request->figures->actor_list);
  g_autoptr(BlHolders) holders = bl_holders_find(reader, roles, bl_range_for_figures(recording, range));
  g_autoptr(GRegex) search = bl_search_new(request->search);
  sum_nodes(memory, recording, holders, range, columns);
  memory->counts = describe_counts(holders);
  memory->rows = g_array_new(FALSE, FALSE, sizeof(Row));
  g_array_set_clear_func(memory->rows, clear_row);
  for (guint i = 0; i < holders->list->len && memory->rows->len < MOST_ROWS; i++) {
    const BlHolder *holder = holders->list->pdata[i];
    g_autofree char *title = bl_dup_readable(holder->name);
    g_autofree char *detail = dup_detail(holder, recording, roles->actor_list);
    if (search && !g_regex_match(search, title, 0, NULL) && !g_regex_match(search, detail, 0, NULL))
      continue;
    Row row = {g_steal_pointer(&title),
               g_steal_pointer(&detail),
               holder->kind,
               holder->process,
               holder->bytes,
               holder->growth_bytes,
               holder->is_estimate,
               bl_memory_plot(holder->sizes, bl_recording_node(recording, holder->node), range, columns),
               bl_recording_node(recording, holder->node)->facts.slogan != NULL};
    g_array_append_val(memory->rows, row);
  }
  memory->base.row_height = ROW;
  memory->base.pinned_height = PINNED_HEIGHT;
  memory->base.scrolling_height = (double)memory->rows->len * ROW;
  return &memory->base;
}

static const char *explain_lack(const BlRecording *recording) {
  return recording->nodes->len > 0 && bl_recording_has_memory(recording)
             ? NULL
             : "It has no samples of memory. beamline record takes them, with no options.";
}

const BlView bl_memory_view = {
    .name = "memory",
    .title = "Memory",
    .description = "the memory over time, and who holds it",
    .needs_figures = true,
    .explain_lack = explain_lack,
    .build = build,
};
