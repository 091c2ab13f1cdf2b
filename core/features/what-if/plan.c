/* Makes the jobs of a replay, and says which mailbox each goes to and what it has to wait for. */
#include "core/features/what-if/simulation.h"

#include <math.h>

/* With fewer, a process's jobs are its setting up and its stopping. */
enum { FEWEST_JOBS_SHARED = 4 };

typedef struct {
  uint32_t mailbox; /* 0 for one of its own */
  uint32_t pieces;  /* into which a client is cut; 0 if its jobs are shared as they are */
} Share;

static const BlPool *pool_at(const BlScript *script, guint index) {
  return &g_array_index(script->pools, BlPool, index);
}

bool bl_replay_can_share(const BlScript *script, uint32_t process) {
  const BlPart *part = &script->parts[process];
  return part->jobs >= FEWEST_JOBS_SHARED || part->cuts >= FEWEST_JOBS_SHARED ||
         bl_script_find_pool(script, process);
}

static uint32_t add_mailbox(BlSimulation *simulation, uint32_t instances) {
  return g_array_append_vals(simulation->mailboxes, &(BlMailbox){.idle = instances}, 1)->len - 1;
}

/* The pool that a change names, by its manager or by its workers, takes the change. */
static void plan_pool(BlSimulation *simulation, guint index, Share *shares, bool *is_taken) {
  const BlScript *script = simulation->script;
  const BlPool *pool = pool_at(script, index);
  uint32_t size = pool->is_bound ? pool->size : 0;
  for (guint i = 0; i < simulation->conditions->n_sharings; i++) {
    const BlSharing *sharing = &simulation->conditions->sharings[i];
    if (bl_pool_has(script, pool, bl_id_set_next(sharing->members, 0))) {
      size = sharing->instances;
      is_taken[i] = true;
    }
  }
  simulation->pools[index] = (BlPoolState){.size = size, .free = size};
  uint32_t mailbox = size && pool->role && !pool->spawns ? add_mailbox(simulation, size) : 0;
  for (uint32_t id = 1; mailbox && id < bl_script_count_actors(script); id++)
    if (script->roles->of_actor[id] == pool->role && id != pool->manager)
      shares[id] = (Share){mailbox, 0};
}

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b) {
  return b ? greatest_common_divisor(b, a % b) : a;
}

/* Clients are cut into as many pieces as the instances can share evenly. */
static void share_among(BlSimulation *simulation, const BlIdSet *members, uint32_t instances, Share *shares) {
  uint32_t mailbox = add_mailbox(simulation, instances);
  uint32_t pieces = instances / greatest_common_divisor(bl_id_set_count(members), instances);
  for (uint32_t id = 0; (id = bl_id_set_next(members, id));) {
    const BlPart *part = &simulation->script->parts[id];
    bool is_cut = part->is_client || (part->jobs < FEWEST_JOBS_SHARED && part->cuts >= FEWEST_JOBS_SHARED);
    if (is_cut || part->jobs >= FEWEST_JOBS_SHARED)
      shares[id] = (Share){mailbox, is_cut ? MIN(pieces, part->cuts - 1) : 0};
  }
}

/* More load is more clients of each role. */
static void plan_clients(BlSimulation *simulation, Share *shares) {
  const BlScript *script = simulation->script;
  for (uint32_t first = 1; first < bl_script_count_actors(script); first++) {
    if (!script->parts[first].is_client || shares[first].mailbox)
      continue;
    g_autoptr(BlIdSet) clients = bl_id_set_new();
    for (uint32_t id = first; id < bl_script_count_actors(script); id++)
      if (script->parts[id].is_client && script->roles->of_actor[id] == script->roles->of_actor[first])
        bl_id_set_put(clients, id, true);
    double instances = round(bl_id_set_count(clients) * simulation->conditions->load);
    share_among(simulation, clients, (uint32_t)CLAMP(instances, 1, G_MAXINT), shares);
  }
}

static void add_edge(BlSimulation *simulation, uint32_t from, uint32_t to, int64_t delay_ns) {
  BlEdge edge = {delay_ns, to, bl_simulation_job(simulation, from)->edge};
  bl_simulation_job(simulation, from)->edge = simulation->edges->len;
  bl_simulation_job(simulation, to)->awaited++;
  g_array_append_val(simulation->edges, edge);
}

