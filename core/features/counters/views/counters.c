/* The chosen series in one plot, above a row for each series that there is. */
#include "core/features/counters/counters.h"
#include "core/analysis/search.h"
#include "core/base/units.h"
#include "core/features/counters/series-plots.h"
#include "core/features/counters/views/views.h"
#include "core/paint/plots.h"
#include "core/views/caption.h"

#include <math.h>

enum {
  ROW = 38,
  AXIS_HEIGHT = 26,
  MARGIN = 12,
  BOX_END = 34,
  PIN_WIDTH = 26,
  SCALE_WIDTH = 84,
  MOST_CHOSEN = 64,
  MOST_DESCRIBED = 12,
  QUICK_RECORDS = 1000 * 1000
};

typedef struct {
  BlScene base;
  GArray *all;        /* BlSeries */
  GPtrArray *listed;  /* const BlSeries: those that match the search */
  GPtrArray *chosen;  /* likewise, those that are ticked */
  GPtrArray *sources; /* their names */
  GHashTable *plots;  /* an id → BlPlot, for the chosen ones and the rows in view */
  GPtrArray *chosen_plots;
  BlPlotGroup group;
  BlSpan range;
  uint32_t pinned;
  bool sources_differ; /* a node's events and its samples are two sources with one name */
} Counters;

static BlTimeAxis get_axis(const BlScene *scene, const BlViewport *viewport) {
  double left = floor(CLAMP(viewport->width * 0.33, 160, 380));
  return (BlTimeAxis){viewport->range, left, MAX(viewport->width - left - 16, 16)};
}

static BlPlot *plot_of(const Counters *counters, const BlSeries *series) {
  return g_hash_table_lookup(counters->plots, GUINT_TO_POINTER(series->id));
}

static bool is_of_bytes(const BlSeries *series) {
  return g_str_equal(series->unit, "B");
}

static char *dup_title(const Counters *counters, const BlSeries *series) {
  const char *unit = is_of_bytes(series) ? "" : series->unit;
  return g_strconcat(series->name, *unit ? ", " : "", unit, counters->sources_differ ? " · " : NULL,
                     counters->sources->pdata[series->source], NULL);
}

static void paint_chosen(const Counters *counters, BlPainter *painter, const BlTimeAxis *axis) {
  double height = counters->base.pinned_height - AXIS_HEIGHT - 16;
  bl_paint_plot_scale(painter, axis, (BlRect){axis->x - SCALE_WIDTH, AXIS_HEIGHT + 4, SCALE_WIDTH, height},
                      &counters->group);
  bl_paint_plots(painter, axis, AXIS_HEIGHT + 4, height, &counters->group, 0);
  guint room = (guint)MAX(height / BL_CAPTION_LINE, 1);
  for (guint i = 0; i < MIN(counters->chosen->len, room); i++) {
    bool is_rest = i + 1 == room && counters->chosen->len > room;
    g_autofree char *text = is_rest ? g_strdup_printf("and %u more", counters->chosen->len - i)
                                    : dup_title(counters, counters->chosen->pdata[i]);
    bl_caption_paint_key(
        painter,
        (BlRect){MARGIN, AXIS_HEIGHT + i * BL_CAPTION_LINE, axis->x - SCALE_WIDTH - MARGIN, BL_CAPTION_LINE},
        bl_palette_rgb(i), text);
  }
  if (counters->chosen->len == 0)
    bl_paint_paragraph(painter, (BlRect){axis->x, AXIS_HEIGHT, axis->width, height * 0.8}, BL_COLOR_DIM_TEXT,
                       "Tick series below to plot them together.");
}

