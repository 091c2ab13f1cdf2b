#include "core/views/view.h"

BlScene *bl_scene_new(const BlSceneClass *class, size_t size) {
  BlScene *scene = g_atomic_rc_box_alloc0(size);
  scene->class = class;
  return scene;
}

BlScene *bl_scene_ref(BlScene *scene) {
  return g_atomic_rc_box_acquire(scene);
}

static void clear_scene(gpointer scene) {
  ((BlScene *)scene)->class->clear(scene);
}

void bl_scene_unref(BlScene *scene) {
  g_atomic_rc_box_release_full(scene, clear_scene);
}

/* In the middle if it fits, and else with `centre` as near to the middle as fills the room. */
static double place(double room, double size, double centre) {
  return size <= room ? (room - size) / 2 : CLAMP(room / 2 - centre, room - size, 0);
}

enum { MARGIN = 10 };

/* At this zoom BL_FONT_NORMAL is 12 pixels, which is 9 pt. */
#define LEAST_READABLE_ZOOM 0.96

static double zoom_to_fit(const BlScene *scene, const BlViewport *viewport) {
  return MIN((viewport->width - 2 * MARGIN) / scene->width,
             (viewport->height - scene->pinned_height - 2 * MARGIN) / scene->height);
}

bool bl_scene_fits(const BlScene *scene, const BlViewport *viewport) {
  return zoom_to_fit(scene, viewport) >= LEAST_READABLE_ZOOM;
}

BlCamera bl_scene_camera(const BlScene *scene, const BlViewport *viewport) {
  if (viewport->camera.zoom > 0 || scene->width <= 0)
    return viewport->camera;
  double width = viewport->width - 2 * MARGIN;
  double height = viewport->height - scene->pinned_height - 2 * MARGIN;
  double zoom = CLAMP(zoom_to_fit(scene, viewport), viewport->is_exported ? 0.01 : LEAST_READABLE_ZOOM, 1.2);
  return (BlCamera){zoom, MARGIN + place(width, zoom * scene->width, zoom * scene->centre_x),
                    scene->pinned_height + MARGIN +
                        place(height, zoom * scene->height, zoom * scene->centre_y)};
}

gconstpointer bl_view_request_get_options(const BlViewRequest *request, size_t size) {
  static const max_align_t zeros[16];
  g_assert(request->options ? g_bytes_get_size(request->options) == size : size <= sizeof zeros);
  return request->options ? g_bytes_get_data(request->options, NULL) : zeros;
}

typedef struct {
  GDestroyNotify release;
  max_align_t options[];
} HeldOptions;

static void free_options(gpointer data) {
  HeldOptions *held = data;
  held->release(held->options);
  g_free(held);
}

GBytes *bl_view_options_new(gconstpointer options, size_t size, GDestroyNotify release) {
  HeldOptions *held = g_malloc(sizeof *held + size);
  held->release = release;
  return g_bytes_new_with_free_func(memcpy(held->options, options, size), size, free_options, held);
}

BlAnnotations bl_annotations_copy(const BlAnnotations *notes) {
  return (BlAnnotations){notes->findings ? bl_findings_ref(notes->findings) : NULL,
                         notes->path ? bl_path_ref(notes->path) : NULL,
                         notes->bookmarks ? g_array_ref(notes->bookmarks) : NULL, notes->pinned};
}

void bl_annotations_clear(BlAnnotations *notes) {
  g_clear_pointer(&notes->findings, bl_findings_unref);
  g_clear_pointer(&notes->path, bl_path_unref);
  g_clear_pointer(&notes->bookmarks, g_array_unref);
}

BlViewRequest *bl_view_request_dup(const BlViewRequest *request) {
  BlViewRequest *copy = g_memdup2(request, sizeof *request);
  bl_id_set_ref(copy->viewport.selection);
  copy->search = g_strdup(request->search);
  if (copy->options)
    g_bytes_ref(copy->options);
  copy->notes = bl_annotations_copy(&request->notes);
  if (copy->figures)
    bl_range_figures_ref(copy->figures);
  if (copy->order)
    bl_lane_order_ref(copy->order);
  if (copy->previous)
    bl_scene_ref(copy->previous);
  return copy;
}

void bl_view_request_free(BlViewRequest *request) {
  g_clear_pointer(&request->viewport.selection, bl_id_set_unref);
  g_clear_pointer(&request->order, bl_lane_order_unref);
  g_clear_pointer(&request->previous, bl_scene_unref);
  g_clear_pointer(&request->figures, bl_range_figures_unref);
  g_free(request->search);
  g_clear_pointer(&request->options, g_bytes_unref);
  bl_annotations_clear(&request->notes);
  g_free(request);
}

BlProfileQuery bl_view_request_query(const BlViewRequest *request, const BlRecording *recording) {
  return (BlProfileQuery){bl_range_for_figures(recording, request->viewport.range),
                          request->viewport.selection, .options = request->profile};
}

BlSpan bl_range_for_figures(const BlRecording *recording, BlSpan range) {
  return (BlSpan){range.from_ns, range.to_ns >= recording->duration_ns ? BL_TIME_MAX : range.to_ns};
}
