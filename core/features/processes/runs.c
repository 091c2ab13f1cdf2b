#include "core/features/processes/runs.h"

#include "core/base/id-set.h"
#include "core/features/messages/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/catalog/code.h"
#include "core/store/tracks/cursor.h"

struct BlRuns {
  BlReader *reader;
  const BlActorList *actor_list;
  BlIdSet *sleeps; /* functions */
  BlTrackCursor states;
  BlTrackCursor messages;
  const BlActor *process;
  int64_t until_ns;
  BlRunMessage last_send;
  BlRun run;
};

BlRuns *bl_runs_new(BlReader *reader, const BlActorList *actor_list) {
  BlRuns *runs = g_new(BlRuns, 1);
  *runs = (BlRuns){reader, actor_list,
                   bl_code_find_by_prefix(reader, (const char *[]){"timer:sleep/", "Process.sleep/", NULL}),
                   .run = {.collections = g_array_new(FALSE, FALSE, sizeof(BlSpan)),
                           .messages = g_array_new(FALSE, FALSE, sizeof(BlRunMessage))}};
  return runs;
}

void bl_runs_free(BlRuns *runs) {
  bl_id_set_unref(runs->sleeps);
  bl_track_cursor_clear(&runs->states);
  bl_track_cursor_clear(&runs->messages);
  g_array_unref(runs->run.collections);
  g_array_unref(runs->run.messages);
  g_free(runs);
}

void bl_runs_open(BlRuns *runs, const BlActor *process, BlSpan span) {
  runs->process = process;
  runs->until_ns = span.to_ns;
  runs->last_send = (BlRunMessage){.time_ns = BL_UNKNOWN};
  /* The last run is read whole. */
  BlSpan rest = {span.from_ns, BL_TIME_MAX};
  bl_track_cursor_open(&runs->states, runs->reader, bl_actor_track(process, &bl_states_stream), rest);
  const BlRow *first = bl_track_cursor_peek(&runs->states);
  if (first && first->span.from_ns < span.to_ns)
    bl_track_cursor_open(&runs->messages, runs->reader, bl_actor_track(process, &bl_messages_stream),
                         (BlSpan){first->span.from_ns, BL_TIME_MAX});
}

static BlState state_of(const BlRow *row) {
  return bl_flags_state(row->values[BL_STATES_FLAGS]);
}

static bool is_between_runs(BlState state) {
  return state == BL_STATE_WAITING || state == BL_STATE_RUNNABLE || state == BL_STATE_ABSENT;
}

static void read_gap(BlRuns *runs, BlRun *run) {
  for (const BlRow *row; (row = bl_track_cursor_peek(&runs->states)) && is_between_runs(state_of(row));
       bl_track_cursor_advance(&runs->states)) {
    if (state_of(row) != BL_STATE_RUNNABLE) {
      run->wait.to_ns = row->span.to_ns;
      run->function = (uint32_t)row->values[BL_STATES_FUNCTION];
    }
    run->queue = (BlSpan){run->wait.to_ns, row->span.to_ns};
    run->cause = bl_cause_of_row(row);
  }
  run->running = (BlSpan){run->queue.to_ns, run->queue.to_ns};
}

/* Two rows with no collection between them are two runs, too close for the clock to part. */
static void read_run(BlRuns *runs, BlRun *run) {
  uint64_t flags = UINT64_MAX;
  BlState least =
      bl_figures_busy_ns(&runs->process->figures) == BL_UNKNOWN ? BL_STATE_ALIVE : BL_STATE_ACTIVE;
  for (const BlRow *row; (row = bl_track_cursor_peek(&runs->states)) && !is_between_runs(state_of(row)) &&
                         state_of(row) >= least && row->values[BL_STATES_FLAGS] != flags;
       bl_track_cursor_advance(&runs->states)) {
    uint16_t scheduler = (uint16_t)(row->values[BL_STATES_SCHEDULER] - 1);
    if (flags != UINT64_MAX && scheduler != run->scheduler)
      break;
    flags = row->values[BL_STATES_FLAGS];
    run->scheduler = scheduler;
    run->is_traced = state_of(row) == BL_STATE_RUNNING;
    run->running.to_ns = row->span.to_ns;
    if (flags & BL_FLAG_IN_GC) {
      run->gc_ns += bl_span_length(row->span);
      g_array_append_val(run->collections, row->span);
    }
  }
}

