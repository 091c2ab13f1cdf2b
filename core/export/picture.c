#include "core/export/picture.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/export/output.h"
#include "core/views/lanes/lane-scene.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <string.h>

enum { MARGIN = 12, FOOTER_HEIGHT = 22, LARGEST_VECTOR_BYTES = 4800 * 1000, MOST_COARSENINGS = 8 };

bool bl_picture_format_for_path(const BlView *view, const char *path, BlPictureFormat *format,
                                GError **error) {
  static const char *const extensions[BL_N_PICTURE_FORMATS] = {"png", "svg", "pdf", "dot"};
  for (*format = 0; *format < (view->is_diagram ? BL_N_PICTURE_FORMATS : BL_PICTURE_DOT); ++*format)
    if (bl_path_has_extension(path, extensions[*format]))
      return true;
  return bl_fail(error, BL_ERROR_USAGE,
                 "The name of this picture must end in %s.png, .svg or .pdf, and %s does not.",
                 view->is_diagram ? ".dot, " : "", path);
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned int size) {
  g_byte_array_append(bytes, data, size);
  return CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *new_surface(BlPictureFormat format, double width, double height, double scale,
                                    GByteArray *bytes) {
  if (format == BL_PICTURE_PDF)
    return cairo_pdf_surface_create_for_stream(append_bytes, bytes, width, height);
  cairo_surface_t *surface = NULL;
  if (format == BL_PICTURE_SVG) {
    surface = cairo_svg_surface_create_for_stream(append_bytes, bytes, width, height);
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
  } else {
    surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(width * scale), (int)(height * scale));
    cairo_surface_set_device_scale(surface, scale, scale);
  }
  return surface;
}

static void paint_title(BlPainter *painter, const BlView *view, const BlRecording *recording,
                        const BlViewport *viewport) {
  g_autofree char *title = g_strdup_printf("%s: %s", view->title, recording->title);
  g_autofree char *facts = bl_recording_describe(recording);
  g_autofree char *subtitle =
      bl_recording_is_timed(recording)
          ? g_strdup_printf("%s to %s · %s",
                            bl_format_instant(viewport->range.from_ns, bl_span_length(viewport->range)).text,
                            bl_format_instant(viewport->range.to_ns, bl_span_length(viewport->range)).text,
                            facts)
          : g_strdup(facts);
  double width = viewport->width - 2 * MARGIN;
  bl_paint_text(painter, (BlRect){MARGIN, 8, width, 22},
                (BlTextStyle){BL_FONT_TITLE, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, title);
  bl_paint_text(painter, (BlRect){MARGIN, 31, width, 18},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, subtitle);
}

/* Says what the picture leaves out, and that the recording had warnings. */
static void paint_footer(BlPainter *painter, const BlScene *scene, const BlRecording *recording,
                         const BlViewport *viewport) {
  g_autoptr(GString) text = g_string_new(NULL);
  double row_height = MAX(scene->row_height, 1);
  int64_t rows = (int64_t)(scene->scrolling_height / row_height);
  int64_t shown = (int64_t)MAX((viewport->height - scene->pinned_height) / row_height, 0);
  if (shown < rows)
    g_string_append_printf(text, "Showing %s of %s rows.  ", bl_format_count(shown).text,
                           bl_format_count(rows).text);
  if (recording->warnings->len > 0)
    g_string_append(text, ((const BlWarning *)recording->warnings->pdata[0])->message);
  bl_paint_text(painter, (BlRect){MARGIN, viewport->height, viewport->width - 2 * MARGIN, FOOTER_HEIGHT},
                (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, text->str);
}

/* Ends the viewport with a whole row, and returns the picture's height. */
static double fit_rows(const BlPicture *picture, const BlScene *scene, BlViewport *viewport) {
  if (picture->view->is_diagram) {
    if (picture->may_shrink && viewport->camera.zoom == 0)
      viewport->height = MIN(viewport->height, ceil(scene->pinned_height + 1.2 * scene->height) + 40);
    return viewport->height + BL_PICTURE_FRAME_HEIGHT;
  }
  if (scene->row_height == 0)
    return viewport->height + BL_PICTURE_FRAME_HEIGHT;
  double room = MAX(viewport->height - scene->pinned_height, 0);
  room = MIN(floor(room / scene->row_height) * scene->row_height, scene->scrolling_height);
  viewport->scroll_y = MIN(viewport->scroll_y, scene->scrolling_height - room);
  viewport->height = MIN(viewport->height, scene->pinned_height + room);
  return picture->may_shrink ? viewport->height + BL_PICTURE_FRAME_HEIGHT : picture->request->viewport.height;
}

static cairo_status_t render(BlReader *reader, const BlPicture *picture, const BlViewRequest *request,
                             GByteArray *bytes) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(BlScene) scene = picture->view->build(reader, request);
  /* After a failed read the scene is unfinished, and the reader has the cause. */
  if (!bl_reader_is_ok(reader))
    return CAIRO_STATUS_READ_ERROR;
  if (picture->format == BL_PICTURE_DOT) {
    g_autofree char *dot = scene->class->dup_dot(scene);
    return append_bytes(bytes, (const unsigned char *)dot, (unsigned)strlen(dot));
  }
  BlViewport viewport = request->viewport;
  double height = fit_rows(picture, scene, &viewport);
  bool is_vector = picture->format != BL_PICTURE_PNG;
  double scale = is_vector ? 1 : request->columns_per_unit;
  cairo_surface_t *surface = new_surface(picture->format, viewport.width, height, scale, bytes);
  cairo_t *cr = cairo_create(surface);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, picture->theme, NULL, scale, is_vector);
  bl_paint_rect(painter, (BlRect){0, 0, viewport.width, height}, BL_COLOR_BACKGROUND);
  paint_title(painter, picture->view, recording, &viewport);
  cairo_translate(cr, 0, BL_PICTURE_FRAME_HEIGHT - FOOTER_HEIGHT);
  bl_paint_push_clip(painter, (BlRect){0, 0, viewport.width, viewport.height});
  scene->class->paint(scene, painter, &viewport);
  cairo_restore(cr);
  paint_footer(painter, scene, recording, &viewport);
  cairo_status_t status = cairo_status(cr);
  if (status == CAIRO_STATUS_SUCCESS && !is_vector)
    status = cairo_surface_write_to_png_stream(surface, append_bytes, bytes);
  cairo_destroy(cr);
  cairo_surface_finish(surface);
  status = status ? status : cairo_surface_status(surface);
  cairo_surface_destroy(surface);
  return status;
}

