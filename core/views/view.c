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

BlViewRequest *bl_view_request_dup(const BlViewRequest *request) {
  BlViewRequest *copy = g_memdup2(request, sizeof *request);
  bl_id_set_ref(copy->viewport.selection);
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
  g_free(request);
}

BlSpan bl_range_for_figures(const BlRecording *recording, BlSpan range) {
  return (BlSpan){range.from_ns, range.to_ns >= recording->duration_ns ? BL_TIME_MAX : range.to_ns};
}
