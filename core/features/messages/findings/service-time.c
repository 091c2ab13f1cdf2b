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

struct BlServiceMeter {
  BlServiceTime service;
  GHashTable *blocked_ns; /* by the process that it waited for */
  int64_t longest_ns;     /* of those */
};

BlServiceMeter *bl_service_meter_new(void) {
  BlServiceMeter *meter = g_new0(BlServiceMeter, 1);
  meter->blocked_ns = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return meter;
}

void bl_service_meter_free(BlServiceMeter *meter) {
  g_hash_table_unref(meter->blocked_ns);
  g_free(meter);
}

void bl_service_meter_see(BlServiceMeter *meter, BlSpan range, const BlProcessRun *process_run) {
  BlServiceTime *service = &meter->service;
  const BlRun *run = process_run->run;
  bl_slices_add(&service->working, range, (BlSpan){run->queue.from_ns, run->running.to_ns});
  BlBlock block = find_block(process_run);
  if (bl_span_length(block.span) > 0) {
    bl_slices_add(&service->blocked, range, block.span);
    service->blocks++;
    gpointer key = GUINT_TO_POINTER(awaited(block));
    int64_t *total_ns = g_hash_table_lookup(meter->blocked_ns, key);
    if (!total_ns)
      g_hash_table_insert(meter->blocked_ns, key, total_ns = g_new0(int64_t, 1));
    *total_ns += bl_span_length(block.span);
    service->next = *total_ns > meter->longest_ns ? awaited(block) : service->next;
    meter->longest_ns = MAX(meter->longest_ns, *total_ns);
  } else if (run->wake == BL_WAKE_TIMER || run->wake == BL_WAKE_OUTSIDE || run->wake == BL_WAKE_BUFFER) {
    bl_slices_add(&service->sleeping, range, process_run->silence);
    /* A message can interrupt a sleep, which then goes on. */
    service->sleeps +=
        bl_span_length(process_run->silence) > 0 && (!run->is_sleep || run->waking.role == BL_ROLE_TIMER);
    service->outside_sleeps += bl_span_length(process_run->silence) > 0 && run->wake != BL_WAKE_TIMER;
  }
}

BlServiceTime bl_service_time_measure(const BlRangeSummary *summary, BlProcessRuns *process_runs,
                                      uint32_t process, const BlServiceMeter *meter) {
  const BlActor *actor = &summary->actor_list->actors[process];
  g_autoptr(BlServiceMeter) own = NULL;
  if (!meter) {
    meter = own = bl_service_meter_new();
    bl_process_runs_open(process_runs, actor, summary->range);
    for (const BlProcessRun *process_run; (process_run = bl_process_runs_next(process_runs));)
      bl_service_meter_see(own, summary->range, process_run);
  }
  BlServiceTime service = meter->service;
  /* So little would not make it part of a chain even within one slice. */
  if ((double)meter->longest_ns < BL_SERIAL_CHAIN_SHARE * (double)bl_span_length(summary->range) / BL_SLICES)
    return service;
  bl_process_runs_open(process_runs, actor, summary->range);
  for (const BlProcessRun *process_run; service.next && (process_run = bl_process_runs_next(process_runs));)
    if (awaited(find_block(process_run)) == service.next)
      bl_slices_add(&service.on_next, summary->range, find_block(process_run).span);
  return service;
}
