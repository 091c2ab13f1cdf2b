#include "core/features/processes/supervision.h"

#define UNSEEN UINT32_MAX

/* One that never ran in the recording has no behaviour, and only its name tells. */
static bool is_supervisor(const BlActor *actor) {
  if (actor->behaviour || actor->entry)
    return actor->behaviour && g_str_has_prefix(actor->behaviour, "supervisor");
  return actor->name &&
         (g_str_has_suffix(actor->name, "_sup") || g_str_has_suffix(actor->name, "Supervisor"));
}

static uint32_t choose_head(const BlActor *actor, BlGroupKind kind, uint32_t of_parent) {
  if (kind == BL_GROUP_BY_SUPERVISOR)
    return is_supervisor(actor) ? actor->id : of_parent;
  return bl_actor_get_application(actor) || (!of_parent && is_supervisor(actor)) ? actor->id : of_parent;
}

uint32_t *bl_supervision_dup_heads(const BlActorList *actor_list, BlGroupKind kind) {
  if (kind == BL_GROUP_BY_ROLE)
    return NULL;
  const BlActor *actors = actor_list->actors;
  uint32_t *heads = g_new(uint32_t, actor_list->limit);
  g_autofree uint32_t *chain = g_new(uint32_t, actor_list->limit);
  for (uint32_t id = 0; id < actor_list->limit; id++)
    heads[id] = id ? UNSEEN : 0;
  for (uint32_t id = 1; id < actor_list->limit; id++) {
    uint32_t length = 0;
    for (uint32_t kin = id; heads[kin] == UNSEEN; kin = actors[kin].parent) {
      heads[kin] = 0;
      chain[length++] = kin;
    }
    while (length-- > 0) {
      const BlActor *actor = &actors[chain[length]];
      heads[actor->id] =
          choose_head(actor, kind, actors[actor->parent].node == actor->node ? heads[actor->parent] : 0);
    }
  }
  return heads;
}

char *bl_supervision_dup_heading(const BlActorList *actor_list, BlGroupKind kind, uint32_t head) {
  if (!head)
    return g_strdup(kind == BL_GROUP_BY_SUPERVISOR ? "Under no supervisor" : "In no application");
  const char *application = bl_actor_get_application(&actor_list->actors[head]);
  return application ? g_strconcat("Application ", application, NULL)
                     : g_strconcat("Under ", bl_actor_title(&actor_list->actors[head]), NULL);
}
