/* Reads each process's runs as steps, and links every receive to its send. */
#include "core/features/what-if/steps.h"

#include "core/features/budget/event-cost.h"
#include "core/features/requests/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/catalog/code.h"

enum { SHORTEST_SLICE_NS = 10000, EVENTS_OF_A_RUN = 2, EVENTS_OF_A_COLLECTION = 2 };

/* A spawn, or an end of a span: a step that is not stored with its process's runs. */
typedef struct {
  int64_t time_ns;
  uint32_t process;
  uint32_t other; /* the child, or the request's place */
  BlStepKind kind;
} Extra;

typedef struct {
  BlScript *script;
  BlReader *reader;
  BlRuns *runs;
  GArray *extras; /* by process and time */
  guint next_extra;
  int64_t *runs_of_node;
  const BlIdSet *calls; /* the functions that wait for a server's reply */
  /* Of the process that is being read. */
  BlDraft draft;
  int64_t now_ns;
  int64_t events;
} Reading;

static bool add_span(const BlRow *row, gpointer data) {
  Reading *reading = data;
  BlScript *script = reading->script;
  BlSpan span = bl_row_span(row);
  uint64_t process = row->values[BL_SPANS_PROCESS];
  uint64_t ender = row->values[BL_SPANS_ENDER] ? row->values[BL_SPANS_ENDER] : process;
  if (row->values[BL_SPANS_PARENT] || bl_span_outcome(row->values[BL_SPANS_OUTCOME]) > BL_OUTCOME_ERROR ||
      !process || MAX(process, ender) >= bl_script_count_actors(script) ||
      span.from_ns < script->span.from_ns)
    return true;
  const Extra ends[] = {{span.from_ns, (uint32_t)process, script->requests->len, BL_STEP_BEGIN},
                        {span.to_ns, (uint32_t)ender, script->requests->len, BL_STEP_END}};
  g_array_append_vals(reading->extras, ends, 2);
  g_array_set_size(script->requests, script->requests->len + 1);
  return true;
}

static int compare_extras(gconstpointer first, gconstpointer second) {
  const Extra *a = first;
  const Extra *b = second;
  return a->process != b->process ? BL_COMPARE(a->process, b->process) : BL_COMPARE(a->time_ns, b->time_ns);
}

static void list_extras(Reading *reading) {
  const BlActorList *actor_list = reading->draft.actor_list;
  for (uint32_t id = 1; id < actor_list->limit; id++) {
    const BlActor *child = &actor_list->actors[id];
    Extra spawn = {child->start_ns, child->parent, id, BL_STEP_SEND};
    if (!child->is_port && child->parent && bl_span_contains(reading->script->span, child->start_ns))
      g_array_append_val(reading->extras, spawn);
  }
  bl_stream_visit(reading->reader, &bl_spans_stream, reading->script->span, add_span, reading);
  g_array_sort(reading->extras, compare_extras);
}

static BlStep *last_step(const Reading *reading) {
  return bl_step(reading->draft.steps, reading->draft.steps->len - 1);
}

/* Times never go back, so that steps can be found by them. */
static void add_step(Reading *reading, BlStep step) {
  step.time_ns = MAX(step.time_ns, last_step(reading)->time_ns);
  g_array_append_val(reading->draft.steps, step);
}

static void work_until(Reading *reading, int64_t time_ns) {
  while (reading->now_ns < time_ns) {
    BlStep *step = last_step(reading);
    int64_t work_ns = MIN(time_ns - reading->now_ns, (int64_t)UINT32_MAX - step->work_ns);
    step->work_ns += (uint32_t)work_ns;
    reading->now_ns += work_ns;
    reading->draft.part->work_ns += work_ns;
    if (reading->now_ns < time_ns)
      add_step(reading, (BlStep){reading->now_ns, .kind = BL_STEP_WORK});
  }
}

static void add_extras_until(Reading *reading, int64_t time_ns, int64_t run_end_ns) {
  for (; reading->next_extra < reading->extras->len; reading->next_extra++) {
    const Extra *extra = &g_array_index(reading->extras, Extra, reading->next_extra);
    if (extra->process > reading->draft.process ||
        (extra->process == reading->draft.process && extra->time_ns > time_ns))
      break;
    if (extra->process < reading->draft.process)
      continue;
    bool is_spawn = extra->kind == BL_STEP_SEND;
    work_until(reading, MIN(extra->time_ns, run_end_ns));
    add_step(reading, (BlStep){extra->time_ns, .peer = is_spawn ? extra->other : 0,
                               .label = is_spawn ? 0 : extra->other, .flags = is_spawn ? BL_STEP_IS_SPAWN : 0,
                               .kind = extra->kind});
    reading->events += 2;
  }
}

static bool is_process(const Reading *reading, uint32_t id) {
  return id && !reading->draft.actor_list->actors[id].is_port;
}

