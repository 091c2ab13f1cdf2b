#include "core/findings/steps.h"

/* Looking through a mailbox for a reply takes less than this. */
enum { LONGEST_GLANCE_NS = 200000 };

typedef struct {
  uint32_t opening; /* in which the rest holds */
  bool was_asked;   /* The process spoke to it before it spoke to the process. */
} Peer;

struct BlSteps {
  const BlRoster *roster;
  BlTurns *turns;
  Peer *peers; /* by id */
  uint32_t opening;
  int64_t silent_since_ns; /* It has only waited since then; or BL_UNKNOWN. */
  int64_t worked_at_ns;    /* the start of its latest run that did anything */
  bool awaits_reply;
  BlStep step;
};

BlSteps *bl_steps_new(BlReader *reader, const BlRoster *roster) {
  BlSteps *steps = g_new(BlSteps, 1);
  *steps = (BlSteps){roster, bl_turns_new(reader, roster), .peers = g_new0(Peer, roster->limit)};
  return steps;
}

void bl_steps_free(BlSteps *steps) {
  bl_turns_free(steps->turns);
  g_free(steps->peers);
  g_free(steps);
}

void bl_steps_open(BlSteps *steps, const BlActor *process, BlSpan range) {
  bl_turns_open(steps->turns, process, range);
  steps->opening++;
  steps->silent_since_ns = BL_UNKNOWN;
  steps->worked_at_ns = BL_TIME_MAX;
  steps->awaits_reply = false;
  steps->step.process = process;
}

static bool is_answer(const BlSteps *steps, const BlTurnMessage *message) {
  const BlActor *sender = &steps->roster->actors[message->peer];
  if (!message->peer || sender->is_port || sender == steps->step.process || bl_role_is_request(message->role))
    return false;
  bool is_new_child = sender->parent == steps->step.process->id && sender->start_ns >= steps->worked_at_ns;
  return message->role == BL_ROLE_REPLY || is_new_child ||
         (message->role == BL_ROLE_PLAIN && steps->peers[message->peer].was_asked);
}

/* Gives the first answer that came before it sent anything. */
static const BlTurnMessage *read_messages(BlSteps *steps, const BlTurn *turn, bool *has_sent) {
  const BlTurnMessage *answer = NULL;
  for (guint i = 0; i < turn->messages->len; i++) {
    const BlTurnMessage *message = bl_turn_message(turn, i);
    if (steps->peers[message->peer].opening != steps->opening)
      steps->peers[message->peer] = (Peer){steps->opening, !message->is_receive};
    if (!message->is_receive) {
      *has_sent = true;
      steps->awaits_reply = bl_role_is_request(message->role);
    } else if (!*has_sent && !answer && is_answer(steps, message)) {
      answer = message;
    }
    steps->awaits_reply &= !message->is_receive || message->role != BL_ROLE_REPLY;
  }
  return answer;
}

const BlStep *bl_steps_next(BlSteps *steps) {
  const BlTurn *turn = steps->step.turn = bl_turns_next(steps->turns);
  if (!turn)
    return NULL;
  if (steps->silent_since_ns == BL_UNKNOWN && bl_span_length(turn->wait) > 0)
    steps->silent_since_ns = turn->wait.from_ns;
  bool was_calling = steps->awaits_reply;
  bool has_sent = false;
  const BlTurnMessage *answer = read_messages(steps, turn, &has_sent);
  bool goes_on = has_sent || answer || turn->wake == BL_WAKE_TIMER || bl_span_length(turn->run) == 0 ||
                 bl_span_length(turn->run) - turn->gc_ns > LONGEST_GLANCE_NS || turn->is_last;
  bool is_asleep = turn->wake == BL_WAKE_BUFFER || turn->is_sleep;
  steps->step.block = (BlBlock){0};
  steps->step.silence = goes_on && steps->silent_since_ns != BL_UNKNOWN
                            ? (BlSpan){steps->silent_since_ns, turn->wait.to_ns}
                            : (BlSpan){0};
  if (goes_on && !is_asleep && steps->silent_since_ns != BL_UNKNOWN && (answer || was_calling)) {
    bool is_one_wait = was_calling || answer->peer == turn->last_send.peer;
    steps->step.block =
        (BlBlock){{is_one_wait ? steps->silent_since_ns : turn->wait.from_ns, turn->wait.to_ns},
                  answer ? answer->peer : 0,
                  was_calling ? turn->last_send.peer : 0,
                  turn->last_send.label};
  }
  if (goes_on) {
    steps->silent_since_ns = BL_UNKNOWN;
    steps->worked_at_ns = turn->run.from_ns;
    steps->awaits_reply &= has_sent || turn->wake != BL_WAKE_TIMER;
  }
  steps->worked_at_ns = MIN(steps->worked_at_ns, turn->run.from_ns);
  return &steps->step;
}
