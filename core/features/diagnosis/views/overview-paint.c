#include "core/features/diagnosis/views/overview.h"

#include "core/views/caption.h"

#include <math.h>

enum { LINE = 17, TEXT_INSET = 14 };

static const BlTextStyle plain = {BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT};
static const BlTextStyle bold = {BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT};
static const BlTextStyle dim = {BL_FONT_NORMAL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};
static const BlTextStyle small_right = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT};

/* Gives the room that is left on its line. `detail` may be NULL. */
static BlRect paint_heading(BlPainter *painter, BlRect box, const char *title, const char *detail) {
  BlRect line = {box.x, box.y, box.width, BL_OVERVIEW_HEADING};
  double width = bl_paint_text(painter, line, bold, title) + 8;
  width += detail ? bl_paint_text(painter, (BlRect){line.x + width, line.y, line.width - width, line.height},
                                  dim, detail) +
                        8
                  : 0;
  return (BlRect){line.x + width, line.y, line.width - width, line.height};
}

/* The verdict has told the first serious one already, so its row says what to try. */
static void paint_finding(BlPainter *painter, BlRect row, const BlFinding *finding, bool is_verdict) {
  static const BlColor colors[BL_N_SEVERITIES] = {BL_COLOR_ACCENT, BL_COLOR_WARNING, BL_COLOR_CRITICAL};
  g_autofree char *subject = bl_dup_readable(finding->subject);
  row.height -= 6;
  bl_paint_rounded_path(painter, row, 6);
  bl_paint_set_color(painter, BL_COLOR_GRID, 1);
  cairo_fill(painter->cr);
  bl_paint_rect(painter, (BlRect){row.x, row.y + 4, 4, row.height - 8}, colors[finding->severity]);
  BlRect text = {row.x + TEXT_INSET, row.y + 3, row.width - 2 * TEXT_INSET - 8, LINE + 2};
  double width = bl_paint_text(painter, text, bold, finding->detector->title) + 8;
  bl_paint_text(painter, (BlRect){text.x + width, text.y, text.width - width, text.height}, dim, subject);
  bl_paint_lines(painter, (BlRect){text.x, text.y + LINE + 1, text.width, 2 * LINE + 4}, plain,
                 is_verdict ? finding->advice : finding->message);
  bl_paint_text(painter, (BlRect){row.x, row.y, row.width - 8, row.height},
                (BlTextStyle){BL_FONT_TITLE, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT}, "›");
}

static void paint_findings(const BlOverview *overview, BlPainter *painter) {
  BlRect box = overview->findings_box;
  const BlFindings *findings = overview->findings;
  guint shown = bl_overview_count_findings(overview);
  paint_heading(painter, box, "Findings", NULL);
  for (guint i = 0; i < shown; i++)
    paint_finding(painter, bl_overview_row(box, i, BL_OVERVIEW_FINDING), bl_findings_get(findings, i),
                  i == 0 && findings->serious > 0);
  BlRect rest = bl_overview_row(box, shown, BL_OVERVIEW_FINDING);
  rest.height = box.y + box.height - BL_OVERVIEW_ROW - rest.y;
  const char *remark = findings->remarks->len > 0 ? findings->remarks->pdata[findings->remarks->len - 1]
                                                  : findings->health.parallelism;
  if (remark && rest.height >= 3 * LINE)
    bl_paint_lines(painter, rest, dim, remark);
  g_autofree char *link =
      shown < findings->list->len
          ? g_strdup_printf("All %u findings, with their evidence ›", findings->list->len)
          : g_strdup(shown > 0 ? "The evidence, and what to try ›" : "The health of each resource ›");
  bl_paint_text(painter, (BlRect){box.x, box.y + box.height - BL_OVERVIEW_ROW, box.width, BL_OVERVIEW_ROW},
                (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_ACCENT, PANGO_ALIGN_LEFT}, link);
}

static void paint_concurrency(const BlOverview *overview, BlPainter *painter, const BlTimeAxis *axis) {
  static const struct {
    BlColor color;
    const char *text;
  } keys[] = {{BL_COLOR_RUNNING, "Running"},
              {BL_COLOR_RUNNABLE, "Runnable"},
              {BL_COLOR_ACTIVE, "Active"},
              {BL_COLOR_PORTS, "Ports"}};
  BlRect box = overview->graph_boxes[BL_GRAPH_CONCURRENCY];
  BlRect area = bl_overview_plot_area(box);
  BlRect room = paint_heading(painter, box, "Concurrency", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    if (keys[i].color == BL_COLOR_ACTIVE && !overview->has_active)
      continue;
    room.x = bl_caption_paint_key(painter, room, painter->theme->rgb[keys[i].color], keys[i].text);
    room.width = box.x + box.width - room.x;
  }
  bl_paint_plot_scale(painter, axis, (BlRect){box.x, area.y, BL_OVERVIEW_SCALE, area.height},
                      &(BlPlotGroup){.high = overview->load_maximum});
  bl_paint_stack(painter, axis, area.y, area.height, overview->load, overview->load_style,
                 overview->load_maximum);
  if (overview->schedulers == 0)
    return;
  g_autofree char *key = g_strconcat(
      "- - ", bl_format_plural((int64_t)overview->schedulers, "scheduler", "schedulers").text, NULL);
  bl_paint_text(painter, room, small_right, key);
  cairo_save(painter->cr);
  cairo_set_dash(painter->cr, (const double[]){4, 3}, 2, 0);
  cairo_set_line_width(painter->cr, 1);
  bl_paint_set_color(painter, BL_COLOR_TEXT, 0.6);
  cairo_move_to(painter->cr, area.x,
                round(area.y + area.height * (1 - overview->schedulers / overview->load_maximum)) + 0.5);
  cairo_rel_line_to(painter->cr, area.width, 0);
  cairo_stroke(painter->cr);
  cairo_restore(painter->cr);
}

