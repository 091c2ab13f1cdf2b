#include "core/features/cluster/views/cluster-map.h"

#include "core/features/cluster/node-traffic.h"
#include "core/store/catalog/cluster.h"

#include <math.h>

/* Later epochs keep the last layout, so that thousands of changes do not take minutes. */
enum { PAIRS_LAID_OUT = 2000000, WIDEST_SPACING = 260 };

BlClusterMap *bl_cluster_map_new(BlReader *reader) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(GArray) flows = bl_reader_dup_traffic(reader);
  BlClusterMap *map = g_atomic_rc_box_new(BlClusterMap);
  *map = (BlClusterMap){MIN(bl_recording_count_all_nodes(recording), BL_MOST_MAPPED),
                        g_ptr_array_new_with_free_func(g_free),
                        bl_groups_find(reader),
                        g_ptr_array_new_with_free_func(g_free),
                        0,
                        NULL};
  map->losses_ns = g_new(int64_t, map->count);
  for (uint32_t node_id = 0; node_id < map->count; node_id++) {
    g_ptr_array_add(map->names, bl_node_dup_short_name(recording, node_id));
    map->losses_ns[node_id] =
        node_id < recording->nodes->len ? bl_recording_find_loss(recording, node_id) : INT64_MAX;
  }
  for (guint i = 0; i < flows->len && map->busiest_rate == 0; i++)
    if (g_array_index(flows, BlFlow, i).from != g_array_index(flows, BlFlow, i).to)
      map->busiest_rate =
          (double)g_array_index(flows, BlFlow, i).count / (double)MAX(recording->duration_ns, 1);
  guint most = MIN(map->groups->epochs->len, PAIRS_LAID_OUT / (map->count * map->count + 1));
  for (guint i = 0; i == 0 || (i < most && bl_reader_is_ok(reader)); i++)
    g_ptr_array_add(map->layouts,
                    bl_forces_settle(&(BlForces){map->count, flows, bl_groups_epoch(map->groups, i)->members},
                                     i > 0 ? map->layouts->pdata[i - 1] : NULL));
  return map;
}

BlClusterMap *bl_cluster_map_ref(BlClusterMap *map) {
  return g_atomic_rc_box_acquire(map);
}

static void clear_map(gpointer data) {
  BlClusterMap *map = data;
  g_ptr_array_unref(map->names);
  bl_groups_free(map->groups);
  g_ptr_array_unref(map->layouts);
  g_free(map->losses_ns);
}

void bl_cluster_map_unref(BlClusterMap *map) {
  g_atomic_rc_box_release_full(map, clear_map);
}

/* Glides add up, so a change that comes during another does not make a node jump. */
static BlPoint *find_points(const BlClusterMap *map, guint epoch, int64_t time_ns, int64_t glide_ns) {
  epoch = MIN(epoch, map->layouts->len - 1);
  BlPoint *points = g_memdup2(map->layouts->pdata[epoch], (map->count + 1) * sizeof(BlPoint));
  for (; epoch > 0 && time_ns - bl_groups_epoch(map->groups, epoch)->from_ns < glide_ns; epoch--) {
    double left = (1 + cos(G_PI * (double)(time_ns - bl_groups_epoch(map->groups, epoch)->from_ns) /
                           (double)glide_ns)) /
                  2;
    const BlPoint *before = map->layouts->pdata[epoch - 1];
    const BlPoint *after = map->layouts->pdata[epoch];
    for (uint32_t i = 0; i < map->count; i++)
      points[i] = (BlPoint){points[i].x + left * (before[i].x - after[i].x),
                            points[i].y + left * (before[i].y - after[i].y)};
  }
  return points;
}

BlPlacement bl_cluster_map_place(const BlClusterMap *map, int64_t time_ns, int64_t glide_ns, BlRect box) {
  BlPlacement placement = {.epoch = bl_groups_find_epoch(map->groups, time_ns)};
  BlPoint *points = placement.points = find_points(map, placement.epoch, time_ns, glide_ns);
  BlPoint low = points[0];
  BlPoint high = low;
  for (uint32_t i = 0; i < map->count; i++) {
    low = (BlPoint){MIN(low.x, points[i].x), MIN(low.y, points[i].y)};
    high = (BlPoint){MAX(high.x, points[i].x), MAX(high.y, points[i].y)};
  }
  BlPoint scale = {MAX(box.width, 1) / (high.x - low.x + 1.2), MAX(box.height, 1) / (high.y - low.y + 1.2)};
  placement.spacing = MIN(MIN(scale.x, scale.y), WIDEST_SPACING);
  scale = (BlPoint){MIN(scale.x, 1.5 * placement.spacing), MIN(scale.y, 1.5 * placement.spacing)};
  for (uint32_t i = 0; i < map->count; i++)
    points[i] = (BlPoint){box.x + box.width / 2 + (points[i].x - (low.x + high.x) / 2) * scale.x,
                          box.y + box.height / 2 + (points[i].y - (low.y + high.y) / 2) * scale.y};
  return placement;
}