/* The reply to a call from before the recording is stored as a plain message, and would pass for a request.
 */
static BlMessageRole find_role(const Reading *reading, const BlRun *run, const BlRunMessage *message) {
  bool is_reply = message->is_receive && message->role == BL_ROLE_PLAIN &&
                  bl_id_set_has(reading->calls, run->function) &&
                  g_strcmp0(bl_reader_get_label(reading->reader, message->label), "reply") == 0;
  return is_reply && is_process(reading, message->peer) ? BL_ROLE_REPLY : message->role;
}

static void add_message(Reading *reading, const BlRun *run, const BlRunMessage *message) {
  BlStep step = {message->time_ns, .peer = is_process(reading, message->peer) ? message->peer : 0,
                 .label = message->label, .kind = message->is_receive ? BL_STEP_RECEIVE : BL_STEP_SEND,
                 .role = find_role(reading, run, message)};
  if (message->is_receive) {
    bool is_exit = message->sent_ns == BL_UNKNOWN && (step.role == BL_ROLE_DOWN || step.role == BL_ROLE_EXIT);
    step.sent_ns = is_exit ? reading->draft.actor_list->actors[step.peer].end_ns : message->sent_ns;
    step.flags = is_exit ? BL_STEP_IS_EXIT : 0;
    step.peer = step.sent_ns == BL_UNKNOWN || step.sent_ns > message->time_ns ? 0 : step.peer;
  }
  if (step.peer || step.role == BL_ROLE_GEN_CALL || step.role == BL_ROLE_REPLY)
    add_step(reading, step);
}

/* Its role says what ended it, and its peer who did. */
static void add_wait(Reading *reading, const BlRun *run, BlSpan wait) {
  bool is_by_process =
      (run->wake == BL_WAKE_MESSAGE || run->wake == BL_WAKE_EXIT) && is_process(reading, run->cause.waker);
  bool is_by_timer = run->cause.cause == BL_CAUSE_TIMER;
  bool is_outside = !is_by_process && !run->is_sleep && run->wake != BL_WAKE_UNKNOWN && !is_by_timer;
  add_step(reading,
           (BlStep){wait.to_ns, .delay_ns = bl_span_length(wait),
                    .peer = is_by_process ? run->cause.waker : 0, .function = run->function,
                    .flags = (run->is_sleep ? BL_STEP_IS_SLEEP : 0) | (is_outside ? BL_STEP_IS_OUTSIDE : 0),
                    .kind = BL_STEP_WAIT, .role = is_by_timer ? BL_ROLE_TIMER : BL_ROLE_PLAIN});
}

static void add_run(Reading *reading, const BlRun *run) {
  BlSpan span = reading->script->span;
  BlSpan wait = bl_span_clip(run->wait, span);
  BlSpan running = bl_span_clip(run->running, span);
  if (run->running.from_ns >= span.to_ns || (run->is_last && !run->is_traced))
    return;
  if (bl_span_length(wait) > 0)
    add_wait(reading, run, wait);
  reading->now_ns = running.from_ns;
  if (run->scheduler == BL_DIRTY_SCHEDULER) {
    add_step(reading, (BlStep){running.from_ns, .delay_ns = bl_span_length(running), .kind = BL_STEP_DIRTY});
    reading->now_ns = running.to_ns;
  }
  for (guint i = 0; i < run->messages->len; i++) {
    const BlRunMessage *message = bl_run_message(run, i);
    if (!bl_span_contains(span, message->time_ns))
      continue;
    add_extras_until(reading, message->time_ns, running.to_ns);
    work_until(reading, message->time_ns);
    add_message(reading, run, message);
  }
  add_extras_until(reading, running.to_ns, running.to_ns);
  work_until(reading, running.to_ns);
  /* Half of the cost of the events at a run's ends falls between the runs. */
  reading->events +=
      EVENTS_OF_A_RUN / 2 + run->messages->len + EVENTS_OF_A_COLLECTION * run->collections->len;
  reading->script->end_ns = MAX(reading->script->end_ns, running.to_ns);
}

static void read_runs(Reading *reading, const BlActor *process) {
  int64_t last_run_ns = 0, longest_ns = 0, preempted_ns = 0, preemptions = 0;
  bl_runs_open(reading->runs, process, reading->script->span);
  for (const BlRun *run; (run = bl_runs_next(reading->runs));) {
    if (run->cause.cause == BL_CAUSE_PREEMPTION && last_run_ns > 0) {
      preempted_ns += last_run_ns;
      preemptions++;
    }
    last_run_ns = bl_span_length(run->running);
    longest_ns = MAX(longest_ns, last_run_ns);
    reading->runs_of_node[process->node] += last_run_ns > 0;
    add_run(reading, run);
  }
  /* A few preemptions are of runs that had been long, and say little about the rest. */
  int64_t slice_ns = preemptions ? preempted_ns / preemptions : MAX(longest_ns, BL_MILLISECOND_NS);
  reading->draft.part->preemptions = preemptions;
  reading->draft.part->slice_ns = MAX(slice_ns, SHORTEST_SLICE_NS);
}

