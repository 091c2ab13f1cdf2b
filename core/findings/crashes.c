#include "core/findings/crashes.h"

#include <string.h>

/* A result is often handed over as an exit reason. Killing is how a pool or a timeout ends its workers. */
static bool has_abnormal_reason(const BlActor *actor) {
  static const char *const orderly[] = {"normal", "shutdown", "ok",       "done",   "finished", "success",
                                        "result", "reply",    "response", "return", "value",    "_"};
  const char *head = actor->exit_reason + (actor->exit_reason[0] == '{');
  if (g_str_has_prefix(head, "#Ref<")) /* as format 3 holds a probe's tag of a result */
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(orderly); i++)
    if (g_str_has_prefix(head, orderly[i]) && strchr(",}", head[strlen(orderly[i])]))
      return false;
  return !g_str_equal(head, "killed") || actor->name;
}

static bool is_answer(const BlRangeSummary *summary, const BlRunMessage *send) {
  const char *label = bl_reader_get_label(summary->reader, send->label);
  return send->role == BL_ROLE_REPLY ||
         (label && (strstr(label, "error") || g_str_has_prefix(label, "reply") ||
                    g_str_has_prefix(label, "{ack,") || g_str_has_prefix(label, "{nack,")));
}

/* A helper that gives its starter an error and then exits has failed as a function does. A supervisor that is
 * told so tries again, which is a loop. */
void bl_crashes_see(BlRangeSummary *summary, const BlProcessRun *process_run) {
  const BlActor *process = process_run->process;
  const BlRun *run = process_run->run;
  if (!run->is_last || !process->exit_reason || !process->parent || !has_abnormal_reason(process) ||
      g_strcmp0(summary->actor_list->actors[process->parent].behaviour, "supervisor") == 0)
    return;
  for (guint i = run->messages->len; i-- > 0;) {
    const BlRunMessage *message = bl_run_message(run, i);
    if (message->is_receive)
      return;
    if (message->peer == process->parent && is_answer(summary, message))
      bl_id_set_put(summary->has_answered, process->id, true);
  }
}

bool bl_has_crashed(const BlRangeSummary *summary, const BlActor *actor) {
  /* This is how file:open/2 fails, and it shows even where messages were not traced. */
  bool is_file = actor->entry && g_str_has_prefix(actor->entry, "file_io_server:");
  return actor->exit_reason && actor->end_ns >= summary->range.from_ns &&
         actor->end_ns <= summary->range.to_ns && has_abnormal_reason(actor) && !is_file &&
         !bl_id_set_has(summary->has_answered, actor->id);
}
