#include "core/ingest/own-wake-ups.h"

typedef struct {
  int64_t answered_ns;
  uint64_t in; /* one more than the sequence of the run's first event, or 0 */
} Question;

BlOwnWakeUps bl_own_wake_ups_begin(BlMember *members, BlEventWindow *window) {
  return (BlOwnWakeUps){members, window, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void bl_own_wake_ups_end(BlOwnWakeUps *wake_ups) {
  g_hash_table_unref(wake_ups->asked);
}

static void take_out(BlOwnWakeUps *wake_ups, BlEvent *in, BlEvent *out) {
  /* A process that was busy comes back at another place, or is still runnable. */
  if (out->size == BL_OUT_RUNNABLE || out->function != in->function)
    return;
  in->kind = out->kind = BL_EVENT_TRACED;
  wake_ups->members[out->subject].seen.ins--;
}

void bl_own_wake_ups_track(BlOwnWakeUps *wake_ups, BlEvent *event, uint64_t sequence) {
  if (event->kind == BL_EVENT_ASKED && event->peer && !wake_ups->members[event->peer].seen.has_profile)
    g_hash_table_insert(wake_ups->asked, GUINT_TO_POINTER(event->peer),
                        g_memdup2(&(Question){event->time_ns + event->duration_ns, 0}, sizeof(Question)));
  gpointer key = GUINT_TO_POINTER(event->subject);
  Question *question =
      g_hash_table_size(wake_ups->asked) > 0 ? g_hash_table_lookup(wake_ups->asked, key) : NULL;
  if (!question)
    return;
  if (event->kind == BL_EVENT_IN && event->time_ns <= question->answered_ns) {
    question->in = sequence + 1;
    return;
  }
  BlEventWindow *window = wake_ups->window;
  if (event->kind == BL_EVENT_OUT && question->in > window->consumed)
    take_out(wake_ups, &window->events[(question->in - 1) % window->size], event);
  question->in = 0;
  if (event->time_ns > question->answered_ns)
    g_hash_table_remove(wake_ups->asked, key);
}
