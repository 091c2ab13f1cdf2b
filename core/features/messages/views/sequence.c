/* A message sequence chart: a line for each process, and a row for each step. */
#include "core/features/messages/sequence.h"
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/features/messages/views/views.h"
#include "core/views/view.h"

#include <math.h>

enum {
  ROW = 22,
  SPARE_ROWS = 6,
  NOTE_HEIGHT = 24,
  HEADER_HEIGHT = 38,
  GUTTER = 104,
  NARROWEST_COLUMN = 120,
  MOST_COLUMNS = 40,
  HEAD = 7
};

typedef struct {
  const char *title;
  const char *detail;
  uint32_t actor;
  uint32_t end; /* of the steps */
  uint32_t node;
} Column;

typedef struct {
  BlStep step;
  guint from, to; /* columns */
  const char *label;
  const char *tooltip;
} Row;

typedef struct {
  BlScene base;
  BlSequence *sequence;
  /* What the sequence is of. */
  BlSpan range;
  BlIdSet *selection;
  uint32_t chart;
  const char *note;
  GArray *columns; /* the last stands for all who have none of their own */
  GArray *rows;
  guint first_row;
  GStringChunk *texts;
} Chart;

static double column_width(const Chart *chart, const BlViewport *viewport) {
  return MAX(viewport->width - GUTTER, 1) / chart->columns->len;
}

static double x_of(const Chart *chart, const BlViewport *viewport, guint column) {
  return floor(GUTTER + (column + 0.5) * column_width(chart, viewport));
}

static void paint_step(const Chart *chart, BlPainter *painter, const BlViewport *viewport, const Row *row,
                       double top) {
  static const BlColor colors[] = {BL_COLOR_ACCENT, BL_COLOR_ACCENT, BL_COLOR_RUNNING, BL_COLOR_GC};
  cairo_t *cr = painter->cr;
  double from = x_of(chart, viewport, row->from);
  double to = x_of(chart, viewport, row->to);
  double y = top + ROW - 3.5;
  bl_paint_text(painter, (BlRect){0, top + 4, GUTTER - 8, ROW},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT},
                bl_format_exact(row->step.time_ns).text);
  bl_paint_set_color(painter, colors[row->step.kind], 1);
  cairo_set_line_width(cr, 1);
  if (row->from == row->to) {
    cairo_arc(cr, from + 0.5, y - 7, 4, 0, 2 * G_PI);
  } else {
    cairo_set_dash(cr, (const double[]){4, 3}, row->step.kind == BL_STEP_REPLY ? 2 : 0, 0);
    cairo_move_to(cr, from, y);
    cairo_line_to(cr, to, y);
    cairo_stroke(cr);
    cairo_set_dash(cr, NULL, 0, 0);
    cairo_move_to(cr, to, y);
    cairo_line_to(cr, to + (to > from ? -HEAD : HEAD), y - 3.5);
    cairo_line_to(cr, to + (to > from ? -HEAD : HEAD), y + 3.5);
  }
  cairo_fill(cr);
  /* Beside the sender, on the side where there is room. */
  bool is_leftwards = to < from || (to == from && from > viewport->width - 160);
  BlRect box = is_leftwards ? (BlRect){GUTTER, top, from - 9 - GUTTER, ROW - 2}
                            : (BlRect){from + 9, top, viewport->width - from - 9, ROW - 2};
  bl_paint_text(
      painter, box,
      (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, is_leftwards ? PANGO_ALIGN_RIGHT : PANGO_ALIGN_LEFT},
      row->label);
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Chart *chart = (const Chart *)scene;
  double top = scene->pinned_height;
  double width = column_width(chart, viewport);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_paint_rect(painter, (BlRect){0, NOTE_HEIGHT, viewport->width, HEADER_HEIGHT}, BL_COLOR_GRID);
  bl_paint_text(painter, (BlRect){12, 0, viewport->width - 24, NOTE_HEIGHT},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, chart->note);
  for (guint i = 0; i < chart->columns->len; i++) {
    const Column *column = &g_array_index(chart->columns, Column, i);
    BlRect box = {GUTTER + i * width + 3, NOTE_HEIGHT + 3, width - 6, 17};
    bl_paint_text(
        painter, box,
        (BlTextStyle){BL_FONT_BOLD,
                      column->actor && column->actor == viewport->focus ? BL_COLOR_ACCENT : BL_COLOR_TEXT,
                      PANGO_ALIGN_CENTER},
        column->title);
    box.y += 15;
    bl_paint_text(painter, box, (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_CENTER},
                  column->detail);
    bl_paint_rect(painter, (BlRect){x_of(chart, viewport, i), top, 1, viewport->height - top},
                  BL_COLOR_BORDER);
  }
  bl_paint_push_clip(painter, (BlRect){0, top, viewport->width, viewport->height - top});
  for (guint i = 0; i < chart->rows->len; i++) {
    double y = top + (double)(chart->first_row + i) * ROW - round(viewport->scroll_y);
    if (y + ROW > top && y < viewport->height)
      paint_step(chart, painter, viewport, &g_array_index(chart->rows, Row, i), y);
  }
  cairo_restore(painter->cr);
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const Chart *chart = (const Chart *)scene;
  double column = floor((x - GUTTER) / column_width(chart, viewport));
  bool is_on_header =
      y >= NOTE_HEIGHT && y < scene->pinned_height && column >= 0 && column < chart->columns->len;
  uint32_t actor = is_on_header ? g_array_index(chart->columns, Column, (guint)column).actor : 0;
  return (BlHit){.kind = actor ? BL_HIT_LINK : BL_HIT_NOTHING, .id = actor};
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const Chart *chart = (const Chart *)scene;
  double index = floor((y - scene->pinned_height + viewport->scroll_y) / ROW) - chart->first_row;
  bool is_on_row = y >= scene->pinned_height && index >= 0 && index < chart->rows->len;
  return is_on_row ? g_strdup(g_array_index(chart->rows, Row, (guint)index).tooltip) : NULL;
}

