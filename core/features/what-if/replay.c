/* A discrete-event simulation. A job takes an instance of its process, and then turns on its node's
 * schedulers, which share one run queue. */
#include "core/features/what-if/simulation.h"

#include <math.h>

/* Timers of no importance go on to the end of any recording. So the bulk ends once this share of the work and
 * of the messages is done, and nothing is under way but waits of a millisecond or more. */
#define BULK_SHARE 0.98

/* What a message costs more when it goes from one scheduler to another: usually, and where each wakes a
 * scheduler or meets a lock. docs/reference/what-if.md has the method. */
#define CROSSING_NS 700.0
#define SLOW_CROSSING_NS 5000.0

enum { MOST_TRIES = 4, EVENTS_PER_CHECK = 1 << 16 };

typedef enum { RUN, WAKE, WAKE_SOON, ARRIVE, ALLOW } EventKind;

typedef struct {
  int64_t time_ns;
  uint64_t order;
  uint32_t subject; /* a job; of an arrival, its receive */
  uint32_t cause;
  EventKind kind;
} Event;

typedef struct {
  uint32_t schedulers, idle;
  int64_t switch_ns;
  double local_share;
  double busy_ns;
  BlQueue runnable;
} Node;

typedef struct {
  BlSimulation base;
  BlReplay *replay;
  Node *nodes;
  GArray *events; /* a binary heap */
  uint64_t order;
  int64_t now_ns;
  int64_t drawn_ns; /* The columns hold what ran before this. */
  uint32_t running;
  uint32_t under_way; /* short waits, dirty runs, and messages between nodes */
  uint32_t jobs_left;
  uint8_t *has_arrived;      /* by step */
  uint32_t *next_grant;      /* by id */
  int64_t *born_ns;          /* by process */
  int64_t work_ns, messages; /* of the steps that have been passed, but for those of bystanders */
  int64_t recorded_ns;       /* when the latest of all passed steps ended in the recording */
  uint32_t last_step;
  bool has_ended_bulk;
} Player;

static bool is_earlier(const Event *a, const Event *b) {
  return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->order < b->order;
}

static void push(Player *player, int64_t after_ns, EventKind kind, uint32_t subject, uint32_t cause) {
  Event event = {MIN(player->now_ns + CLAMP(after_ns, 0, BL_TIME_MAX), BL_TIME_MAX), player->order++, subject,
                 cause, kind};
  Event *heap = (Event *)g_array_append_val(player->events, event)->data;
  guint place = player->events->len - 1;
  for (; place > 0 && is_earlier(&event, &heap[(place - 1) / 2]); place = (place - 1) / 2)
    heap[place] = heap[(place - 1) / 2];
  heap[place] = event;
  player->under_way += kind == WAKE_SOON || kind == ARRIVE;
}

static Event pop(Player *player) {
  Event *heap = (Event *)player->events->data;
  Event first = heap[0];
  guint count = --player->events->len, place = 0;
  for (guint child; (child = 2 * place + 1) < count; place = child) {
    child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
    if (!is_earlier(&heap[child], &heap[count]))
      break;
    heap[place] = heap[child];
  }
  heap[place] = heap[count];
  player->under_way -= first.kind == WAKE_SOON || first.kind == ARRIVE;
  return first;
}

static BlJobState *job_at(const Player *player, uint32_t id) {
  return bl_simulation_job(&player->base, id);
}

static void enqueue(Player *player, BlQueue *queue, uint32_t id) {
  job_at(player, id)->next = 0;
  *(queue->head ? &job_at(player, queue->tail)->next : &queue->head) = id;
  queue->tail = id;
}

static uint32_t dequeue(Player *player, BlQueue *queue) {
  uint32_t id = queue->head;
  queue->head = job_at(player, id)->next;
  return id;
}

static Node *node_of(const Player *player, const BlJobState *job) {
  return &player->nodes[player->base.script->roles->actor_list->actors[job->process].node];
}

