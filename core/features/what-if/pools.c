/* Finds pools. A manager either lends its workers to clients, or gives jobs to its workers. In both, a grant
 * has to wait for a release once the pool is full, and a replay of a wider pool has to know that. */
#include "core/features/what-if/steps.h"

#include "core/analysis/latency.h"
#include "core/analysis/majority.h"

enum { FEWEST_GRANTS = 4 };

static BlGrant *grant_at(const GArray *grants, guint index) {
  return &g_array_index(grants, BlGrant, index);
}

static int compare_grants(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlGrant *)a)->send, ((const BlGrant *)b)->send);
}

static bool has_sender(const BlStep *step) {
  return bl_step_is_receive(step) && step->link && !(step->flags & BL_STEP_IS_SPAWN);
}

typedef struct {
  uint32_t size;    /* the most grants that were out at once */
  uint32_t refills; /* grants that filled it, as the one before them had */
} Use;

static int64_t sent_ns(const BlScript *script, uint32_t receive) {
  return bl_step(script->steps, bl_step(script->steps, receive)->link)->time_ns;
}

/* Sorts the grants. A busy manager fetches several releases at once, so they count from when they were sent.
 */
static Use measure_use(const BlScript *script, GArray *grants) {
  g_autoptr(GArray) releases = bl_times_new();
  g_array_sort(grants, compare_grants);
  for (guint i = 0; i < grants->len; i++)
    g_array_append_vals(releases, &(int64_t){sent_ns(script, grant_at(grants, i)->release)}, 1);
  bl_times_sort(releases);
  Use use = {0};
  for (guint i = 0, last = 0; i < grants->len; i++) {
    int64_t granted_ns = bl_step(script->steps, grant_at(grants, i)->send)->time_ns;
    uint32_t out = i + 1 - MIN(bl_rows_count_before(releases, granted_ns), i);
    use = out > use.size ? (Use){out, 0} : (Use){use.size, use.refills + (out == use.size && last == out)};
    last = out;
  }
  return use;
}

static void add_pool(BlScript *script, BlPool pool, GArray *grants) {
  for (guint i = 0; i < grants->len; i++) {
    BlGrant *grant = grant_at(grants, i);
    const uint32_t steps[] = {grant->request, grant->send, grant->release};
    grant->pool = script->pools->len;
    g_array_append_vals(script->grants, grant, 1);
    for (size_t j = grant->request ? 0 : 1; j < G_N_ELEMENTS(steps); j++)
      bl_step(script->steps, steps[j])->grant = script->grants->len;
  }
  g_array_append_val(script->pools, pool);
}

/* The role that the holders speak to first, if it has a member for each of them. */
static uint32_t find_lent_role(const BlScript *script, const GArray *grants, BlPool pool) {
  BlMajority role = {0};
  for (guint i = 0; i < grants->len; i++) {
    uint32_t step = bl_step(script->steps, grant_at(grants, i)->send)->link;
    uint32_t release = bl_step(script->steps, grant_at(grants, i)->release)->link;
    while (step < release && bl_step(script->steps, step)->kind != BL_STEP_SEND)
      step++;
    bl_majority_add(
        &role,
        (BlMajority){step < release ? script->roles->of_actor[bl_step(script->steps, step)->peer] : 0, 1});
  }
  return role.value && bl_role(script->roles, role.value)->members >= MAX(pool.size, 2) ? role.value : 0;
}

/* `open` is by peer: the grant that it has not released, or 0. */
static bool find_lending(BlScript *script, uint32_t manager, GHashTable *open, GArray *grants) {
  const BlPart *part = &script->parts[manager];
  BlMajority label = {0};
  uint32_t deferred = 0, replies = 0;
  for (uint32_t i = part->first; i < part->end; i++) {
    const BlStep *step = bl_step(script->steps, i);
    if (step->flags & BL_STEP_IS_DEFERRED && ++deferred)
      bl_majority_add(&label, (BlMajority){bl_step(script->steps, step->request)->label, 1});
  }
  for (uint32_t i = part->first; deferred >= FEWEST_GRANTS && i < part->end; i++) {
    const BlStep *step = bl_step(script->steps, i);
    const BlStep *request = bl_step(script->steps, step->kind == BL_STEP_SEND ? step->request : 0);
    gpointer peer = GUINT_TO_POINTER(step->peer), send = NULL;
    if (request->link && step->link && request->label == label.value && ++replies)
      g_hash_table_insert(open, peer, GUINT_TO_POINTER(i));
    else if (has_sender(step) && g_hash_table_steal_extended(open, peer, NULL, &send) &&
             step->label != label.value)
      g_array_append_vals(
          grants,
          &(BlGrant){bl_step(script->steps, GPOINTER_TO_UINT(send))->request, GPOINTER_TO_UINT(send), i, 0},
          1);
  }
  if (grants->len < FEWEST_GRANTS || grants->len + g_hash_table_size(open) < replies - replies / 10 ||
      deferred < grants->len / 20)
    return false;
  BlPool pool = {manager, .size = measure_use(script, grants).size, .lends = true, .is_bound = true};
  pool.role = find_lent_role(script, grants, pool);
  add_pool(script, pool, grants);
  return true;
}

