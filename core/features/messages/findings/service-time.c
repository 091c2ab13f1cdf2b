#include "core/features/messages/findings/service-time.h"

/* While others wait for it, a process that waits for the one it has just answered is a lock that is held. */
static BlBlock find_block(const BlProcessRun *process_run) {
  const BlRun *run = process_run->run;
  bool awaits_release = run->wake == BL_WAKE_MESSAGE && run->waking.peer == run->last_send.peer;
  if (bl_span_length(process_run->block.span) == 0 && awaits_release)
    return (BlBlock){process_run->silence, .answerer = run->waking.peer};
  return process_run->block;
}

static uint32_t awaited(BlBlock block) {
  return block.answerer ? block.answerer : block.callee;
}

BlServiceTime bl_service_time_measure(const BlRangeSummary *summary, BlProcessRuns *process_runs,
                                      uint32_t process) {
  BlServiceTime service = {0};
  g_autoptr(GHashTable) blocked_ns = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  int64_t longest_ns = 0;
  bl_process_runs_open(process_runs, &summary->actor_list->actors[process], summary->range);
  for (const BlProcessRun *process_run; (process_run = bl_process_runs_next(process_runs));) {
    const BlRun *run = process_run->run;
    bl_slices_add(&service.working, summary->range, (BlSpan){run->queue.from_ns, run->running.to_ns});
    BlBlock block = find_block(process_run);
    if (bl_span_length(block.span) > 0) {
      bl_slices_add(&service.blocked, summary->range, block.span);
      service.blocks++;
      gpointer key = GUINT_TO_POINTER(awaited(block));
      if (!g_hash_table_contains(blocked_ns, key))
        g_hash_table_insert(blocked_ns, key, g_new0(int64_t, 1));
      int64_t *total_ns = g_hash_table_lookup(blocked_ns, key);
      *total_ns += bl_span_length(block.span);
      service.next = *total_ns > longest_ns ? awaited(block) : service.next;
      longest_ns = MAX(longest_ns, *total_ns);
    } else if (run->wake == BL_WAKE_TIMER || run->wake == BL_WAKE_OUTSIDE || run->wake == BL_WAKE_BUFFER) {
      bl_slices_add(&service.sleeping, summary->range, process_run->silence);
      /* A message can interrupt a sleep, which then goes on. */
      service.sleeps +=
          bl_span_length(process_run->silence) > 0 && (!run->is_sleep || run->waking.role == BL_ROLE_TIMER);
      service.outside_sleeps += bl_span_length(process_run->silence) > 0 && run->wake != BL_WAKE_TIMER;
    }
  }
  bl_process_runs_open(process_runs, &summary->actor_list->actors[process], summary->range);
  for (const BlProcessRun *process_run; service.next && (process_run = bl_process_runs_next(process_runs));)
    if (awaited(find_block(process_run)) == service.next)
      bl_slices_add(&service.on_next, summary->range, find_block(process_run).span);
  return service;
}
