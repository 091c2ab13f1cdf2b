#include "core/analysis/turns.h"

#include "core/base/id-set.h"
#include "core/store/code.h"

/* A process that is woken only to handle a signal goes back to its receive sooner than this. */
enum { SHORTEST_WORK_NS = 3000, SILENT_TURNS_THAT_ARE_WORK = 3 };

/* A purge of code wakes every process for as long as a time slice can be. But slices come evenly, or soon. */
enum { EVEN_TURNS_THAT_ARE_WORK = 2, SLICES_IN_A_SHORT_QUEUE = 500 };

/* Nobody stands in a queue for this long unless most schedulers are busy. */
enum { LONGEST_IDLE_QUEUE_NS = 20000000, BUSY_COLUMNS = 1024 };
#define BUSY_SHARE 0.6

struct BlTurns {
  BlReader *reader;
  const BlRoster *roster;
  BlIdSet *sleeps;       /* functions */
  BlIdSet *suspensions;  /* likewise */
  GHashTable *work_done; /* node → the running time up to each of BUSY_COLUMNS, in columns */
  BlTrackCursor states;
  BlTrackCursor messages;
  const BlActor *process;
  BlContents contents;
  int64_t until_ns;
  uint32_t receives_in;  /* the function of its latest true wait */
  unsigned silent_turns; /* in a row, with no receive */
  unsigned even_turns;   /* in a row, each with about the wait and the work of the one before */
  int64_t last_wait_ns;
  int64_t last_work_ns;
  bool has_run;
  bool has_just_sent; /* and received nothing since */
  BlTurnMessage last_send;
  BlTurn turn;
};

BlTurns *bl_turns_new(BlReader *reader, const BlRoster *roster) {
  BlTurns *turns = g_new(BlTurns, 1);
  *turns = (BlTurns){
      reader,
      roster,
      bl_code_find_by_prefix(reader, (const char *[]){"timer:sleep/", "Process.sleep/", NULL}),
      bl_code_find_by_prefix(reader, (const char *[]){"erlang:bif_return_trap/", "erlang:send/", "erlang:!/",
                                                      "erlang:dsend", "erts_internal:dsend", NULL}),
      g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .turn = {.collections = g_array_new(FALSE, FALSE, sizeof(BlSpan)),
               .messages = g_array_new(FALSE, FALSE, sizeof(BlTurnMessage))}};
  return turns;
}

void bl_turns_free(BlTurns *turns) {
  bl_id_set_unref(turns->sleeps);
  bl_id_set_unref(turns->suspensions);
  g_hash_table_unref(turns->work_done);
  bl_track_cursor_clear(&turns->states);
  bl_track_cursor_clear(&turns->messages);
  g_array_unref(turns->turn.collections);
  g_array_unref(turns->turn.messages);
  g_free(turns);
}

void bl_turns_open(BlTurns *turns, const BlActor *process, BlSpan span) {
  turns->process = process;
  turns->contents = bl_recording_source(bl_reader_get_recording(turns->reader), process->node)->contents;
  turns->until_ns = span.to_ns;
  turns->receives_in = turns->silent_turns = turns->even_turns = 0;
  turns->last_wait_ns = turns->last_work_ns = 0;
  turns->has_run = turns->has_just_sent = false;
  turns->last_send = (BlTurnMessage){.time_ns = BL_UNKNOWN};
  /* What ended a wait shows only after it. */
  BlSpan rest = {span.from_ns, BL_TIME_MAX};
  bl_track_cursor_open(&turns->states, turns->reader, bl_actor_track(process, BL_STREAM_STATES), rest);
  const BlRow *first = bl_track_cursor_peek(&turns->states);
  if (first && first->span.from_ns < span.to_ns)
    bl_track_cursor_open(&turns->messages, turns->reader, bl_actor_track(process, BL_STREAM_MESSAGES),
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
  }
  turn->run = (BlSpan){turn->queue.to_ns, turn->queue.to_ns};
}