static void paint_latencies(const BlOverview *overview, BlPainter *painter, const BlTimeAxis *axis) {
  BlRect box = overview->graph_boxes[BL_GRAPH_LATENCY];
  BlRect area = bl_overview_plot_area(box);
  const BlRoute *route = overview->route;
  g_autofree char *name = bl_dup_readable(route->name);
  g_autofree char *detail =
      g_strdup_printf("%s · p50 %s · p99 %s", name, bl_format_duration(route->latency.p50_ns).text,
                      bl_format_duration(route->latency.p99_ns).text);
  paint_heading(painter, box, "Latency", detail);
  bl_heat_map_paint(overview->latencies, painter, axis, area.y, area.height, (BlSpan){0});
}

static void paint_memory(const BlOverview *overview, BlPainter *painter, const BlTimeAxis *axis) {
  BlRect box = overview->graph_boxes[BL_GRAPH_MEMORY];
  BlRect area = bl_overview_plot_area(box);
  BlPlotGroup group = bl_plot_group(&overview->memory, 1, true);
  group.is_of_bytes = true;
  paint_heading(painter, box, "Memory", "the VM’s total");
  bl_paint_plot_scale(painter, axis, (BlRect){box.x, area.y, BL_OVERVIEW_SCALE, area.height}, &group);
  bl_paint_plots(painter, axis, area.y, area.height, &group, 0);
}

static void paint_card(BlPainter *painter, BlRect box, BlTopKind kind, const BlTopList *list) {
  static const char *const titles[BL_N_TOP_LISTS][2] = {{"The busiest processes", "CPU went to"},
                                                        {"Blocked on", "The longest waits were in"},
                                                        {"Memory is held by"}};
  static const BlColor colors[BL_N_TOP_LISTS] = {BL_COLOR_RUNNING, BL_COLOR_BLOCKED, BL_COLOR_ACCENT};
  const BlTopItem *items = (const BlTopItem *)list->items->data;
  paint_heading(painter, box,
                list->is_active ? "Running or queued the most" : titles[kind][list->profile != NULL], NULL);
  for (guint i = 0; i < list->items->len; i++) {
    BlRect row = bl_overview_row(box, i, BL_OVERVIEW_ROW);
    double share = (double)items[i].amount / (double)(kind == BL_TOP_MEMORY ? items[0].amount : list->total);
    bl_paint_rounded_path(painter, (BlRect){row.x, row.y + 1, MAX(row.width * share, 2), row.height - 2}, 3);
    bl_paint_set_color(painter, colors[kind], 0.28);
    cairo_fill(painter->cr);
    BlText figure = kind == BL_TOP_MEMORY ? bl_format_bytes(items[i].amount)
                                          : bl_format_share(items[i].amount, list->total);
    row = (BlRect){row.x + 5, row.y, row.width - 10, row.height};
    row.width -= bl_paint_text(painter, row, (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_RIGHT},
                               figure.text) +
                 8;
    if (items[i].growth > items[i].amount / 20)
      row.width -= bl_paint_text(painter, row, small_right, bl_format_bytes_change(items[i].growth).text) + 8;
    bl_paint_name(painter, row, plain, items[i].name);
  }
}

void bl_overview_paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const BlOverview *overview = (const BlOverview *)scene;
  BlTimeAxis axis = bl_overview_get_axis(scene, viewport);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  cairo_save(painter->cr);
  cairo_translate(painter->cr, 0, -round(viewport->scroll_y));
  bl_paint_text(painter, (BlRect){BL_OVERVIEW_MARGIN, 5, overview->verdict_box.width, 18},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, overview->facts);
  bl_paint_lines(
      painter, overview->verdict_box,
      (BlTextStyle){BL_FONT_TITLE, overview->findings ? BL_COLOR_TEXT : BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT},
      overview->verdict);
  double foot = overview->findings_box.y + overview->findings_box.height;
  if (overview->load || overview->latencies || overview->memory)
    bl_time_axis_paint(&axis, painter,
                       (BlRect){axis.x - 30, foot - 22, axis.width + 30 + BL_OVERVIEW_MARGIN, 20}, foot - 2);
  if (overview->load)
    paint_concurrency(overview, painter, &axis);
  if (overview->latencies)
    paint_latencies(overview, painter, &axis);
  if (overview->memory)
    paint_memory(overview, painter, &axis);
  if (overview->findings)
    paint_findings(overview, painter);
  for (BlTopKind kind = 0; overview->findings && kind < BL_N_TOP_LISTS; kind++)
    if (overview->card_boxes[kind].width > 0)
      paint_card(painter, overview->card_boxes[kind], kind, &overview->findings->survey.lists[kind]);
  cairo_restore(painter->cr);
}
