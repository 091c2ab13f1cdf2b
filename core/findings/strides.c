#include "core/findings/strides.h"

/* Looking through a mailbox for a reply takes less than this. */
enum { LONGEST_GLANCE_NS = 200000 };

typedef struct {
  uint32_t opening; /* in which the rest holds */
  bool was_asked;   /* The process spoke to it before it spoke to the process. */
} Peer;

struct BlStrides {
  const BlRoster *roster;
  BlTurns *turns;
  Peer *peers; /* by id */
  uint32_t opening;
  int64_t silent_since_ns; /* It has only waited since then; or BL_UNKNOWN. */
  int64_t worked_at_ns;    /* the start of its latest run that did anything */
  bool awaits_reply;
  BlStride stride;
};

BlStrides *bl_strides_new(BlReader *reader, const BlRoster *roster) {
  BlStrides *strides = g_new(BlStrides, 1);
  *strides = (BlStrides){roster, bl_turns_new(reader, roster), .peers = g_new0(Peer, roster->limit)};
  return strides;
}

void bl_strides_free(BlStrides *strides) {
  bl_turns_free(strides->turns);
  g_free(strides->peers);
  g_free(strides);
}

void bl_strides_open(BlStrides *strides, const BlActor *process, BlSpan range) {
  bl_turns_open(strides->turns, process, range);
  strides->opening++;
  strides->silent_since_ns = BL_UNKNOWN;
  strides->worked_at_ns = BL_TIME_MAX;
  strides->awaits_reply = false;
  strides->stride.process = process;
}

static bool is_answer(const BlStrides *strides, const BlTurnMessage *message) {
  const BlActor *sender = &strides->roster->actors[message->peer];
  if (!message->peer || sender->is_port || sender == strides->stride.process ||
      bl_role_is_request(message->role))
    return false;
  bool is_new_child =
      sender->parent == strides->stride.process->id && sender->start_ns >= strides->worked_at_ns;
  return message->role == BL_ROLE_REPLY || is_new_child ||
         (message->role == BL_ROLE_PLAIN && strides->peers[message->peer].was_asked);
}

/* Gives the first answer that came before it sent anything. */
static const BlTurnMessage *read_messages(BlStrides *strides, const BlTurn *turn, bool *has_sent) {
  const BlTurnMessage *answer = NULL;
  for (guint i = 0; i < turn->messages->len; i++) {
    const BlTurnMessage *message = bl_turn_message(turn, i);
    if (strides->peers[message->peer].opening != strides->opening)
      strides->peers[message->peer] = (Peer){strides->opening, !message->is_receive};
    if (!message->is_receive) {
      *has_sent = true;
      strides->awaits_reply = bl_role_is_request(message->role);
    } else if (!*has_sent && !answer && is_answer(strides, message)) {
      answer = message;
    }
    strides->awaits_reply &= !message->is_receive || message->role != BL_ROLE_REPLY;
  }
  return answer;
}

const BlStride *bl_strides_next(BlStrides *strides) {
  const BlTurn *turn = strides->stride.turn = bl_turns_next(strides->turns);
  if (!turn)
    return NULL;
  if (strides->silent_since_ns == BL_UNKNOWN && bl_span_length(turn->wait) > 0)
    strides->silent_since_ns = turn->wait.from_ns;
  bool was_calling = strides->awaits_reply;
  bool has_sent = false;
  const BlTurnMessage *answer = read_messages(strides, turn, &has_sent);
  bool goes_on = has_sent || answer || turn->wake == BL_WAKE_TIMER || bl_span_length(turn->run) == 0 ||
                 bl_span_length(turn->run) - turn->gc_ns > LONGEST_GLANCE_NS || turn->is_last;
  bool is_asleep = turn->wake == BL_WAKE_BUFFER || turn->is_sleep;
  strides->stride.block = (BlBlock){0};
  strides->stride.silence = goes_on && strides->silent_since_ns != BL_UNKNOWN
                                ? (BlSpan){strides->silent_since_ns, turn->wait.to_ns}
                                : (BlSpan){0};
  if (goes_on && !is_asleep && strides->silent_since_ns != BL_UNKNOWN && (answer || was_calling)) {
    bool is_one_wait = was_calling || answer->peer == turn->last_send.peer;
    strides->stride.block =
        (BlBlock){{is_one_wait ? strides->silent_since_ns : turn->wait.from_ns, turn->wait.to_ns},
                  answer ? answer->peer : 0,
                  was_calling ? turn->last_send.peer : 0,
                  turn->last_send.label};
  }
  if (goes_on) {
    strides->silent_since_ns = BL_UNKNOWN;
    strides->worked_at_ns = turn->run.from_ns;
    strides->awaits_reply &= has_sent || turn->wake != BL_WAKE_TIMER;
  }
  strides->worked_at_ns = MIN(strides->worked_at_ns, turn->run.from_ns);
  return &strides->stride;
}