static void paint_controls(const Counters *counters, BlPainter *painter, const BlSeries *series, BlRect row,
                           guint rank) {
  cairo_t *cr = painter->cr;
  bool is_pinned = counters->pinned == series->id;
  cairo_set_line_width(cr, 1);
  bl_paint_rounded_path(painter, (BlRect){MARGIN + 0.5, row.y + 5.5, 13, 13}, 3);
  bl_paint_set_rgb(
      painter, rank < counters->chosen->len ? bl_palette_rgb(rank) : painter->theme->rgb[BL_COLOR_DIM_TEXT],
      1);
  (rank < counters->chosen->len ? cairo_fill : cairo_stroke)(cr);
  double x = row.width - PIN_WIDTH / 2.0;
  bl_paint_set_color(painter, is_pinned ? BL_COLOR_ACCENT : BL_COLOR_DIM_TEXT, 1);
  cairo_arc(cr, x + 0.5, row.y + 11, 4, 0, 2 * G_PI);
  (is_pinned ? cairo_fill : cairo_stroke)(cr);
  cairo_rectangle(cr, x, row.y + 15, 1, 7);
  cairo_fill(cr);
}

static char *dup_extremes(const BlSeries *series, const BlPlot *plot, BlSpan range) {
  if (!plot || plot->is_rough || !bl_span_equal(plot->span, range))
    return g_strdup("…");
  if (!bl_column_has_value(&plot->whole))
    return g_strdup("no value in this range");
  const char *unit = is_of_bytes(series) ? series->unit : "";
  return g_strconcat(bl_format_quantity(plot->whole.min, unit).text,
                     plot->whole.min < plot->whole.max ? " to " : NULL,
                     bl_format_quantity(plot->whole.max, unit).text, NULL);
}

static void paint_row(const Counters *counters, BlPainter *painter, const BlViewport *viewport,
                      const BlSeries *series, double top) {
  BlTimeAxis axis = get_axis(&counters->base, viewport);
  BlPlot *plot = plot_of(counters, series);
  guint rank = counters->chosen->len;
  g_ptr_array_find(counters->chosen, series, &rank);
  if (!viewport->is_exported)
    paint_controls(counters, painter, series, (BlRect){0, top, axis.x, ROW}, rank);
  double left = viewport->is_exported ? MARGIN : BOX_END;
  g_autofree char *title = dup_title(counters, series);
  bl_paint_text(painter, (BlRect){left, top + 3, axis.x - left - PIN_WIDTH, 18},
                (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, title);
  bl_paint_rect(painter, (BlRect){0, top + ROW - 1, viewport->width, 1}, BL_COLOR_GRID);
  g_autofree char *figures = dup_extremes(series, plot, counters->range);
  bl_paint_text(painter, (BlRect){left, top + 19, axis.x - left - PIN_WIDTH, 16},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, figures);
  if (!plot)
    return;
  /* A row shows the shape, so it spans just the values that it has. */
  BlPlotGroup group = plot->whole.min < plot->whole.max
                          ? (BlPlotGroup){&plot, 1, false, .low = plot->whole.min, .high = plot->whole.max}
                          : bl_plot_group(&plot, 1, false);
  bl_paint_plots(painter, &axis, top + 5, ROW - 11, &group, rank < counters->chosen->len ? rank : 9);
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Counters *counters = (const Counters *)scene;
  BlTimeAxis axis = get_axis(scene, viewport);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_time_axis_paint(&axis, painter, (BlRect){axis.x - 30, 4, axis.width + 46, AXIS_HEIGHT - 4},
                     viewport->height);
  paint_chosen(counters, painter, &axis);
  bl_paint_rect(painter, (BlRect){0, scene->pinned_height - 1, viewport->width, 1}, BL_COLOR_BORDER);
  bl_paint_push_clip(
      painter, (BlRect){0, scene->pinned_height, viewport->width, viewport->height - scene->pinned_height});
  for (guint i = (guint)(viewport->scroll_y / ROW); i < counters->listed->len; i++) {
    double top = scene->pinned_height + i * ROW - round(viewport->scroll_y);
    if (top >= viewport->height)
      break;
    paint_row(counters, painter, viewport, counters->listed->pdata[i], top);
  }
  cairo_restore(painter->cr);
}

static const BlSeries *series_at(const Counters *counters, const BlViewport *viewport, double y) {
  double row = floor((y - counters->base.pinned_height + viewport->scroll_y) / ROW);
  return y >= counters->base.pinned_height && row < counters->listed->len
             ? counters->listed->pdata[(guint)row]
             : NULL;
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const BlSeries *series = series_at((const Counters *)scene, viewport, y);
  double axis_x = get_axis(scene, viewport).x;
  if (!series || x >= axis_x)
    return (BlHit){0};
  return (BlHit){.kind = x >= axis_x - PIN_WIDTH ? BL_HIT_PIN : BL_HIT_SERIES, .id = series->id};
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const Counters *counters = (const Counters *)scene;
  const BlSeries *series = series_at(counters, viewport, y);
  BlTimeAxis axis = get_axis(scene, viewport);
  if (hit(scene, viewport, x, y).kind == BL_HIT_PIN)
    return g_strdup(counters->pinned == series->id ? "Take it off the timeline" : "Pin it to the timeline");
  if (!series && (y >= scene->pinned_height || counters->chosen->len == 0))
    return NULL;
  BlSpan span = x < axis.x ? viewport->range : bl_time_axis_between(&axis, floor(x), floor(x) + 1);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "From %s to %s", bl_format_exact(span.from_ns).text,
                  bl_format_exact(span.to_ns).text);
  for (guint i = 0; i < (series ? 1 : MIN(counters->chosen->len, MOST_DESCRIBED)); i++)
    bl_series_describe(text, reader, series ? series : counters->chosen->pdata[i], span);
  return g_string_free(text, FALSE);
}

