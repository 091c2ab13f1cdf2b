#include "core/views/lanes/bands.h"

#include "core/store/catalog/bookmarks.h"

#include <math.h>

enum { INSET = 2, NARROWEST_MARK = 4, NARROWEST_LABEL = 40, NARROWEST_LINKED = 3 };

const BlColor bl_path_colors[BL_N_PARTS] = {BL_COLOR_RUNNING, BL_COLOR_RUNNABLE,   BL_COLOR_GC,
                                            BL_COLOR_PORTS,   BL_COLOR_SCHEDULERS, BL_COLOR_ALIVE,
                                            BL_COLOR_ACCENT,  BL_COLOR_BLOCKED,    BL_COLOR_ACTIVE};

static GArray *add_row(BlLaneBuilder *builder, const char *title, const char *detail) {
  BlSceneRow *row = bl_lane_builder_add_graph(builder, title, BL_BAND_ROW_HEIGHT);
  row->detail = detail;
  return row->bands = g_array_new(FALSE, FALSE, sizeof(BlBand));
}

bool bl_bands_have_findings(const BlViewRequest *request) {
  return request->notes.findings && request->notes.findings->serious > 0;
}

/* A short mark goes on top of a far longer one, which would hide it. */
static int compare_magnitudes(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(g_bit_storage(bl_span_length(((const BlBand *)b)->span)),
                    g_bit_storage(bl_span_length(((const BlBand *)a)->span)));
}

/* Of like length, the most costly is last, and so on top. */
static void add_findings(BlLaneBuilder *builder, const BlFindings *findings) {
  GArray *bands = add_row(builder, "Findings", bl_lane_builder_print(builder, "%u", findings->serious));
  for (guint i = findings->serious; i-- > 0;) {
    const BlFinding *finding = bl_findings_get(findings, i);
    BlBand band = {finding->span,
                   bl_lane_builder_print(builder, "%s: %s", finding->detector->title,
                                         bl_keep_readable(builder->scene->texts, finding->subject)),
                   bl_lane_builder_print(builder, "%s\n%s", finding->detector->title, finding->message),
                   finding->severity == BL_SEVERITY_CRITICAL ? BL_COLOR_CRITICAL : BL_COLOR_WARNING,
                   {.kind = BL_HIT_FINDING, .id = i}};
    g_array_append_val(bands, band);
  }
  g_array_sort(bands, compare_magnitudes);
}

static void add_bookmarks(BlLaneBuilder *builder, const GArray *bookmarks) {
  GArray *bands = NULL;
  for (guint i = 0; i < bookmarks->len; i++) {
    const BlBookmark *bookmark = &g_array_index(bookmarks, BlBookmark, i);
    if (bookmark->span.from_ns == BL_UNKNOWN)
      continue;
    bands = bands ? bands : add_row(builder, "Bookmarks", NULL);
    BlBand band = {bookmark->span,
                   bl_lane_builder_print(builder, "%.*s", (int)strcspn(bookmark->note, "\n"), bookmark->note),
                   bl_lane_builder_print(builder, "Bookmark\n%s", bookmark->note),
                   BL_COLOR_ACCENT,
                   {.kind = BL_HIT_BOOKMARK, .id = i}};
    g_array_append_val(bands, band);
  }
  if (bands)
    g_array_sort(bands, compare_magnitudes);
}

/* Each column shows the piece in its middle, so the cost does not follow the path's length. */
static void add_path(BlLaneBuilder *builder, const BlPath *path) {
  GArray *bands =
      add_row(builder, path->is_of_a_request ? "Request" : "Critical path",
              bl_lane_builder_print(builder, "%s", bl_format_duration(path->whole.total_ns).text));
  for (int part = BL_PART_NETWORK; part < BL_N_PARTS; part++)
    if (path->whole.of[part] > path->whole.total_ns / 200)
      bl_lane_builder_add_legend(builder, bl_path_part_titles[part], bl_path_colors[part]);
  BlSpan range = builder->scene->range;
  double column_ns = (double)bl_span_length(range) / builder->columns;
  const BlPathPiece *last = NULL;
  for (uint32_t column = 0; column < builder->columns; column++) {
    const BlPathPiece *piece = bl_path_piece_at(path, range.from_ns + (int64_t)((column + 0.5) * column_ns));
    if (!piece || piece == last || !piece->process)
      continue;
    last = piece;
    const BlActor *process = &path->actor_list->actors[piece->process];
    BlSpan own_column = {range.from_ns + (int64_t)(column * column_ns),
                         range.from_ns + (int64_t)((column + 1) * column_ns)};
    BlBand band = {(double)bl_span_length(piece->span) < column_ns ? own_column : piece->span,
                   bl_lane_builder_print(builder, "%s", bl_actor_title(process)),
                   bl_lane_builder_print(builder, "%s %s\nOn the path: %s for %s, from %s",
                                         bl_actor_title(process), process->pid,
                                         bl_path_part_names[piece->part],
                                         bl_format_duration(bl_span_length(piece->span)).text,
                                         bl_format_exact(piece->span.from_ns).text),
                   bl_path_colors[piece->part],
                   {.kind = BL_HIT_LINK, .id = piece->process}};
    g_array_append_val(bands, band);
  }
}