/* Two rows with no collection between them are two runs, too close for the clock to part. */
static void read_run(BlTurns *turns, BlTurn *turn) {
  uint64_t flags = UINT64_MAX;
  for (const BlRow *row; (row = bl_track_cursor_peek(&turns->states)) && !is_between_runs(state_of(row)) &&
                         row->values[BL_STATES_FLAGS] != flags;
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
      .is_shared = values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_SHARED};
}

static void read_messages(BlTurns *turns, BlTurn *turn) {
  for (const BlRow *row; (row = bl_track_cursor_peek(&turns->messages)) && row->span.to_ns <= turn->run.to_ns;
       bl_track_cursor_next(&turns->messages)) {
    BlTurnMessage message = message_of(row, turns->roster);
    g_array_append_val(turn->messages, message);
    turns->has_just_sent = !message.is_receive;
    if (!message.is_receive)
      turns->last_send = message;
  }
}

bool bl_turn_message_is_remote(const BlTurnMessage *message, const BlRoster *roster, const BlActor *process) {
  return !message->peer || roster->actors[message->peer].node != process->node;
}

/* Some releases report what came during a sleep only when it ends, so a timer among the first receives wins.
 */
static const BlTurnMessage *find_waking(const BlTurns *turns, const BlTurn *turn) {
  const BlTurnMessage *found = NULL;
  for (guint i = 0; i < turn->messages->len; i++) {
    const BlTurnMessage *message = bl_turn_message(turn, i);
    if (!message->is_receive && found)
      break;
    if (message->role == BL_ROLE_TIMER)
      return message;
    bool was_there = message->sent_ns != BL_UNKNOWN && message->sent_ns < turn->wait.from_ns &&
                     !bl_turn_message_is_remote(message, turns->roster, turns->process);
    if (message->is_receive && !found && !was_there)
      found = message;
  }
  return found;
}

static BlWake wake_by(const BlTurnMessage *message, const BlRoster *roster) {
  if (message->role == BL_ROLE_TIMER)
    return BL_WAKE_TIMER;
  if (!message->peer || roster->actors[message->peer].is_port)
    return BL_WAKE_OUTSIDE;
  if (message->sent_ns != BL_UNKNOWN)
    return BL_WAKE_MESSAGE;
  bool is_exit = message->role == BL_ROLE_DOWN || message->role == BL_ROLE_EXIT;
  return is_exit && roster->actors[message->peer].end_ns != BL_UNKNOWN ? BL_WAKE_EXIT : BL_WAKE_OUTSIDE;
}

static void end_wait_at(BlTurn *turn, int64_t time_ns) {
  turn->wait.to_ns = turn->queue.from_ns = time_ns;
}

static double *sum_work(BlReader *reader, uint32_t node) {
  g_autoptr(BlSampler) sampler =
      bl_sampler_new(bl_recording_axis(bl_reader_get_recording(reader)), BUSY_COLUMNS);
  bl_track_sample(reader, bl_load_track(node), sampler);
  g_autoptr(BlCoverage) load = bl_sampler_take(sampler);
  double *sums = g_new0(double, BUSY_COLUMNS + 1);
  for (uint32_t column = 0; column < BUSY_COLUMNS; column++)
    sums[column + 1] =
        sums[column] +
        (column - load->first < load->count ? load->samples[column - load->first].mean[BL_LOAD_RUNNING] : 0);
  return sums;
}

static bool was_busy(const BlTurns *turns, BlSpan span) {
  const BlRecording *recording = bl_reader_get_recording(turns->reader);
  gpointer node = GUINT_TO_POINTER(turns->process->node);
  if (!g_hash_table_contains(turns->work_done, node))
    g_hash_table_insert(turns->work_done, node, sum_work(turns->reader, turns->process->node));
  const double *sums = g_hash_table_lookup(turns->work_done, node);
  double columns_per_ns = BUSY_COLUMNS / (double)bl_recording_axis(recording).to_ns;
  int first = (int)CLAMP((double)span.from_ns * columns_per_ns, 0, BUSY_COLUMNS - 1);
  int limit = (int)CLAMP((double)span.to_ns * columns_per_ns + 1, first + 1, BUSY_COLUMNS);
  return (sums[limit] - sums[first]) / (limit - first) >=
         BUSY_SHARE * MAX(bl_recording_source(recording, turns->process->node)->schedulers, 1);
}