/* It takes the rest of the steps of the job before it. */
static uint32_t add_job(BlSimulation *simulation, uint32_t process, uint32_t step, uint32_t mailbox) {
  uint32_t id = simulation->jobs->len;
  const BlPart *part = &simulation->script->parts[process];
  if (step > part->first)
    bl_simulation_job(simulation, id - 1)->end = step;
  BlJobState job = {.step = step,
                    .end = part->end,
                    .process = process,
                    .mailbox = mailbox,
                    .awaited = bl_step_is_receive(&simulation->steps[step]) && simulation->steps[step].link};
  g_array_append_val(simulation->jobs, job);
  return simulation->job_of[step] = id;
}

/* What comes before the first cut and after the last is done once, by the process itself. */
static void cut_client(BlSimulation *simulation, uint32_t process, Share share) {
  const BlPart *part = &simulation->script->parts[process];
  uint32_t own = add_mailbox(simulation, 1);
  uint32_t head = add_job(simulation, process, part->first, own);
  for (uint32_t i = part->first, cuts = 0, piece = 0; piece <= share.pieces; i++) {
    if (!(simulation->steps[i].flags & BL_STEP_MAY_CUT) ||
        cuts++ != (uint64_t)piece * (part->cuts - 1) / share.pieces)
      continue;
    uint32_t job = add_job(simulation, process, i, piece++ < share.pieces ? share.mailbox : own);
    add_edge(simulation, head, job, 0);
  }
  for (uint32_t piece = 1; piece <= share.pieces; piece++)
    add_edge(simulation, head + piece, head + share.pieces + 1, 0);
}

static bool begins_job(const BlSimulation *simulation, uint32_t index) {
  const BlStep *step = &simulation->steps[index];
  const BlGrant *grant = step->kind == BL_STEP_AWAIT ? bl_simulation_grant(simulation, step->link) : NULL;
  return step->kind == BL_STEP_JOB || (grant && !pool_at(simulation->script, grant->pool)->lends);
}

/* A job that answers an earlier request comes after it. If a timer or a port began the job, that takes as
 * long from the request as it did. */
static void follow_request(BlSimulation *simulation, uint32_t job, uint32_t reply) {
  uint32_t asked = simulation->job_of[simulation->steps[reply].request];
  const BlStep *first = &simulation->steps[bl_simulation_job(simulation, job)->step];
  if (!asked || asked == job || bl_simulation_grant(simulation, reply))
    return;
  int64_t asked_ns = simulation->steps[bl_simulation_job(simulation, asked)->end - 1].time_ns;
  add_edge(simulation, asked, job, first->flags & BL_STEP_IS_BY_CLOCK ? first->time_ns - asked_ns : 0);
}

static void plan_process(BlSimulation *simulation, uint32_t process, Share share) {
  const BlPart *part = &simulation->script->parts[process];
  bool keeps_order = bl_id_set_has(simulation->ordered, process) || (!part->is_server && !share.mailbox);
  uint32_t mailbox = share.mailbox && !keeps_order ? share.mailbox : add_mailbox(simulation, 1);
  uint32_t id = add_job(simulation, process, part->first, mailbox);
  for (uint32_t i = part->first + 1; i < part->end; i++) {
    const BlStep *step = &simulation->steps[i];
    if (begins_job(simulation, i)) {
      BlJobState *job = bl_simulation_job(simulation, id = add_job(simulation, process, i, mailbox));
      job->follows_end = keeps_order;
      job->follows_start = !keeps_order && !step->link && !(step->flags & BL_STEP_IS_BY_CLOCK);
      job->awaited += job->follows_end || job->follows_start;
    } else if (step->flags & BL_STEP_IS_DEFERRED && !keeps_order) {
      follow_request(simulation, id, i);
    }
  }
}

void bl_simulation_plan(BlSimulation *simulation) {
  const BlScript *script = simulation->script;
  const BlConditions *conditions = simulation->conditions;
  g_autofree Share *shares = g_new0(Share, bl_script_count_actors(script));
  bool is_taken[BL_MOST_CHANGES] = {0};
  add_mailbox(simulation, 0);
  for (guint i = 0; i < script->pools->len; i++)
    plan_pool(simulation, i, shares, is_taken);
  for (guint i = 0; i < conditions->n_sharings; i++)
    if (!is_taken[i])
      share_among(simulation, conditions->sharings[i].members, conditions->sharings[i].instances, shares);
  if (conditions->load != 1)
    plan_clients(simulation, shares);
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++) {
    if (shares[id].pieces)
      cut_client(simulation, id, shares[id]);
    else if (script->parts[id].end)
      plan_process(simulation, id, shares[id]);
  }
}