void bl_lane_builder_add_bands(BlLaneBuilder *builder) {
  const BlAnnotations *notes = &builder->request->notes;
  if (bl_bands_have_findings(builder->request))
    add_findings(builder, notes->findings);
  if (notes->bookmarks)
    add_bookmarks(builder, notes->bookmarks);
  if (notes->path)
    add_path(builder, notes->path);
}

static bool is_of_path(const BlBand *band) {
  return band->hit.kind == BL_HIT_LINK;
}

/* Its width is 0 if it is out of view. */
static BlRect place(const BlBand *band, const BlTimeAxis *axis, double top, double height) {
  if (band->span.to_ns < axis->range.from_ns || band->span.from_ns > axis->range.to_ns)
    return (BlRect){0};
  double left = round(bl_time_axis_x(axis, MAX(band->span.from_ns, axis->range.from_ns)));
  double right = round(bl_time_axis_x(axis, MIN(band->span.to_ns, axis->range.to_ns)));
  return (BlRect){left, top, MAX(right - left, is_of_path(band) ? 0 : NARROWEST_MARK), height};
}

const BlBand *bl_bands_find(const BlSceneRow *row, const BlTimeAxis *axis, double x) {
  for (guint i = row->bands ? row->bands->len : 0; i-- > 0;)
    if (bl_rect_contains(place(&g_array_index(row->bands, BlBand, i), axis, 0, 1), x, 0))
      return &g_array_index(row->bands, BlBand, i);
  return NULL;
}

void bl_bands_paint(const BlSceneRow *row, BlPainter *painter, const BlTimeAxis *axis, double top) {
  BlRect label = {BL_MARGIN, top, axis->x - 2 * BL_MARGIN + 4, row->height};
  bl_paint_text(painter, label, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, row->title);
  bl_paint_text(painter, label, (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT},
                row->detail);
  for (guint i = 0; i < row->bands->len; i++) {
    const BlBand *band = &g_array_index(row->bands, BlBand, i);
    BlRect box = place(band, axis, top + INSET, row->height - 2 * INSET);
    if (box.width > 0 && !is_of_path(band))
      bl_paint_rect(painter, (BlRect){box.x - 1, box.y, box.width + 2, box.height}, BL_COLOR_BACKGROUND);
    bl_paint_rect(painter, box, band->color);
    bool is_pale = band->color == BL_COLOR_RUNNABLE || band->color == BL_COLOR_PORTS;
    BlColor ink = is_pale                         ? BL_COLOR_ON_LIGHT
                  : band->color == BL_COLOR_ALIVE ? BL_COLOR_TEXT
                                                  : BL_COLOR_ON_DARK;
    if (box.width >= NARROWEST_LABEL)
      bl_paint_text(painter, (BlRect){box.x + 5, box.y, box.width - 10, box.height},
                    (BlTextStyle){BL_FONT_SMALL, ink, PANGO_ALIGN_LEFT}, band->text);
  }
}

/* A line along the foot of each lane that the path is in, joined where there is room to follow it. */
static void trace_path(const BlLaneScene *scene, const GArray *bands, cairo_t *cr, const BlTimeAxis *axis,
                       double foot) {
  bool can_join = false;
  for (guint i = 0; i < bands->len; i++) {
    const BlBand *band = &g_array_index(bands, BlBand, i);
    const BlSceneRow *lane = bl_lane_scene_find_lane(scene, band->hit.id);
    BlRect box = lane ? place(band, axis, foot + lane->top, 0) : (BlRect){0};
    bool is_wide = box.width >= NARROWEST_LINKED;
    if (box.width > 0) {
      (can_join && is_wide ? cairo_line_to : cairo_move_to)(cr, box.x, box.y);
      cairo_line_to(cr, box.x + box.width, box.y);
    }
    can_join = is_wide || (can_join && bands->len < axis->width / 8);
  }
}

void bl_bands_paint_path(const BlLaneScene *scene, BlPainter *painter, const BlViewport *viewport) {
  BlTimeAxis axis = bl_lane_scene_axis(&scene->base, viewport);
  for (guint i = 0; i < scene->pinned->len; i++) {
    const GArray *bands = g_array_index(scene->pinned, BlSceneRow, i).bands;
    if (!bands || bands->len == 0 || !is_of_path(&g_array_index(bands, BlBand, 0)))
      continue;
    trace_path(scene, bands, painter->cr, &axis,
               scene->base.pinned_height - round(viewport->scroll_y) + BL_ROW_HEIGHT - 2);
    bl_paint_set_color(painter, BL_COLOR_PLAYHEAD, 1);
    cairo_set_line_width(painter->cr, 2);
    cairo_stroke(painter->cr);
  }
}