static int64_t work_of(const BlTurn *turn) {
  return bl_span_length(turn->run) - turn->gc_ns;
}

static bool are_alike(int64_t a_ns, int64_t b_ns) {
  return MAX(a_ns, b_ns) / 3 <= MIN(a_ns, b_ns);
}

static bool seems_signalled(BlTurns *turns, const BlTurn *turn) {
  const BlRow *next = bl_track_cursor_peek(&turns->states);
  return next && next->values[BL_STATES_FUNCTION] == turn->function &&
         turns->even_turns < EVEN_TURNS_THAT_ARE_WORK &&
         bl_span_length(turn->wait) / SLICES_IN_A_SHORT_QUEUE > MIN(work_of(turn), turns->last_work_ns);
}

static bool seems_preempted(BlTurns *turns, const BlTurn *turn) {
  if (turn->scheduler == BL_DIRTY_SCHEDULER)
    return turns->has_run;
  return turns->has_run && turns->contents & BL_HAS_RECEIVES && work_of(turn) >= SHORTEST_WORK_NS &&
         !seems_signalled(turns, turn) &&
         (turn->function != turns->receives_in || turns->silent_turns >= SILENT_TURNS_THAT_ARE_WORK) &&
         (bl_span_length(turn->wait) < LONGEST_IDLE_QUEUE_NS || was_busy(turns, turn->wait));
}

static void explain_wait(BlTurns *turns, BlTurn *turn, bool had_just_sent) {
  const BlTurnMessage *waking = find_waking(turns, turn);
  bool is_exact = turns->contents & BL_HAS_PROCESS_PROFILE || !turn->is_traced;
  turns->silent_turns = waking ? 0 : turns->silent_turns + 1;
  if (waking) {
    turn->waking = *waking;
    turn->wake = wake_by(waking, turns->roster);
  }
  turn->is_sleep = bl_id_set_has(turns->sleeps, turn->function);
  if (had_just_sent && turns->contents & BL_HAS_TRAFFIC &&
      bl_id_set_has(turns->suspensions, turn->function) &&
      bl_turn_message_is_remote(&turn->last_send, turns->roster, turns->process))
    turn->wake = BL_WAKE_BUFFER;
  else if (turn->is_sleep)
    turn->wake = BL_WAKE_TIMER;
  /* A message does not end these, though the stored states infer that it does. */
  if (!is_exact && (turn->wake == BL_WAKE_TIMER || turn->wake == BL_WAKE_BUFFER))
    end_wait_at(turn, turn->queue.to_ns);
  else if (!is_exact && (!waking || turn->scheduler == BL_DIRTY_SCHEDULER) && seems_preempted(turns, turn))
    end_wait_at(turn, turn->wait.from_ns);
  else if (waking || !turns->has_run)
    turns->receives_in = turn->function;
  if (bl_span_length(turn->wait) == 0)
    turn->wake = BL_WAKE_UNKNOWN;
}

const BlTurn *bl_turns_next(BlTurns *turns) {
  const BlRow *first = bl_track_cursor_peek(&turns->states);
  if (!first || first->span.from_ns >= turns->until_ns)
    return NULL;
  BlSpan start = {first->span.from_ns, first->span.from_ns};
  bool had_just_sent = turns->has_just_sent;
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
  bool is_even = are_alike(work_of(turn), turns->last_work_ns) &&
                 are_alike(bl_span_length(turn->wait), turns->last_wait_ns);
  turns->last_wait_ns = bl_span_length(turn->wait);
  turns->even_turns = is_even ? turns->even_turns + 1 : 0;
  explain_wait(turns, turn, had_just_sent);
  turns->last_work_ns = work_of(turn);
  turns->has_run = true;
  const BlRow *next = bl_track_cursor_peek(&turns->states);
  turn->is_last = !next || next->span.from_ns >= turns->until_ns;
  return turn;
}
