#include "core/analysis/roles.h"

enum { MOST_ANCESTORS = 8 };

#define UNDER_WAY UINT32_MAX

static guint hash_role(gconstpointer key) {
  const BlRole *role = key;
  return (g_str_hash(role->title) * 31 + role->parent) * 31 + role->node;
}

static gboolean are_one_role(gconstpointer first, gconstpointer second) {
  const BlRole *a = first;
  const BlRole *b = second;
  return a->node == b->node && a->parent == b->parent && g_str_equal(a->title, b->title);
}

/* A process that spawns its like, directly or not, adds nothing to the ancestry. */
static uint32_t find_role(BlRoles *roles, GHashTable *known, const BlActor *process, uint32_t parent) {
  const char *title = process->name ? process->name : process->entry ? process->entry : BL_UNKNOWN_ROLE;
  parent = process->name ? 0 : parent;
  unsigned ancestors = 0;
  for (uint32_t id = parent; id; id = bl_role(roles, id)->parent, ancestors++)
    if (bl_role(roles, id)->node == process->node && g_str_equal(bl_role(roles, id)->title, title))
      return id;
  BlRole role = {NULL, title, process->node, ancestors < MOST_ANCESTORS ? parent : 0, 0};
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(known, &role));
  if (id)
    return id;
  g_hash_table_insert(known, g_memdup2(&role, sizeof role), GUINT_TO_POINTER(roles->all->len));
  role.path =
      role.parent ? g_strconcat(title, " ‹ ", bl_role(roles, role.parent)->path, NULL) : g_strdup(title);
  return g_array_append_val(roles->all, role)->len - 1;
}

static void clear_role(gpointer role) {
  g_free(((BlRole *)role)->path);
}

BlRoles *bl_roles_new(BlActorList *actor_list) {
  BlRoles *roles = g_new(BlRoles, 1);
  *roles = (BlRoles){bl_actor_list_ref(actor_list), g_new0(uint32_t, actor_list->limit),
                     g_array_set_size(g_array_new(FALSE, TRUE, sizeof(BlRole)), 1)};
  g_array_set_clear_func(roles->all, clear_role);
  g_autoptr(GHashTable) known = g_hash_table_new_full(hash_role, are_one_role, g_free, NULL);
  g_autoptr(GArray) line = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (uint32_t first = 1; first < actor_list->limit; first++) {
    uint32_t id = first;
    for (; id && !roles->of_actor[id] && !actor_list->actors[id].is_port;
         id = actor_list->actors[id].parent) {
      roles->of_actor[id] = UNDER_WAY;
      g_array_append_val(line, id);
    }
    uint32_t role = roles->of_actor[id] == UNDER_WAY ? 0 : roles->of_actor[id];
    for (; line->len > 0; g_array_set_size(line, line->len - 1)) {
      id = g_array_index(line, uint32_t, line->len - 1);
      role = roles->of_actor[id] = find_role(roles, known, &actor_list->actors[id], role);
      bl_role(roles, role)->members++;
    }
  }
  return roles;
}

void bl_roles_free(BlRoles *roles) {
  g_array_unref(roles->all);
  g_free(roles->of_actor);
  bl_actor_list_unref(roles->actor_list);
  g_free(roles);
}

void bl_roles_merge_namesakes(BlRoles *roles) {
  g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autofree uint32_t *firsts = g_new0(uint32_t, roles->all->len);
  for (uint32_t id = 1; id < roles->all->len; id++) {
    char *key = g_strdup_printf("%u %s", bl_role(roles, id)->node, bl_role(roles, id)->title);
    firsts[id] = g_hash_table_contains(known, key) ? GPOINTER_TO_UINT(g_hash_table_lookup(known, key)) : id;
    g_hash_table_insert(known, key, GUINT_TO_POINTER(firsts[id]));
  }
  for (uint32_t actor = 1; actor < roles->actor_list->limit; actor++)
    roles->of_actor[actor] = firsts[roles->of_actor[actor]];
}

BlIdSet *bl_roles_dup_members(const BlRoles *roles, uint32_t id) {
  BlIdSet *members = bl_id_set_new();
  for (uint32_t actor = 1; actor < roles->actor_list->limit; actor++)
    if (roles->of_actor[actor] == id)
      bl_id_set_put(members, actor, true);
  return members;
}