static void clear(BlScene *scene) {
  Counters *counters = (Counters *)scene;
  g_array_unref(counters->all);
  g_ptr_array_unref(counters->listed);
  g_ptr_array_unref(counters->chosen);
  g_ptr_array_unref(counters->sources);
  g_ptr_array_unref(counters->chosen_plots);
  g_hash_table_unref(counters->plots);
}

/* Until a thorough build, a series of a large recording has its earlier plot, a rough one, or none. */
static void add_plots(Counters *counters, BlReader *reader, const BlViewRequest *request,
                      const GPtrArray *list) {
  const Counters *previous = (const Counters *)request->previous;
  uint32_t columns = (uint32_t)MAX(
      get_axis(&counters->base, &request->viewport).width * MIN(request->columns_per_unit, 1), 1);
  bool puts_off = request->is_quick && bl_reader_get_recording(reader)->records > QUICK_RECORDS;
  g_autoptr(GPtrArray) due = g_ptr_array_new();
  for (guint i = 0; i < list->len; i++) {
    const BlSeries *series = list->pdata[i];
    BlPlot *plot = previous ? plot_of(previous, series) : NULL;
    bool is_current =
        plot && !plot->is_rough && bl_span_equal(plot->span, counters->range) && plot->columns == columns;
    if (!is_current && !puts_off) {
      g_ptr_array_add(due, (gpointer)series);
      continue;
    }
    counters->base.is_unfinished |= !is_current;
    plot = plot ? bl_plot_ref(plot) : bl_series_plot_roughly(reader, series, counters->range, columns);
    if (!plot) {
      plot = bl_plot_new(counters->range, columns);
      plot->is_rough = true;
    }
    g_hash_table_insert(counters->plots, GUINT_TO_POINTER(series->id), plot);
  }
  g_autoptr(GPtrArray) plots = bl_series_plot_all(reader, due, counters->range, columns);
  for (guint i = 0; i < due->len; i++)
    g_hash_table_insert(counters->plots, GUINT_TO_POINTER(((const BlSeries *)due->pdata[i])->id),
                        bl_plot_ref(plots->pdata[i]));
}

