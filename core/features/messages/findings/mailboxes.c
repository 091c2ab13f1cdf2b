#include "core/features/messages/findings/mailboxes.h"

#include "core/findings/samples.h"

static bool is_about(const BlRangeSummary *summary, const BlSeries *series, const BlActor *process) {
  const char *pid = series->metric == BL_METRIC_MAILBOX ? strrchr(series->subject, '<') : NULL;
  return pid && g_str_has_prefix(pid, process->pid) &&
         bl_samples_find_node(summary, series)->id == process->node;
}

uint32_t bl_mailbox_find_owner(const BlRangeSummary *summary, const BlSeries *series) {
  for (uint32_t id = 1; id < summary->actor_list->limit; id++)
    if (is_about(summary, series, &summary->actor_list->actors[id]))
      return id;
  return 0;
}

BlMailbox bl_mailbox_find(const BlRangeSummary *summary, uint32_t process) {
  for (guint i = 0; i < summary->recording->series->len; i++) {
    const BlSeries *series = &g_array_index(summary->recording->series, BlSeries, i);
    if (is_about(summary, series, &summary->actor_list->actors[process])) {
      BlSlicedSeries lengths = bl_samples_read(summary, series);
      return (BlMailbox){i + 1, bl_slices_mean(&lengths), bl_slices_peak(&lengths)};
    }
  }
  return (BlMailbox){0};
}
