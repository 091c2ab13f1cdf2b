#include "core/findings/process-runs.h"

/* Looking through a mailbox for a reply takes less than this. */
enum { LONGEST_GLANCE_NS = 200000 };

typedef struct {
  uint32_t opening; /* in which the rest holds */
  bool was_asked;   /* The process spoke to it before it spoke to the process. */
} Peer;

struct BlProcessRuns {
  const BlActorList *actor_list;
  BlRuns *runs;
  Peer *peers; /* by id */
  uint32_t opening;
  int64_t silent_since_ns; /* It has only waited since then; or BL_UNKNOWN. */
  int64_t worked_at_ns;    /* the start of its latest run that did anything */
  bool awaits_reply;
  BlProcessRun process_run;
};

BlProcessRuns *bl_process_runs_new(BlReader *reader, const BlActorList *actor_list) {
  BlProcessRuns *process_runs = g_new(BlProcessRuns, 1);
  *process_runs =
      (BlProcessRuns){actor_list, bl_runs_new(reader, actor_list), .peers = g_new0(Peer, actor_list->limit)};
  return process_runs;
}

void bl_process_runs_free(BlProcessRuns *process_runs) {
  bl_runs_free(process_runs->runs);
  g_free(process_runs->peers);
  g_free(process_runs);
}

void bl_process_runs_open(BlProcessRuns *process_runs, const BlActor *process, BlSpan range) {
  bl_runs_open(process_runs->runs, process, range);
  process_runs->opening++;
  process_runs->silent_since_ns = BL_UNKNOWN;
  process_runs->worked_at_ns = BL_TIME_MAX;
  process_runs->awaits_reply = false;
  process_runs->process_run.process = process;
}

static bool is_answer(const BlProcessRuns *process_runs, const BlRunMessage *message) {
  const BlActor *sender = &process_runs->actor_list->actors[message->peer];
  if (!message->peer || sender->is_port || sender == process_runs->process_run.process ||
      bl_role_is_request(message->role))
    return false;
  bool is_new_child = sender->parent == process_runs->process_run.process->id &&
                      sender->start_ns >= process_runs->worked_at_ns;
  /* DBConnection answers by giving a table away. */
  bool is_handed = message->role == BL_ROLE_TRANSFER && process_runs->awaits_reply;
  return message->role == BL_ROLE_REPLY || is_new_child || is_handed ||
         (message->role == BL_ROLE_PLAIN && process_runs->peers[message->peer].was_asked);
}

/* Gives the first answer that came before it sent anything. */
static const BlRunMessage *read_messages(BlProcessRuns *process_runs, const BlRun *run, bool *has_sent) {
  const BlRunMessage *answer = NULL;
  for (guint i = 0; i < run->messages->len; i++) {
    const BlRunMessage *message = bl_run_message(run, i);
    if (process_runs->peers[message->peer].opening != process_runs->opening)
      process_runs->peers[message->peer] = (Peer){process_runs->opening, !message->is_receive};
    if (!message->is_receive) {
      *has_sent = true;
      process_runs->awaits_reply = bl_role_is_request(message->role);
    } else if (!*has_sent && !answer && is_answer(process_runs, message)) {
      answer = message;
    }
    process_runs->awaits_reply &=
        !message->is_receive || (message->role != BL_ROLE_REPLY && message->role != BL_ROLE_TRANSFER);
  }
  return answer;
}

const BlProcessRun *bl_process_runs_next(BlProcessRuns *process_runs) {
  const BlRun *run = process_runs->process_run.run = bl_runs_next(process_runs->runs);
  if (!run)
    return NULL;
  if (process_runs->silent_since_ns == BL_UNKNOWN && bl_span_length(run->wait) > 0)
    process_runs->silent_since_ns = run->wait.from_ns;
  bool was_calling = process_runs->awaits_reply;
  bool has_sent = false;
  const BlRunMessage *answer = read_messages(process_runs, run, &has_sent);
  bool goes_on = has_sent || answer || run->wake == BL_WAKE_TIMER || bl_span_length(run->running) == 0 ||
                 bl_span_length(run->running) - run->gc_ns > LONGEST_GLANCE_NS || run->is_last;
  bool is_asleep = run->wake == BL_WAKE_BUFFER || run->is_sleep;
  process_runs->process_run.block = (BlBlock){0};
  process_runs->process_run.silence = goes_on && process_runs->silent_since_ns != BL_UNKNOWN
                                          ? (BlSpan){process_runs->silent_since_ns, run->wait.to_ns}
                                          : (BlSpan){0};
  if (goes_on && !is_asleep && process_runs->silent_since_ns != BL_UNKNOWN && (answer || was_calling)) {
    bool is_one_wait = was_calling || answer->peer == run->last_send.peer;
    process_runs->process_run.block =
        (BlBlock){{is_one_wait ? process_runs->silent_since_ns : run->wait.from_ns, run->wait.to_ns},
                  answer ? answer->peer : 0,
                  was_calling ? run->last_send.peer : 0,
                  run->last_send.label};
  }
  if (goes_on) {
    process_runs->silent_since_ns = BL_UNKNOWN;
    process_runs->worked_at_ns = run->running.from_ns;
    process_runs->awaits_reply &= has_sent || run->wake != BL_WAKE_TIMER;
  }
  process_runs->worked_at_ns = MIN(process_runs->worked_at_ns, run->running.from_ns);
  return &process_runs->process_run;
}