static void draw_running(Player *player) {
  BlReplay *replay = player->replay;
  while (player->now_ns / BL_REPLAY_COLUMNS >= replay->column_ns) {
    for (size_t i = 0; i < BL_REPLAY_COLUMNS; i++)
      replay->running[i] =
          i < BL_REPLAY_COLUMNS / 2 ? (replay->running[2 * i] + replay->running[2 * i + 1]) / 2 : 0;
    replay->column_ns *= 2;
  }
  while (player->drawn_ns < player->now_ns) {
    int64_t column = player->drawn_ns / replay->column_ns;
    int64_t until_ns = MIN((column + 1) * replay->column_ns, player->now_ns);
    replay->running[column] +=
        (float)player->running * (float)(until_ns - player->drawn_ns) / (float)replay->column_ns;
    player->drawn_ns = until_ns;
  }
}

static void schedule_in(Player *player, Node *node, uint32_t id) {
  BlJobState *job = job_at(player, id);
  int64_t switch_ns = job->left_ns > 0 ? 0 : node->switch_ns;
  job->slice_ns = player->base.script->parts[job->process].slice_ns;
  node->busy_ns += (double)switch_ns;
  push(player, switch_ns, RUN, id, 0);
}

static void make_runnable(Player *player, uint32_t id) {
  Node *node = node_of(player, job_at(player, id));
  if (node->idle == 0) {
    enqueue(player, &node->runnable, id);
    return;
  }
  draw_running(player);
  node->idle--;
  player->running++;
  schedule_in(player, node, id);
}

static void schedule_out(Player *player, Node *node) {
  if (node->runnable.head) {
    schedule_in(player, node, dequeue(player, &node->runnable));
    return;
  }
  draw_running(player);
  node->idle++;
  player->running--;
}

static BlMailbox *mailbox_of(const Player *player, const BlJobState *job) {
  return &g_array_index(player->base.mailboxes, BlMailbox, job->mailbox);
}

static void allow(Player *player, uint32_t id, uint32_t cause) {
  BlJobState *job = job_at(player, id);
  BlMailbox *mailbox = mailbox_of(player, job);
  job->cause = cause;
  if (--job->awaited > 0)
    return;
  if (mailbox->idle > 0 && mailbox->idle--)
    make_runnable(player, id);
  else
    enqueue(player, &mailbox->jobs, id);
}

static void deliver(Player *player, uint32_t send);

static void hand_out(Player *player, BlPoolState *pool, uint32_t cause) {
  while (pool->free > 0 && pool->grants.head) {
    uint32_t send = g_array_index(player->base.script->grants, BlGrant, pool->grants.head - 1).send;
    pool->grants.head = player->next_grant[pool->grants.head];
    pool->free--;
    player->base.passed_ns[send] = player->now_ns;
    player->base.causes[send] = cause;
    deliver(player, send);
  }
}

static void ask_pool(Player *player, uint32_t step, uint32_t cause) {
  uint32_t id = player->base.steps[step].grant;
  BlPoolState *pool = &player->base.pools[bl_simulation_grant(&player->base, step)->pool];
  *(pool->grants.head ? &player->next_grant[pool->grants.tail] : &pool->grants.head) = id;
  pool->grants.tail = id;
  hand_out(player, pool, cause);
}

/* A pool acts as soon as a request or a release arrives. Its manager does its own work beside that. */
static void arrive(Player *player, uint32_t receive, uint32_t send) {
  const BlGrant *grant = bl_simulation_grant(&player->base, receive);
  uint32_t id = player->base.job_of[receive];
  player->has_arrived[receive] = true;
  if (id && job_at(player, id)->awaited > 0) {
    allow(player, id, send);
  } else if (id) {
    job_at(player, id)->cause = send;
    make_runnable(player, id);
  }
  if (grant && grant->request == receive)
    ask_pool(player, receive, send);
  else if (grant && ++player->base.pools[grant->pool].free)
    hand_out(player, &player->base.pools[grant->pool], send);
}

static void deliver(Player *player, uint32_t send) {
  const BlStep *steps = player->base.steps;
  for (uint32_t receive = steps[send].link; receive;
       receive = steps[send].flags & BL_STEP_IS_EXIT ? steps[receive].next : 0) {
    player->messages += !player->base.script->parts[steps[receive].peer].is_bystander;
    if (steps[receive].delay_ns > 0 || steps[send].grant)
      push(player, steps[receive].delay_ns, ARRIVE, receive, send);
    else
      arrive(player, receive, send);
  }
}