static bool is_of_role(const BlScript *script, const BlStep *step, uint32_t role) {
  return script->roles->of_actor[step->peer] == role;
}

/* Requests are given out in their order, each as late as all of them can be. False if they do not match. */
static bool match_requests(const BlScript *script, BlPool pool, GArray *grants) {
  const BlPart *part = &script->parts[pool.manager];
  g_autoptr(GArray) requests = bl_times_new();
  BlMajority label = {0};
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t i = part->first; i < part->end; i++) {
      const BlStep *step = bl_step(script->steps, i);
      if (step->kind != BL_STEP_JOB || !has_sender(step) || is_of_role(script, step, pool.role))
        continue;
      if (pass == 0)
        bl_majority_add(&label, (BlMajority){step->label, 1});
      else if (step->label == label.value)
        g_array_append_vals(requests, &(int64_t){i}, 1);
    }
  }
  if (requests->len < grants->len - grants->len / 5)
    return false;
  guint from_before = 0;
  for (guint i = 0; i < grants->len; i++)
    from_before =
        MAX(from_before, i + 1 - MIN(bl_rows_count_before(requests, grant_at(grants, i)->send), i + 1));
  for (guint i = from_before; i < grants->len; i++)
    grant_at(grants, i)->request = (uint32_t)g_array_index(requests, int64_t, i - from_before);
  return true;
}

/* A manager with its own list of jobs need not wait for a release that only let it give out the next. */
static void mark_skippable(const BlScript *script, BlPool pool) {
  const BlPart *part = &script->parts[pool.manager];
  bool leads_to_grant = false;
  for (uint32_t i = part->end; i-- > part->first;) {
    BlStep *step = bl_step(script->steps, i);
    if (step->kind == BL_STEP_SEND)
      leads_to_grant = step->grant != 0;
    if (step->kind == BL_STEP_AWAIT && leads_to_grant && is_of_role(script, step, pool.role))
      step->flags |= BL_STEP_MAY_SKIP;
    /* The exit of a worker that has answered is no sign that the manager wanted more. */
    leads_to_grant &= !(step->flags & BL_STEP_FOLLOWS_WAIT) || !step->grant;
  }
}

/* A reply gives no job, even if its call was from before the recording. */
static bool may_give_a_job(const BlScript *script, const BlStep *step) {
  return step->kind == BL_STEP_SEND && step->link && !step->request &&
         bl_step(script->steps, step->link)->role != BL_ROLE_REPLY;
}

static void find_dispatching(BlScript *script, uint32_t manager, GHashTable *open, GArray *grants) {
  const BlPart *part = &script->parts[manager];
  BlMajority role = {0};
  uint32_t sends = 0, spawns = 0;
  for (uint32_t i = part->first; i < part->end; i++) {
    const BlStep *step = bl_step(script->steps, i);
    if (may_give_a_job(script, step) && step->peer)
      bl_majority_add(&role, (BlMajority){script->roles->of_actor[step->peer], 1});
  }
  uint32_t members = bl_role(script->roles, role.value)->members;
  for (uint32_t i = part->first; members > 1 && i < part->end; i++) {
    const BlStep *step = bl_step(script->steps, i);
    gpointer peer = GUINT_TO_POINTER(step->peer), send = NULL;
    if (!is_of_role(script, step, role.value))
      continue;
    if (may_give_a_job(script, step)) {
      sends += !(step->flags & BL_STEP_IS_SPAWN);
      g_hash_table_insert(open, peer, GUINT_TO_POINTER(i));
    } else if (has_sender(step) && g_hash_table_steal_extended(open, peer, NULL, &send)) {
      spawns += (bl_step(script->steps, GPOINTER_TO_UINT(send))->flags & BL_STEP_IS_SPAWN) != 0;
      g_array_append_vals(grants, &(BlGrant){0, GPOINTER_TO_UINT(send), i, 0}, 1);
    }
  }
  Use use = measure_use(script, grants);
  if (use.size < 2 || grants->len < 2 * use.size || grants->len + 2 * use.size < sends - sends / 10)
    return;
  BlPool pool = {manager, role.value, use.size, .spawns = spawns > grants->len / 2,
                 .is_bound = use.refills >= grants->len / 4};
  bool has_requests = match_requests(script, pool, grants);
  add_pool(script, pool, grants);
  if (!has_requests)
    mark_skippable(script, pool);
}

void bl_script_find_pools(BlScript *script) {
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++) {
    const BlPart *part = &script->parts[id];
    if (part->end - part->first < 2 * FEWEST_GRANTS ||
        bl_id_set_has(script->roles->actor_list->of_the_vm, id))
      continue;
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) grants = g_array_new(FALSE, FALSE, sizeof(BlGrant));
    if (part->is_server && find_lending(script, id, open, grants))
      continue;
    g_hash_table_remove_all(open);
    find_dispatching(script, id, open, g_array_set_size(grants, 0));
  }
}

const BlPool *bl_script_find_pool(const BlScript *script, uint32_t process) {
  for (guint i = 0; i < script->pools->len; i++)
    if (bl_pool_has(script, &g_array_index(script->pools, BlPool, i), process))
      return &g_array_index(script->pools, BlPool, i);
  return NULL;
}