static void read_process(Reading *reading, const BlActor *process) {
  BlScript *script = reading->script;
  BlDraft *draft = &reading->draft;
  BlPart *part = draft->part = &script->parts[draft->process = process->id];
  bool is_born = bl_span_contains(script->span, process->start_ns);
  int64_t start_ns = is_born ? process->start_ns : script->span.from_ns;
  BlStep birth = {start_ns, .sent_ns = start_ns, .flags = BL_STEP_IS_SPAWN | BL_STEP_IS_BY_CLOCK,
                  .peer = is_born && is_process(reading, process->parent) ? process->parent : 0,
                  .kind = BL_STEP_JOB};
  g_array_append_val(g_array_set_size(draft->steps, 0), birth);
  reading->events = 0;
  read_runs(reading, process);
  add_extras_until(reading, BL_TIME_MAX, 0);
  if (bl_span_contains(script->span, process->end_ns))
    add_step(reading, (BlStep){process->end_ns, .flags = BL_STEP_IS_EXIT, .kind = BL_STEP_SEND});
  if (draft->steps->len == 1 && part->work_ns == 0)
    return;
  const BlNode *node = bl_recording_node(bl_reader_get_recording(reading->reader), process->node);
  part->tracer_share = MIN((double)(reading->events * bl_event_cost_ns(node)) / (double)MAX(part->work_ns, 1),
                           BL_LARGEST_TRACER_SHARE);
  script->work_ns += part->work_ns;
  bl_draft_explain_waits(draft);
  bl_draft_find_pace(draft);
  part->first = script->steps->len;
  bl_draft_append_jobs(draft, script->steps);
  /* The check has to know when its last work ended, if that took several runs. */
  const BlStep *last = bl_step(script->steps, script->steps->len - 1);
  BlStep end = {MAX(reading->now_ns, last->time_ns), .kind = BL_STEP_WORK};
  if (last->work_ns > part->slice_ns)
    g_array_append_val(script->steps, end);
  part->end = script->steps->len;
}

/* The send at that time, or failing that the last one before it. */
static uint32_t find_send(const BlScript *script, const BlStep *receive, uint32_t receiver) {
  const BlPart *sender = &script->parts[receive->peer];
  if (receive->flags & BL_STEP_IS_EXIT)
    return sender->end && bl_step(script->steps, sender->end - 1)->kind == BL_STEP_SEND &&
                   bl_step(script->steps, sender->end - 1)->flags & BL_STEP_IS_EXIT
               ? sender->end - 1
               : 0;
  uint32_t low = sender->first;
  for (uint32_t high = sender->end; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (bl_step(script->steps, middle)->time_ns <= receive->sent_ns)
      low = middle + 1;
    else
      high = middle;
  }
  uint32_t found = 0;
  for (uint32_t i = low; i-- > sender->first;) {
    const BlStep *send = bl_step(script->steps, i);
    if (send->kind == BL_STEP_SEND && !send->link && (send->peer == receiver || !send->peer) &&
        (send->flags & (BL_STEP_IS_SPAWN | BL_STEP_IS_EXIT)) == (receive->flags & BL_STEP_IS_SPAWN))
      found = found && send->time_ns < receive->sent_ns ? found : i;
    if (send->time_ns < receive->sent_ns)
      break;
  }
  return found;
}

static void link_steps(BlScript *script, const BlActor *process) {
  const BlPart *part = &script->parts[process->id];
  for (uint32_t i = part->first; i < part->end; i++) {
    BlStep *step = bl_step(script->steps, i);
    if (step->kind == BL_STEP_BEGIN)
      g_array_index(script->requests, BlScriptRequest, step->label).begin = i;
    if (step->kind == BL_STEP_END)
      g_array_index(script->requests, BlScriptRequest, step->label).end = i;
    if (!bl_step_is_receive(step))
      continue;
    step->link = step->peer ? find_send(script, step, process->id) : 0;
    step->delay_ns = 0;
    if (!step->link)
      continue;
    BlStep *send = bl_step(script->steps, step->link);
    if (step->flags & BL_STEP_IS_EXIT)
      step->next = send->link;
    send->link = i;
    step->flags &= ~BL_STEP_IS_BY_CLOCK;
    if (script->roles->actor_list->actors[step->peer].node != process->node)
      step->delay_ns = MAX(step->flags & BL_STEP_FOLLOWS_WAIT ? step->time_ns - send->time_ns : 0, 0);
  }
}