/* How long from now a wait lasts. A process's clock starts at its birth. */
static int64_t find_wait_ns(const Player *player, const BlJobState *job, const BlStep *step) {
  const BlSimulation *simulation = &player->base;
  const float *scale = simulation->conditions->scale;
  if (step->kind == BL_STEP_DIRTY)
    return (int64_t)MIN((double)step->delay_ns * (scale ? scale[job->process] : 1), 1e18);
  if (step->kind == BL_STEP_DELAY)
    return step->delay_ns;
  int64_t age_ns = step->time_ns - simulation->steps[simulation->script->parts[job->process].first].time_ns;
  return player->born_ns[job->process] + (int64_t)MIN((double)age_ns / simulation->conditions->load, 1e18) -
         player->now_ns;
}

static bool must_await(const Player *player, uint32_t index) {
  const BlStep *step = &player->base.steps[index];
  if (!bl_step_is_receive(step) || !step->link || player->has_arrived[index])
    return false;
  /* The exit of a worker follows its release, and goes with that one's pool. */
  uint32_t release = index;
  while (step->flags & BL_STEP_MAY_SKIP && !player->base.steps[release].grant)
    release++;
  return !(step->flags & BL_STEP_MAY_SKIP) || !bl_simulation_grant(&player->base, release);
}

static bool must_wait(Player *player, uint32_t id) {
  BlJobState *job = job_at(player, id);
  const BlStep *step = &player->base.steps[job->step];
  if (must_await(player, job->step)) {
    player->base.job_of[job->step] = id;
    return true;
  }
  if (job->is_woken || step->kind < BL_STEP_DELAY || step->kind > BL_STEP_DIRTY)
    return false;
  int64_t wait_ns = find_wait_ns(player, job, step);
  if (wait_ns <= 0)
    return false;
  job->cause = step->kind == BL_STEP_CLOCK ? 0 : job->cause;
  push(player, wait_ns, step->kind == BL_STEP_DIRTY || wait_ns < BL_MILLISECOND_NS ? WAKE_SOON : WAKE, id, 0);
  return job->is_woken = true;
}

/* A sender is as likely to be on one busy scheduler as on another. The recorded work has the cost of the
 * crossings that there were, so this is the difference. */
static double find_crossing_ns(const Player *player, const BlJobState *job, const BlStep *step) {
  const Node *node = node_of(player, job);
  if (!bl_step_is_receive(step) || !step->link || player->base.conditions->is_traced)
    return 0;
  double crossings = node->local_share - 1.0 / MAX(node->schedulers - node->idle, 1);
  player->replay->crossing_doubt_ns += fabs(crossings) * (SLOW_CROSSING_NS - CROSSING_NS);
  return crossings * (player->base.conditions->has_slow_crossings ? SLOW_CROSSING_NS : CROSSING_NS);
}

static void pass_step(Player *player, uint32_t id) {
  BlSimulation *simulation = &player->base;
  BlJobState *job = job_at(player, id);
  uint32_t index = job->step++;
  const BlStep *step = &simulation->steps[index];
  const BlGrant *grant = step->kind == BL_STEP_SEND ? bl_simulation_grant(simulation, index) : NULL;
  double work_ns =
      step->work_ns * bl_simulation_scale(simulation, job->process) + find_crossing_ns(player, job, step);
  job->left_ns = (int64_t)CLAMP(work_ns, 0, 1e18);
  job->is_woken = false;
  player->work_ns += simulation->script->parts[job->process].is_bystander ? 0 : step->work_ns;
  player->recorded_ns = MAX(player->recorded_ns, step->time_ns + step->work_ns);
  if (grant && !grant->request)
    ask_pool(player, index, job->cause);
  if (grant)
    return;
  simulation->passed_ns[index] = player->now_ns;
  simulation->causes[index] = job->cause;
  job->cause = index;
  if (step->kind == BL_STEP_SEND)
    deliver(player, index);
  if (step->kind == BL_STEP_JOB && step->flags & BL_STEP_IS_SPAWN)
    player->born_ns[job->process] = player->now_ns;
  if (id + 1 < simulation->jobs->len && job_at(player, id + 1)->follows_start) {
    job_at(player, id + 1)->follows_start = false;
    allow(player, id + 1, index);
  }
}