static void clear(BlScene *scene) {
  Chart *chart = (Chart *)scene;
  bl_sequence_unref(chart->sequence);
  g_clear_pointer(&chart->selection, bl_id_set_unref);
  g_array_unref(chart->columns);
  g_array_unref(chart->rows);
  g_string_chunk_free(chart->texts);
}

/* Takes the text. */
static const char *keep(Chart *chart, char *text) {
  const char *kept = g_string_chunk_insert(chart->texts, text);
  g_free(text);
  return kept;
}

static Column column_for(Chart *chart, BlReader *reader, uint32_t end) {
  const BlActor *actor = chart->chart ? NULL : bl_reader_get_actor(reader, end);
  const char *label = chart->chart ? bl_reader_get_label(reader, end) : NULL;
  if (!actor)
    return (Column){keep(chart, g_strdup(label ? label : "Others")), "", 0, end, 0};
  return (Column){keep(chart, g_strdup(bl_actor_title(actor))),
                  keep(chart, bl_actor_dup_tag(actor, bl_reader_get_recording(reader),
                                               bl_actor_title(actor) != actor->pid)),
                  end, end, actor->node};
}

static int compare_nodes(gconstpointer a, gconstpointer b, gpointer data) {
  return BL_COMPARE(((const Column *)a)->node, ((const Column *)b)->node);
}

static guint column_of(const Chart *chart, uint32_t end) {
  guint column = 0;
  while (column + 1 < chart->columns->len && g_array_index(chart->columns, Column, column).end != end)
    column++;
  return column;
}

static void add_row(Chart *chart, BlReader *reader, BlStep step) {
  Row row = {step, column_of(chart, step.from), column_of(chart, step.to), NULL, NULL};
  Column from = column_for(chart, reader, step.from);
  Column to = column_for(chart, reader, step.to);
  const BlActor *ended = step.kind == BL_STEP_EXIT ? bl_reader_get_actor(reader, step.from) : NULL;
  const char *label = step.kind == BL_STEP_SPAWN ? "spawn" : bl_reader_spell_label(reader, step.label);
  label = ended ? keep(chart, g_strconcat("exit", ended->exit_reason ? " " : NULL, ended->exit_reason, NULL))
                : label;
  guint others = chart->columns->len - 1;
  const Column *stranger = row.to == others && step.to ? &to : &from;
  bool names_stranger = (row.to == others && step.to) || (row.from == others && step.from);
  row.label = keep(chart, g_strdup_printf(names_stranger ? "%s (%s%s%s)" : "%s", label, stranger->title,
                                          *stranger->detail ? " " : "", stranger->detail));
  row.tooltip = keep(chart, g_strdup_printf("%s\n%s %s → %s %s\nAt %s%s%s", label, from.title, from.detail,
                                            to.title, to.detail, bl_format_exact(step.time_ns).text,
                                            step.is_size_cut ? ", at least "
                                            : step.size      ? ", "
                                                             : "",
                                            step.size ? bl_format_bytes(step.size).text : ""));
  g_array_append_val(chart->rows, row);
}

