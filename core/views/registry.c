#include "core/views/registry.h"

const BlView *const bl_views[] = {
    &bl_timeline_view,  &bl_compare_view,
    &bl_tree_view,      &bl_messages_view,
    &bl_sequence_view,  &bl_callgraph_view,
    &bl_flame_view,     &bl_activities_view,
    &bl_histogram_view, &bl_nodes_view,
    &bl_traffic_view,   &bl_schedulers_view,
    &bl_counters_view,  NULL,
};

const BlView *bl_view_named(const char *name) {
  const BlView *const *view = bl_views;
  while (*view && !g_str_equal((*view)->name, name))
    view++;
  return *view;
}