/* Gives the job that its instance goes on with, or 0. */
static uint32_t finish(Player *player, uint32_t id) {
  const BlJobState *job = job_at(player, id);
  BlMailbox *mailbox = mailbox_of(player, job);
  player->jobs_left--;
  if (id + 1 < player->base.jobs->len && job_at(player, id + 1)->follows_end)
    allow(player, id + 1, job->cause);
  for (uint32_t next = job->edge; next;) {
    const BlEdge *edge = &g_array_index(player->base.edges, BlEdge, next);
    if (edge->delay_ns > 0)
      push(player, edge->delay_ns, ALLOW, edge->job, job->cause);
    else
      allow(player, edge->job, job->cause);
    next = edge->next;
  }
  uint32_t next = dequeue(player, &mailbox->jobs);
  mailbox->idle += !next;
  if (next)
    job_at(player, next)->cause = job->cause;
  return next;
}

/* False if the job has to leave its scheduler, or something else happens before its work is done. */
static bool work(Player *player, Node *node, uint32_t id) {
  BlJobState *job = job_at(player, id);
  if (job->slice_ns == 0 && node->runnable.head) {
    enqueue(player, &node->runnable, id);
    schedule_out(player, node);
    return false;
  }
  if (job->slice_ns == 0)
    job->slice_ns = player->base.script->parts[job->process].slice_ns;
  int64_t work_ns = MIN(job->left_ns, job->slice_ns);
  job->left_ns -= work_ns;
  job->slice_ns -= work_ns;
  node->busy_ns += (double)work_ns;
  if (player->events->len > 0 &&
      g_array_index(player->events, Event, 0).time_ns <= player->now_ns + work_ns) {
    push(player, work_ns, RUN, id, 0);
    return false;
  }
  player->now_ns = MIN(player->now_ns + work_ns, BL_TIME_MAX);
  return true;
}

static void run(Player *player, uint32_t id) {
  Node *node = node_of(player, job_at(player, id));
  while (id) {
    BlJobState *job = job_at(player, id);
    if (job->cause && !player->base.script->parts[job->process].is_bystander)
      player->last_step = job->cause;
    if (job->left_ns > 0) {
      if (!work(player, node, id))
        return;
    } else if (job->step == job->end) {
      id = finish(player, id);
      if (id && node_of(player, job_at(player, id)) != node) {
        make_runnable(player, id);
        break;
      }
      job_at(player, id)->slice_ns = job->slice_ns;
    } else if (must_wait(player, id)) {
      break;
    } else {
      pass_step(player, id);
    }
  }
  schedule_out(player, node);
}

/* A job that nothing recorded began arrives when it did, or sooner if it is load from outside. */
static void start_jobs(Player *player) {
  const BlScript *script = player->base.script;
  for (uint32_t id = 1; id < player->base.jobs->len; id++) {
    BlJobState *job = job_at(player, id);
    const BlStep *step = &player->base.steps[job->step];
    double load = step->flags & (BL_STEP_IS_OUTSIDE | BL_STEP_IS_SPAWN) ? player->base.conditions->load : 1;
    if (job->awaited > job->follows_end || step->link || !(step->flags & BL_STEP_IS_BY_CLOCK))
      continue;
    job->awaited++;
    push(player, (int64_t)MIN((double)(step->time_ns - script->span.from_ns) / load, 1e18), ALLOW, id, 0);
  }
}

static void end_bulk(Player *player) {
  BlReplay *replay = player->replay;
  double utilisation = 0;
  for (uint32_t id = 0; id < player->base.script->n_nodes; id++) {
    const Node *node = &player->nodes[id];
    utilisation = MAX(utilisation, node->busy_ns / node->schedulers / (double)MAX(player->now_ns, 1));
  }
  replay->bulk_ns = player->now_ns;
  replay->recorded_bulk_ns = player->recorded_ns - player->base.script->span.from_ns;
  bl_simulation_find_limit(&player->base, player->last_step, utilisation, replay);
  player->has_ended_bulk = true;
}

