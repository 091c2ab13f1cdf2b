#include "core/analysis/turns.h"

#include "core/base/id-set.h"
#include "core/features/messages/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/code.h"

struct BlTurns {
  BlReader *reader;
  const BlRoster *roster;
  BlIdSet *sleeps; /* functions */
  BlTrackCursor states;
  BlTrackCursor messages;
  const BlActor *process;
  int64_t until_ns;
  BlTurnMessage last_send;
  BlTurn turn;
};

BlTurns *bl_turns_new(BlReader *reader, const BlRoster *roster) {
  BlTurns *turns = g_new(BlTurns, 1);
  *turns = (BlTurns){reader, roster,
                     bl_code_find_by_prefix(reader, (const char *[]){"timer:sleep/", "Process.sleep/", NULL}),
                     .turn = {.collections = g_array_new(FALSE, FALSE, sizeof(BlSpan)),
                              .messages = g_array_new(FALSE, FALSE, sizeof(BlTurnMessage))}};
  return turns;
}

void bl_turns_free(BlTurns *turns) {
  bl_id_set_unref(turns->sleeps);
  bl_track_cursor_clear(&turns->states);
  bl_track_cursor_clear(&turns->messages);
  g_array_unref(turns->turn.collections);
  g_array_unref(turns->turn.messages);
  g_free(turns);
}

void bl_turns_open(BlTurns *turns, const BlActor *process, BlSpan span) {
  turns->process = process;
  turns->until_ns = span.to_ns;
  turns->last_send = (BlTurnMessage){.time_ns = BL_UNKNOWN};
  /* The last turn is read whole. */
  BlSpan rest = {span.from_ns, BL_TIME_MAX};
  bl_track_cursor_open(&turns->states, turns->reader, bl_actor_track(process, &bl_states_stream), rest);
  const BlRow *first = bl_track_cursor_peek(&turns->states);
  if (first && first->span.from_ns < span.to_ns)
    bl_track_cursor_open(&turns->messages, turns->reader, bl_actor_track(process, &bl_messages_stream),
                         (BlSpan){first->span.from_ns, BL_TIME_MAX});
}

static BlState state_of(const BlRow *row) {
  return bl_flags_state(row->values[BL_STATES_FLAGS]);
}

static bool is_between_runs(BlState state) {
  return state == BL_STATE_WAITING || state == BL_STATE_RUNNABLE || state == BL_STATE_ABSENT;
}

static void read_gap(BlTurns *turns, BlTurn *turn) {
  for (const BlRow *row; (row = bl_track_cursor_peek(&turns->states)) && is_between_runs(state_of(row));
       bl_track_cursor_next(&turns->states)) {
    if (state_of(row) != BL_STATE_RUNNABLE) {
      turn->wait.to_ns = row->span.to_ns;
      turn->function = (uint32_t)row->values[BL_STATES_FUNCTION];
    }
    turn->queue = (BlSpan){turn->wait.to_ns, row->span.to_ns};
    turn->cause = bl_cause_of_row(row);
  }
  turn->run = (BlSpan){turn->queue.to_ns, turn->queue.to_ns};
}

/* Two rows with no collection between them are two runs, too close for the clock to part. */
static void read_run(BlTurns *turns, BlTurn *turn) {
  uint64_t flags = UINT64_MAX;
  BlState least =
      bl_figures_busy_ns(&turns->process->figures) == BL_UNKNOWN ? BL_STATE_ALIVE : BL_STATE_ACTIVE;
  for (const BlRow *row; (row = bl_track_cursor_peek(&turns->states)) && !is_between_runs(state_of(row)) &&
                         state_of(row) >= least && row->values[BL_STATES_FLAGS] != flags;
       bl_track_cursor_next(&turns->states)) {
    uint16_t scheduler = (uint16_t)(row->values[BL_STATES_SCHEDULER] - 1);
    if (flags != UINT64_MAX && scheduler != turn->scheduler)
      break;
    flags = row->values[BL_STATES_FLAGS];
    turn->scheduler = scheduler;
    turn->is_traced = state_of(row) == BL_STATE_RUNNING;
    turn->run.to_ns = row->span.to_ns;
    if (flags & BL_FLAG_IN_GC) {
      turn->gc_ns += bl_span_length(row->span);
      g_array_append_val(turn->collections, row->span);
    }
  }
}