static BlSequence *find_sequence(Chart *chart, BlReader *reader, const BlViewRequest *request) {
  const Chart *old = (const Chart *)request->previous;
  if (old && bl_span_equal(old->range, chart->range) && old->selection == chart->selection &&
      old->chart == chart->chart)
    return bl_sequence_ref(old->sequence);
  if (chart->chart)
    return bl_sequence_of_chart(reader, bl_reader_get_chart(reader, chart->chart), chart->range);
  g_autoptr(BlIdSet) chosen = bl_id_set_copy(chart->selection);
  g_autoptr(GArray) busiest = bl_reader_dup_busiest(reader);
  if (bl_id_set_count(chosen) == 0 && busiest->len > 0)
    bl_id_set_put(chosen, g_array_index(busiest, uint32_t, 0), true);
  return bl_sequence_of_processes(reader, request->figures->actor_list, chosen, chart->range);
}

static const char *write_note(Chart *chart, BlReader *reader) {
  const char *subject =
      bl_id_set_count(chart->selection) > 0 ? "The chosen processes" : "The busiest process";
  if (chart->chart)
    subject = bl_reader_get_chart(reader, chart->chart).title;
  return keep(chart,
              g_strdup_printf(
                  "%s: %s. %s", subject, bl_format_plural(chart->sequence->steps->len, "step", "steps").text,
                  chart->chart ? "" : "Blue is a send, dashed a reply, green a spawn and purple an exit."));
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {.paint = paint, .hit = hit, .describe = describe, .clear = clear};
  const BlViewport *viewport = &request->viewport;
  Chart *chart = (Chart *)bl_scene_new(&class, sizeof(Chart));
  chart->range = request->figures->range;
  chart->selection = bl_id_set_ref(viewport->selection);
  chart->chart = BL_VIEW_OPTIONS(BlSequenceOptions, request)->chart;
  chart->columns = g_array_new(FALSE, FALSE, sizeof(Column));
  chart->rows = g_array_new(FALSE, FALSE, sizeof(Row));
  chart->texts = g_string_chunk_new(4096);
  chart->sequence = find_sequence(chart, reader, request);
  chart->note = write_note(chart, reader);
  const GArray *ends = chart->sequence->ends;
  guint own =
      MIN(ends->len, (guint)CLAMP((viewport->width - GUTTER) / NARROWEST_COLUMN - 1, 1, MOST_COLUMNS));
  for (guint i = 0; i <= own; i++) {
    Column column = column_for(chart, reader, i < own ? g_array_index(ends, uint32_t, i) : 0);
    if (i == own && ends->len > own)
      column.detail = keep(chart, g_strdup_printf("%s more", bl_format_count(ends->len - own).text));
    g_array_append_val(chart->columns, column);
  }
  g_qsort_with_data(chart->columns->data, (int)own, sizeof(Column), compare_nodes, NULL);
  const GArray *steps = chart->sequence->steps;
  chart->base.pinned_height = NOTE_HEIGHT + HEADER_HEIGHT;
  chart->base.row_height = ROW;
  chart->base.scrolling_height = (double)steps->len * ROW;
  double scroll_y = MIN(viewport->scroll_y, MAX(chart->base.scrolling_height - viewport->height, 0));
  chart->first_row = (guint)MAX(scroll_y / ROW - SPARE_ROWS, 0);
  for (guint i = chart->first_row; i < steps->len && i < (scroll_y + viewport->height) / ROW + SPARE_ROWS;
       i++)
    add_row(chart, reader, g_array_index(steps, BlStep, i));
  return &chart->base;
}

static const BlFlag flags[] = {
    {"chart", "N", "the Nth seq_trace label or et chart", bl_flag_check_count},
    {0},
};

static bool read_flags(const BlFlags *given, BlReader *reader, BlViewRequest *request, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  int64_t chart = bl_flags_get_count(given, "chart");
  if (chart > recording->charts)
    return bl_fail(error, BL_ERROR_INPUT, "%s has %s.", recording->title,
                   bl_format_plural(recording->charts, "recorded chart", "recorded charts").text);
  bool has_only_charts = recording->charts > 0 && !(recording->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES));
  BlSequenceOptions options = {chart ? (uint32_t)chart : has_only_charts};
  request->options = g_bytes_new(&options, sizeof options);
  return true;
}

static bool shows_recorded_chart(const BlViewRequest *request) {
  return BL_VIEW_OPTIONS(BlSequenceOptions, request)->chart != 0;
}

const BlView bl_sequence_view = {
    .name = "sequence",
    .title = "Sequence",
    .description = "a sequence chart of the processes named by --process, or else the busiest",
    .flags = flags,
    .read_flags = read_flags,
    .can_do_without_clock = shows_recorded_chart,
    .needs_figures = true,
    .build = build,
};