static void play_events(Player *player, GCancellable *cancellable) {
  const BlScript *script = player->base.script;
  for (uint64_t count = 1; player->events->len > 0; count++) {
    if (count % EVENTS_PER_CHECK == 0 && g_cancellable_is_cancelled(cancellable))
      return;
    Event event = pop(player);
    player->now_ns = event.time_ns;
    if (event.kind == RUN)
      run(player, event.subject);
    else if (event.kind == ARRIVE)
      arrive(player, event.subject, event.cause);
    else if (event.kind == ALLOW)
      allow(player, event.subject, event.cause);
    else
      make_runnable(player, event.subject);
    if (player->running + player->under_way == 0 && !player->has_ended_bulk &&
        (double)player->work_ns >= BULK_SHARE * (double)script->awaited_work_ns &&
        (double)player->messages >= BULK_SHARE * (double)script->awaited_messages)
      end_bulk(player);
  }
}

static BlLatency measure_requests(const BlSimulation *simulation) {
  g_autoptr(GArray) times = bl_times_new();
  for (guint i = 0; i < simulation->script->requests->len; i++) {
    BlScriptRequest request = g_array_index(simulation->script->requests, BlScriptRequest, i);
    int64_t latency_ns = simulation->passed_ns[request.end] - simulation->passed_ns[request.begin];
    if (request.begin && request.end && latency_ns >= 0)
      g_array_append_val(times, latency_ns);
  }
  return bl_latency_of(times);
}

static Node *new_nodes(const BlScript *script, const BlConditions *conditions) {
  Node *nodes = g_new0(Node, script->n_nodes);
  for (uint32_t id = 0; id < script->n_nodes; id++) {
    const BlScriptNode *node = &script->nodes[id];
    nodes[id].schedulers = nodes[id].idle =
        conditions->schedulers ? conditions->schedulers : node->schedulers;
    nodes[id].switch_ns = bl_simulation_switch_ns(conditions, node);
    nodes[id].local_share = node->local_share;
  }
  return nodes;
}

/* A server that takes its requests in another order can end up waiting for something that only a later one
 * brings. Those that are stuck so are added to `ordered`. */
static void play_once(const BlScript *script, const BlConditions *conditions, BlIdSet *ordered,
                      BlReplay *replay, GCancellable *cancellable) {
  guint steps = script->steps->len;
  g_autoptr(GArray) jobs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(BlJobState)), 1);
  g_autoptr(GArray) edges = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(BlEdge)), 1);
  g_autoptr(GArray) mailboxes = g_array_new(FALSE, FALSE, sizeof(BlMailbox));
  g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(Event));
  g_autofree BlPoolState *pools = g_new0(BlPoolState, script->pools->len + 1);
  g_autofree uint32_t *job_of = g_new0(uint32_t, steps);
  g_autofree uint32_t *causes = g_new0(uint32_t, steps);
  g_autofree int64_t *passed_ns = g_new0(int64_t, steps);
  g_autofree uint8_t *has_arrived = g_new0(uint8_t, steps);
  g_autofree uint32_t *next_grant = g_new0(uint32_t, script->grants->len + 1);
  g_autofree int64_t *born_ns = g_new0(int64_t, bl_script_count_actors(script));
  g_autofree Node *nodes = new_nodes(script, conditions);
  Player player = {{script, conditions, bl_step(script->steps, 0), jobs, edges, mailboxes, pools, ordered,
                    job_of, causes, passed_ns},
                   replay,
                   nodes,
                   events,
                   .has_arrived = has_arrived,
                   .next_grant = next_grant,
                   .born_ns = born_ns};
  *replay = (BlReplay){.column_ns = 1};
  bl_simulation_plan(&player.base);
  player.jobs_left = jobs->len - 1;
  start_jobs(&player);
  play_events(&player, cancellable);
  replay->is_stuck = player.jobs_left > 0;
  replay->end_ns = player.now_ns;
  replay->latency = measure_requests(&player.base);
  if (!player.has_ended_bulk)
    end_bulk(&player);
  for (uint32_t id = 1; replay->is_stuck && id < jobs->len; id++)
    if (mailbox_of(&player, job_at(&player, id))->jobs.head)
      bl_id_set_put(ordered, job_at(&player, id)->process, true);
}

BlReplay bl_replay_play(const BlScript *script, const BlConditions *conditions, GCancellable *cancellable) {
  g_autoptr(BlIdSet) ordered = bl_id_set_new();
  BlReplay replay = {.is_stuck = true};
  for (int tries = 0; replay.is_stuck && tries < MOST_TRIES && !g_cancellable_is_cancelled(cancellable);
       tries++)
    play_once(script, conditions, ordered, &replay, cancellable);
  return replay;
}