static BlRunMessage message_of(const BlRow *row, const BlActorList *actor_list) {
  const uint64_t *values = row->values;
  uint64_t delay = values[BL_MESSAGES_DELAY];
  return (BlRunMessage){
      .time_ns = row->span.to_ns,
      .sent_ns = delay ? row->span.to_ns - (int64_t)MIN(delay - 1, (uint64_t)row->span.to_ns) : BL_UNKNOWN,
      .peer = values[BL_MESSAGES_PEER] < actor_list->limit ? (uint32_t)values[BL_MESSAGES_PEER] : 0,
      .label = (uint32_t)values[BL_MESSAGES_LABEL],
      .size = (uint32_t)values[BL_MESSAGES_SIZE],
      .role = bl_message_role(values[BL_MESSAGES_ROLE]),
      .is_receive = values[BL_MESSAGES_IS_RECEIVE],
      .is_cut = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_CUT,
      .is_shared = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_SHARED,
      .is_unread = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_UNREAD};
}

static void read_messages(BlRuns *runs, BlRun *run) {
  for (const BlRow *row;
       (row = bl_track_cursor_peek(&runs->messages)) && row->span.to_ns <= run->running.to_ns;
       bl_track_cursor_advance(&runs->messages)) {
    BlRunMessage message = message_of(row, runs->actor_list);
    g_array_append_val(run->messages, message);
    if (!message.is_receive)
      runs->last_send = message;
  }
}

bool bl_run_message_is_remote(const BlRunMessage *message, const BlActorList *actor_list,
                              const BlActor *process) {
  return !message->peer || actor_list->actors[message->peer].node != process->node;
}

/* The receive of the message that the cause names. */
static void find_waking(BlRun *run) {
  run->waking =
      (BlRunMessage){.sent_ns = run->wait.to_ns, .peer = run->cause.waker, .label = run->cause.label};
  for (guint i = 0; i < run->messages->len; i++) {
    const BlRunMessage *message = bl_run_message(run, i);
    if (message->is_receive && message->peer == run->cause.waker && message->label == run->cause.label) {
      run->waking = *message;
      return;
    }
  }
}

static BlWake name_wake(const BlRuns *runs, const BlRun *run) {
  const BlActor *waker = &runs->actor_list->actors[run->cause.waker];
  if (run->is_sleep)
    return BL_WAKE_TIMER;
  switch (run->cause.cause) {
  case BL_CAUSE_MESSAGE:
    return run->cause.waker && run->waking.sent_ns != BL_UNKNOWN ? BL_WAKE_MESSAGE : BL_WAKE_OUTSIDE;
  case BL_CAUSE_EXIT:
    return run->cause.waker && !waker->is_port && waker->end_ns != BL_UNKNOWN ? BL_WAKE_EXIT
                                                                              : BL_WAKE_OUTSIDE;
  case BL_CAUSE_TIMER:
    return BL_WAKE_TIMER;
  case BL_CAUSE_PORT:
    return BL_WAKE_OUTSIDE;
  case BL_CAUSE_SUSPENSION:
    return bl_run_message_is_remote(&run->last_send, runs->actor_list, runs->process) ? BL_WAKE_BUFFER
                                                                                      : BL_WAKE_UNKNOWN;
  default:
    return BL_WAKE_UNKNOWN;
  }
}

const BlRun *bl_runs_next(BlRuns *runs) {
  /* A process with states can still have stretches in which they are unknown. Those are in no run. */
  bool has_states = bl_figures_busy_ns(&runs->process->figures) != BL_UNKNOWN;
  for (const BlRow *row;
       has_states && (row = bl_track_cursor_peek(&runs->states)) && state_of(row) == BL_STATE_ALIVE;)
    bl_track_cursor_advance(&runs->states);
  const BlRow *first = bl_track_cursor_peek(&runs->states);
  if (!first || first->span.from_ns >= runs->until_ns)
    return NULL;
  BlSpan start = {first->span.from_ns, first->span.from_ns};
  BlRun *run = &runs->run;
  *run = (BlRun){start,
                 start,
                 .scheduler = BL_NO_SCHEDULER,
                 .last_send = runs->last_send,
                 .collections = run->collections,
                 .messages = run->messages};
  run->collections->len = run->messages->len = 0;
  read_gap(runs, run);
  read_run(runs, run);
  read_messages(runs, run);
  if (run->cause.waker >= runs->actor_list->limit)
    run->cause.waker = 0;
  run->is_sleep = bl_id_set_has(runs->sleeps, run->function);
  find_waking(run);
  run->wake = bl_span_length(run->wait) > 0 ? name_wake(runs, run) : BL_WAKE_UNKNOWN;
  const BlRow *next = bl_track_cursor_peek(&runs->states);
  run->is_last = !next || next->span.from_ns >= runs->until_ns;
  return run;
}
