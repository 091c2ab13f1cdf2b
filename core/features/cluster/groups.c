#include "core/features/cluster/groups.h"

#include "core/base/id-set.h"
#include "core/store/catalog/cluster.h"

static void clear_epoch(gpointer epoch) {
  g_array_unref(((BlEpoch *)epoch)->members);
}

static void add_epoch(BlGroups *groups, const GPtrArray *sets, int64_t from_ns) {
  BlEpoch epoch = {from_ns, g_array_new(FALSE, FALSE, sizeof(BlMembership))};
  for (uint32_t group = 0; group < sets->len; group++)
    for (uint32_t id = 0; (id = bl_id_set_next(sets->pdata[group], id));)
      g_array_append_vals(epoch.members, &(BlMembership){group, id - 1}, 1);
  g_array_append_val(groups->epochs, epoch);
}

static void apply(BlGroups *groups, GPtrArray *sets, const BlGroupChange *change) {
  guint group = 0;
  if (!g_ptr_array_find(groups->names, change->group, &group)) {
    group = groups->names->len;
    g_ptr_array_add(groups->names, (gpointer)change->group);
    g_ptr_array_add(sets, bl_id_set_new());
  }
  if (change->node_id != BL_NO_NODE) {
    bl_id_set_put(sets->pdata[group], change->node_id + 1, change->joins);
  } else if (!change->joins) {
    bl_id_set_unref(sets->pdata[group]);
    sets->pdata[group] = bl_id_set_new();
  }
}

BlGroups *bl_groups_find(BlReader *reader) {
  BlGroups *groups = g_new(BlGroups, 1);
  *groups = (BlGroups){g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(BlEpoch))};
  g_array_set_clear_func(groups->epochs, clear_epoch);
  g_autoptr(GArray) changes = bl_reader_dup_group_changes(reader);
  g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)bl_id_set_unref);
  int64_t from_ns = BL_UNKNOWN;
  for (guint i = 0; i < changes->len && bl_reader_is_ok(reader); i++) {
    const BlGroupChange *change = &g_array_index(changes, BlGroupChange, i);
    if (change->time_ns != from_ns && groups->epochs->len + 1 < BL_MOST_EPOCHS)
      add_epoch(groups, sets, from_ns);
    from_ns = change->time_ns;
    apply(groups, sets, change);
  }
  add_epoch(groups, sets, from_ns);
  return groups;
}

void bl_groups_free(BlGroups *groups) {
  g_ptr_array_unref(groups->names);
  g_array_unref(groups->epochs);
  g_free(groups);
}

guint bl_groups_find_epoch(const BlGroups *groups, int64_t time_ns) {
  guint index = 0;
  while (index + 1 < groups->epochs->len && bl_groups_epoch(groups, index + 1)->from_ns <= time_ns)
    index++;
  return index;
}

GPtrArray *bl_groups_dup_names(const BlGroups *groups, uint32_t node_id, BlSpan span) {
  g_autoptr(BlIdSet) found = bl_id_set_new();
  guint last = bl_groups_find_epoch(groups, MAX(span.to_ns - 1, span.from_ns));
  for (guint index = bl_groups_find_epoch(groups, span.from_ns); index <= last; index++) {
    const GArray *members = bl_groups_epoch(groups, index)->members;
    for (guint i = 0; i < members->len; i++)
      if (g_array_index(members, BlMembership, i).node_id == node_id)
        bl_id_set_put(found, g_array_index(members, BlMembership, i).group + 1, true);
  }
  GPtrArray *names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  for (uint32_t id = 0; (id = bl_id_set_next(found, id));)
    g_ptr_array_add(names, groups->names->pdata[id - 1]);
  return names;
}