typedef struct {
  BlSpan span;
  uint64_t schedulers;
  double switching_ns;
  double busy_ns;     /* summed over the schedulers */
  double any_busy_ns; /* while at least one of them was */
} Usage;

/* A scheduler that runs no process while one is runnable is switching, polling or serving a port. */
static void add_usage(BlRows *rows, gpointer data) {
  Usage *usage = data;
  for (uint32_t i = 0; i < rows->count; i++) {
    uint64_t all = rows->columns[BL_LOAD_RUNNING][i];
    uint64_t running = MIN(all - MIN(rows->columns[BL_LOAD_DIRTY][i], all), usage->schedulers);
    uint64_t switching = MIN(usage->schedulers - running, rows->columns[BL_LOAD_RUNNABLE][i]);
    double length_ns = (double)bl_rows_length_within(rows, i, usage->span);
    usage->switching_ns += (double)switching * length_ns;
    usage->busy_ns += (double)(running + switching) * length_ns;
    usage->any_busy_ns += running + switching > 0 ? length_ns : 0;
  }
}

static BlScriptNode measure_node(const Reading *reading, uint32_t id) {
  const BlNode *node = bl_recording_node(bl_reader_get_recording(reading->reader), id);
  Usage usage = {reading->script->span, .schedulers = MAX(node->schedulers, 1)};
  bl_track_visit_chunks(reading->reader, bl_load_track(id), reading->script->span, add_usage, &usage);
  int64_t switch_ns = (int64_t)MIN(usage.switching_ns / (double)MAX(reading->runs_of_node[id], 1), 1e6);
  return (BlScriptNode){(uint32_t)usage.schedulers, switch_ns,
                        MIN(bl_event_cost_ns(node), (int64_t)((double)switch_ns * BL_LARGEST_TRACER_SHARE)),
                        usage.busy_ns > 0 ? usage.any_busy_ns / usage.busy_ns : 1};
}

static void read_steps(BlScript *script, BlReader *reader, BlActorList *actor_list) {
  g_autoptr(BlRuns) runs = bl_runs_new(reader, actor_list);
  g_autoptr(GArray) extras = g_array_new(FALSE, FALSE, sizeof(Extra));
  g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(BlStep));
  g_autoptr(BlIdSet) loops = bl_code_find_loops(reader);
  g_autoptr(BlIdSet) calls = bl_code_find_by_prefix(reader, (const char *[]){"gen:do_call/", NULL});
  g_autofree BlExchange *exchanges = g_new0(BlExchange, actor_list->limit);
  g_autofree int64_t *runs_of_node = g_new0(int64_t, script->n_nodes);
  Reading reading = {script,
                     reader,
                     runs,
                     extras,
                     .runs_of_node = runs_of_node,
                     .calls = calls,
                     .draft = {actor_list, loops, exchanges, .steps = steps}};
  list_extras(&reading);
  for (uint32_t id = 1; id < actor_list->limit && bl_reader_is_ok(reader); id++)
    if (is_process(&reading, id) && bl_actor_lives_in(&actor_list->actors[id], script->span))
      read_process(&reading, &actor_list->actors[id]);
  for (uint32_t node = 0; node < script->n_nodes; node++)
    script->nodes[node] = measure_node(&reading, node);
}

BlScript *bl_script_read(BlReader *reader, BlActorList *actor_list, BlSpan span) {
  uint32_t n_nodes = bl_reader_get_recording(reader)->nodes->len;
  BlScript *script = g_new(BlScript, 1);
  *script = (BlScript){bl_roles_new(actor_list),
                       span,
                       span.from_ns,
                       g_array_set_size(g_array_new(FALSE, TRUE, sizeof(BlStep)), 1),
                       g_new0(BlPart, actor_list->limit),
                       g_new0(BlScriptNode, n_nodes),
                       n_nodes,
                       g_array_new(FALSE, FALSE, sizeof(BlPool)),
                       g_array_new(FALSE, FALSE, sizeof(BlGrant)),
                       .requests = g_array_new(FALSE, TRUE, sizeof(BlScriptRequest))};
  bl_roles_merge_namesakes(script->roles);
  read_steps(script, reader, actor_list);
  for (uint32_t id = 1; id < actor_list->limit; id++)
    link_steps(script, &actor_list->actors[id]);
  bl_script_find_pools(script);
  bl_script_find_clients(script);
  bl_script_find_bystanders(script);
  if (script->requests->len > 0)
    script->route = g_strdup("all requests");
  else
    bl_script_choose_calls(script, reader);
  return script;
}

void bl_script_free(BlScript *script) {
  bl_roles_free(script->roles);
  g_array_unref(script->steps);
  g_free(script->parts);
  g_free(script->nodes);
  g_array_unref(script->pools);
  g_array_unref(script->grants);
  g_array_unref(script->requests);
  g_free(script->route);
  g_free(script);
}
