/* What a replay's end had to wait for: its critical path, by role. */
#include "core/features/what-if/simulation.h"

/* Schedulers that are so busy are the limit, once the path spends such a share in run queues. */
#define BUSY_SCHEDULERS 0.85
#define QUEUED_SHARE 0.2

typedef struct {
  int64_t time_ns;
  BlLimit limit;
} Share;

static uint32_t find_process(const BlSimulation *simulation, uint32_t step) {
  uint32_t low = 1;
  for (uint32_t high = simulation->jobs->len - 1; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (bl_simulation_job(simulation, middle)->end <= step)
      low = middle + 1;
    else
      high = middle;
  }
  return bl_simulation_job(simulation, low)->process;
}

typedef struct {
  const BlSimulation *simulation;
  Share *roles;
  Share others[BL_LIMIT_POOL + 1];
  uint32_t process; /* of the step that was last asked about */
} Path;

static uint32_t process_of(Path *path, uint32_t step) {
  const BlPart *part = &path->simulation->script->parts[path->process];
  if (step < part->first || step >= part->end)
    path->process = find_process(path->simulation, step);
  return path->process;
}

static void charge(Path *path, uint32_t step, int64_t time_ns) {
  uint32_t process = process_of(path, step);
  Share *share = &path->roles[path->simulation->script->roles->of_actor[process]];
  *share = (Share){share->time_ns + time_ns, {BL_LIMIT_PROCESS, process}};
}

/* Divides the time from a step's cause to the step. */
static void see_stretch(Path *path, uint32_t index, int64_t left_ns) {
  const BlSimulation *simulation = path->simulation;
  const BlStep *step = &simulation->steps[index];
  uint32_t cause = simulation->causes[index];
  if (!cause) {
    path->others[BL_LIMIT_CLOCK].time_ns += left_ns;
    return;
  }
  double work_ns =
      simulation->steps[cause].work_ns * bl_simulation_scale(simulation, process_of(path, cause));
  int64_t own_ns = step->link == cause ? 0 : MIN((int64_t)work_ns, left_ns);
  charge(path, cause, own_ns);
  left_ns -= own_ns;
  int64_t wait_ns = step->kind == BL_STEP_SEND ? 0 : MIN(step->delay_ns, left_ns);
  wait_ns = step->flags & BL_STEP_IS_BY_CLOCK ? left_ns : wait_ns;
  if (step->flags & BL_STEP_IS_OUTSIDE || step->link)
    path->others[BL_LIMIT_OUTSIDE].time_ns += wait_ns;
  else
    charge(path, index, wait_ns);
  path->others[BL_LIMIT_SCHEDULERS].time_ns += left_ns - wait_ns;
}

/* A pool is the limit if most of its grants had to wait for a release. */
static uint32_t find_full_pool(const BlSimulation *simulation, const uint32_t *waits) {
  const BlScript *script = simulation->script;
  for (guint index = 0; index < script->pools->len; index++) {
    uint32_t grants = 0;
    for (guint i = 0; waits[index] && i < script->grants->len; i++)
      grants += g_array_index(script->grants, BlGrant, i).pool == index;
    const BlPool *pool = &g_array_index(script->pools, BlPool, index);
    if (pool->lends && (uint64_t)waits[index] * simulation->pools[index].size * 2 > grants && grants > 0)
      return pool->manager;
  }
  return 0;
}

static int compare_shares(const void *a, const void *b) {
  return BL_COMPARE(((const Share *)b)->time_ns, ((const Share *)a)->time_ns);
}

void bl_simulation_find_limit(const BlSimulation *simulation, uint32_t last, double utilisation,
                              BlReplay *replay) {
  const BlScript *script = simulation->script;
  guint n_roles = MAX(script->roles->all->len, BL_ROLES_ON_PATH);
  g_autofree Share *roles = g_new0(Share, n_roles);
  g_autofree uint32_t *waits = g_new0(uint32_t, script->pools->len + 1);
  Path path = {.simulation = simulation, .roles = roles};
  if (last)
    charge(&path, last, replay->bulk_ns - simulation->passed_ns[last]);
  for (uint32_t index = last; index; index = simulation->causes[index]) {
    uint32_t cause = simulation->causes[index];
    const BlGrant *grant = bl_simulation_grant(simulation, index);
    see_stretch(&path, index, simulation->passed_ns[index] - simulation->passed_ns[cause]);
    if (grant && grant->send == index && simulation->steps[cause].link != grant->request)
      waits[grant->pool]++;
  }
  qsort(roles, n_roles, sizeof *roles, compare_shares);
  for (int i = 0; i < BL_ROLES_ON_PATH; i++)
    replay->on_path[i] = roles[i].time_ns > replay->bulk_ns / 20 ? roles[i].limit.process : 0;
  Share most = roles[0];
  for (BlLimitKind kind = BL_LIMIT_SCHEDULERS; kind < BL_LIMIT_POOL; kind++)
    most = path.others[kind].time_ns > most.time_ns ? (Share){path.others[kind].time_ns, {kind, 0}} : most;
  uint32_t manager = most.limit.kind == BL_LIMIT_CLOCK ? 0 : find_full_pool(simulation, waits);
  bool is_saturated = utilisation >= BUSY_SCHEDULERS && (double)path.others[BL_LIMIT_SCHEDULERS].time_ns >=
                                                            QUEUED_SHARE * (double)replay->bulk_ns;
  replay->limit = is_saturated ? (BlLimit){BL_LIMIT_SCHEDULERS, 0}
                  : manager    ? (BlLimit){BL_LIMIT_POOL, manager}
                               : most.limit;
}