static BlTurnMessage message_of(const BlRow *row, const BlRoster *roster) {
  const uint64_t *values = row->values;
  uint64_t delay = values[BL_MESSAGES_DELAY];
  return (BlTurnMessage){
      .time_ns = row->span.to_ns,
      .sent_ns = delay ? row->span.to_ns - (int64_t)MIN(delay - 1, (uint64_t)row->span.to_ns) : BL_UNKNOWN,
      .peer = values[BL_MESSAGES_PEER] < roster->limit ? (uint32_t)values[BL_MESSAGES_PEER] : 0,
      .label = (uint32_t)values[BL_MESSAGES_LABEL],
      .size = (uint32_t)values[BL_MESSAGES_SIZE],
      .role = bl_message_role(values[BL_MESSAGES_ROLE]),
      .is_receive = values[BL_MESSAGES_IS_RECEIVE],
      .is_cut = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_CUT,
      .is_shared = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_SHARED,
      .is_unread = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_UNREAD};
}

static void read_messages(BlTurns *turns, BlTurn *turn) {
  for (const BlRow *row; (row = bl_track_cursor_peek(&turns->messages)) && row->span.to_ns <= turn->run.to_ns;
       bl_track_cursor_next(&turns->messages)) {
    BlTurnMessage message = message_of(row, turns->roster);
    g_array_append_val(turn->messages, message);
    if (!message.is_receive)
      turns->last_send = message;
  }
}

bool bl_turn_message_is_remote(const BlTurnMessage *message, const BlRoster *roster, const BlActor *process) {
  return !message->peer || roster->actors[message->peer].node != process->node;
}

/* The receive of the message that the cause names. */
static void find_waking(BlTurn *turn) {
  turn->waking =
      (BlTurnMessage){.sent_ns = turn->wait.to_ns, .peer = turn->cause.waker, .label = turn->cause.label};
  for (guint i = 0; i < turn->messages->len; i++) {
    const BlTurnMessage *message = bl_turn_message(turn, i);
    if (message->is_receive && message->peer == turn->cause.waker && message->label == turn->cause.label) {
      turn->waking = *message;
      return;
    }
  }
}

static BlWake name_wake(const BlTurns *turns, const BlTurn *turn) {
  const BlActor *waker = &turns->roster->actors[turn->cause.waker];
  if (turn->is_sleep)
    return BL_WAKE_TIMER;
  switch (turn->cause.cause) {
  case BL_CAUSE_MESSAGE:
    return turn->cause.waker && turn->waking.sent_ns != BL_UNKNOWN ? BL_WAKE_MESSAGE : BL_WAKE_OUTSIDE;
  case BL_CAUSE_EXIT:
    return turn->cause.waker && !waker->is_port && waker->end_ns != BL_UNKNOWN ? BL_WAKE_EXIT
                                                                               : BL_WAKE_OUTSIDE;
  case BL_CAUSE_TIMER:
    return BL_WAKE_TIMER;
  case BL_CAUSE_PORT:
    return BL_WAKE_OUTSIDE;
  case BL_CAUSE_SUSPENSION:
    return bl_turn_message_is_remote(&turn->last_send, turns->roster, turns->process) ? BL_WAKE_BUFFER
                                                                                      : BL_WAKE_UNKNOWN;
  default:
    return BL_WAKE_UNKNOWN;
  }
}

const BlTurn *bl_turns_next(BlTurns *turns) {
  /* A process with states can still have stretches in which they are unknown. Those are in no turn. */
  bool has_states = bl_figures_busy_ns(&turns->process->figures) != BL_UNKNOWN;
  for (const BlRow *row;
       has_states && (row = bl_track_cursor_peek(&turns->states)) && state_of(row) == BL_STATE_ALIVE;)
    bl_track_cursor_next(&turns->states);
  const BlRow *first = bl_track_cursor_peek(&turns->states);
  if (!first || first->span.from_ns >= turns->until_ns)
    return NULL;
  BlSpan start = {first->span.from_ns, first->span.from_ns};
  BlTurn *turn = &turns->turn;
  *turn = (BlTurn){start,
                   start,
                   .scheduler = BL_NO_SCHEDULER,
                   .last_send = turns->last_send,
                   .collections = g_array_set_size(turn->collections, 0),
                   .messages = g_array_set_size(turn->messages, 0)};
  read_gap(turns, turn);
  read_run(turns, turn);
  read_messages(turns, turn);
  if (turn->cause.waker >= turns->roster->limit)
    turn->cause.waker = 0;
  turn->is_sleep = bl_id_set_has(turns->sleeps, turn->function);
  find_waking(turn);
  turn->wake = bl_span_length(turn->wait) > 0 ? name_wake(turns, turn) : BL_WAKE_UNKNOWN;
  const BlRow *next = bl_track_cursor_peek(&turns->states);
  turn->is_last = !next || next->span.from_ns >= turns->until_ns;
  return turn;
}