static bool check_picture(const BlRecording *recording, const BlPicture *picture, GError **error) {
  const BlView *view = picture->view;
  g_autofree char *obstacle = bl_profile_dup_obstacle(recording, picture->request->profile.index, view->need);
  if (obstacle)
    return bl_fail(error, BL_ERROR_INPUT, "%s", obstacle);
  if (view->explain_lack && view->explain_lack(recording))
    return bl_fail(error, BL_ERROR_INPUT, "%s has nothing for this view. %s", recording->title,
                   view->explain_lack(recording));
  if (!bl_recording_is_timed(recording) && !view->is_diagram && !view->need && !view->explain_lack &&
      !(view->can_do_without_clock && view->can_do_without_clock(picture->request)))
    return bl_fail(error, BL_ERROR_INPUT, "%s has no timeline: %s.", recording->title,
                   bl_recording_explain_no_clock(recording));
  return true;
}

GByteArray *bl_picture_render(BlReader *reader, const BlPicture *picture, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlView *view = picture->view;
  if (!check_picture(recording, picture, error))
    return NULL;
  BlViewRequest request = *picture->request;
  g_autoptr(BlActorList) actor_list =
      request.figures || !view->needs_figures ? NULL : bl_actor_list_load(reader);
  g_autoptr(BlRangeFigures) figures =
      actor_list
          ? bl_range_figures_new(reader, actor_list, bl_range_for_figures(recording, request.viewport.range))
          : NULL;
  request.figures = figures ? figures : request.figures;
  request.is_quick = false;
  request.shows_all_boxes |= picture->format == BL_PICTURE_DOT;
  request.font_family = NULL;
  request.viewport.is_exported = true;
  request.viewport.height -= BL_PICTURE_FRAME_HEIGHT;
  double row_height = request.previous ? MAX(request.previous->row_height, 1) : BL_ROW_HEIGHT;
  request.viewport.scroll_y = round(request.viewport.scroll_y / row_height) * row_height;
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  guint larger = G_MAXUINT;
  /* Dense lanes make long paths, so a vector page that comes out too large is drawn again, coarser. */
  for (int attempt = 0; attempt <= MOST_COARSENINGS; attempt++, request.columns_per_unit /= 2) {
    cairo_status_t status = render(reader, picture, &request, g_byte_array_set_size(bytes, 0));
    if (!bl_reader_check(reader, error) ||
        (status != CAIRO_STATUS_SUCCESS &&
         !bl_fail(error, BL_ERROR_OUTPUT, "A picture of %s cannot be drawn: %s.", recording->title,
                  cairo_status_to_string(status))))
      return NULL;
    if (picture->format == BL_PICTURE_PNG || bytes->len <= LARGEST_VECTOR_BYTES || bytes->len >= larger)
      break;
    larger = bytes->len;
  }
  return g_steal_pointer(&bytes);
}

bool bl_picture_write(BlReader *reader, const BlPicture *picture, const char *path, GError **error) {
  g_autoptr(GByteArray) bytes = bl_picture_render(reader, picture, error);
  g_autoptr(BlOutput) output = bytes ? bl_output_open(path, error) : NULL;
  if (output)
    fwrite(bytes->data, 1, bytes->len, output->stream);
  return output && bl_output_commit(output, error);
}
