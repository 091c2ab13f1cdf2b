#include "core/findings/holding.h"

/* While others wait for it, a process that waits for the one it has just answered is a lock that is held. */
static BlBlock find_block(const BlStride *stride) {
  const BlTurn *turn = stride->turn;
  bool awaits_release = turn->wake == BL_WAKE_MESSAGE && turn->waking.peer == turn->last_send.peer;
  if (bl_span_length(stride->block.span) == 0 && awaits_release)
    return (BlBlock){stride->silence, .answerer = turn->waking.peer};
  return stride->block;
}

static uint32_t awaited(BlBlock block) {
  return block.answerer ? block.answerer : block.callee;
}

BlHolding bl_holding_measure(const BlSurvey *survey, BlStrides *strides, uint32_t process) {
  BlHolding holding = {0};
  g_autoptr(GHashTable) blocked_ns = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  int64_t longest_ns = 0;
  bl_strides_open(strides, &survey->roster->actors[process], survey->range);
  for (const BlStride *stride; (stride = bl_strides_next(strides));) {
    const BlTurn *turn = stride->turn;
    bl_strip_add(&holding.working, survey->range, (BlSpan){turn->queue.from_ns, turn->run.to_ns});
    BlBlock block = find_block(stride);
    if (bl_span_length(block.span) > 0) {
      bl_strip_add(&holding.blocked, survey->range, block.span);
      holding.blocks++;
      gpointer key = GUINT_TO_POINTER(awaited(block));
      if (!g_hash_table_contains(blocked_ns, key))
        g_hash_table_insert(blocked_ns, key, g_new0(int64_t, 1));
      int64_t *total_ns = g_hash_table_lookup(blocked_ns, key);
      *total_ns += bl_span_length(block.span);
      holding.next = *total_ns > longest_ns ? awaited(block) : holding.next;
      longest_ns = MAX(longest_ns, *total_ns);
    } else if (turn->wake == BL_WAKE_TIMER || turn->wake == BL_WAKE_OUTSIDE || turn->wake == BL_WAKE_BUFFER) {
      bl_strip_add(&holding.sleeping, survey->range, stride->silence);
      /* A message can interrupt a sleep, which then goes on. */
      holding.sleeps +=
          bl_span_length(stride->silence) > 0 && (!turn->is_sleep || turn->waking.role == BL_ROLE_TIMER);
      holding.outside_sleeps += bl_span_length(stride->silence) > 0 && turn->wake != BL_WAKE_TIMER;
    }
  }
  bl_strides_open(strides, &survey->roster->actors[process], survey->range);
  for (const BlStride *stride; holding.next && (stride = bl_strides_next(strides));)
    if (awaited(find_block(stride)) == holding.next)
      bl_strip_add(&holding.on_next, survey->range, find_block(stride).span);
  return holding;
}