static void list_series(Counters *counters, const BlViewRequest *request) {
  const BlCountersOptions *options = BL_VIEW_OPTIONS(BlCountersOptions, request);
  g_autoptr(GRegex) search = bl_search_new(request->search);
  for (guint i = 0; i < counters->all->len; i++) {
    BlSeries *series = &g_array_index(counters->all, BlSeries, i);
    g_autofree char *title = dup_title(counters, series);
    if (!search || g_regex_match(search, title, 0, NULL))
      g_ptr_array_add(counters->listed, series);
    if (bl_id_set_has(options->series, series->id) && counters->chosen->len < MOST_CHOSEN)
      g_ptr_array_add(counters->chosen, series);
  }
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {
      .paint = paint, .get_axis = get_axis, .hit = hit, .describe = describe, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlViewport *viewport = &request->viewport;
  Counters *counters = (Counters *)bl_scene_new(&class, sizeof(Counters));
  *counters = (Counters){counters->base,
                         bl_counters_list(reader, viewport->selection),
                         g_ptr_array_new(),
                         g_ptr_array_new(),
                         g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)bl_plot_unref),
                         g_ptr_array_new(),
                         .range = viewport->range,
                         .pinned = request->notes.pinned};
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
    g_ptr_array_add(counters->sources, g_strdup(bl_recording_source(recording, id)->name));
    counters->sources_differ |= !g_str_equal(counters->sources->pdata[id], counters->sources->pdata[0]);
  }
  list_series(counters, request);
  counters->base.row_height = ROW;
  counters->base.pinned_height = round(MAX(viewport->height * 0.42, 100));
  counters->base.scrolling_height = (double)counters->listed->len * ROW;
  g_autoptr(GPtrArray) shown = g_ptr_array_copy(counters->chosen, NULL, NULL);
  double room = viewport->height - counters->base.pinned_height;
  double scroll_y = CLAMP(counters->base.scrolling_height - room, 0, viewport->scroll_y);
  for (guint i = (guint)(scroll_y / ROW); i < counters->listed->len && i * ROW < scroll_y + room; i++)
    if (!g_ptr_array_find(counters->chosen, counters->listed->pdata[i], NULL))
      g_ptr_array_add(shown, counters->listed->pdata[i]);
  add_plots(counters, reader, request, shown);
  for (guint i = 0; i < counters->chosen->len; i++)
    g_ptr_array_add(counters->chosen_plots, plot_of(counters, counters->chosen->pdata[i]));
  counters->group = bl_plot_group((BlPlot *const *)counters->chosen_plots->pdata, counters->chosen->len,
                                  BL_VIEW_OPTIONS(BlCountersOptions, request)->is_stacked);
  counters->group.is_of_bytes = counters->chosen->len > 0;
  for (guint i = 0; i < counters->chosen->len; i++)
    counters->group.is_of_bytes &= is_of_bytes(counters->chosen->pdata[i]);
  return &counters->base;
}

static const char *explain_lack(const BlRecording *recording) {
  return bl_counters_exist(recording) ? NULL
                                      : "It has no series over time. A log of vmstat, of iostat or of any "
                                        "table of numbers can be added to it.";
}

static void release_options(gpointer options) {
  bl_id_set_unref(((BlCountersOptions *)options)->series);
}

GBytes *bl_counters_options_pack(BlCountersOptions options) {
  bl_id_set_ref(options.series);
  return bl_view_options_new(&options, sizeof options, release_options);
}

static const BlFlag flags[] = {
    {"series", "NAME", "plot this one, with * for any text; repeatable", NULL},
    {"stacked", NULL, "stack the plots", NULL},
    {0},
};

static bool read_flags(const BlFlags *given, BlReader *reader, BlViewRequest *request, GError **error) {
  g_autoptr(BlIdSet) series = bl_id_set_new();
  bl_id_set_put(series, 1, !bl_flags_has(given, "series"));
  for (const char *const *name = bl_flags_get_all(given, "series"); *name; name++)
    if (!bl_counters_match(reader, request->viewport.selection, *name, series, error))
      return false;
  request->options = bl_counters_options_pack((BlCountersOptions){series, bl_flags_has(given, "stacked")});
  return true;
}

const BlView bl_counters_view = {
    .name = "counters",
    .title = "Counters",
    .description = "series over time, from logs and from the trace",
    .flags = flags,
    .read_flags = read_flags,
    .explain_lack = explain_lack,
    .build = build,
};
