/* The recorder wakes a process when it asks for its stack or its memory. This finds the runs that did nothing
 * else, and takes them out while they are still in the window, so that they do not count as its work. */
#include "core/ingest/tracker.h"

typedef struct {
  int64_t answered_ns;
  uint64_t in; /* one more than the sequence of the run's first event, or 0 */
} Question;

typedef struct {
  const BlTrackerContext *context;
  GHashTable *asked; /* actor → Question */
} WakeUps;

static gpointer begin(const BlTrackerContext *context) {
  if (!context->node->facts.recorder)
    return NULL;
  return g_memdup2(&(WakeUps){context, g_hash_table_new_full(NULL, NULL, NULL, g_free)}, sizeof(WakeUps));
}

static void free_wake_ups(gpointer wake_ups) {
  g_hash_table_unref(((WakeUps *)wake_ups)->asked);
  g_free(wake_ups);
}

static void take_out(const WakeUps *wake_ups, BlEvent *in, BlEvent *out) {
  /* A process that was busy comes back at another place, or is still runnable. */
  if (out->run.out_state == BL_OUT_RUNNABLE || out->function != in->function)
    return;
  in->kind = out->kind = BL_EVENT_TRACED;
  wake_ups->context->actor_table->members[out->subject].own_wake_ups++;
}

static void see_early(gpointer state, const BlEarlyEvent *early) {
  const WakeUps *wake_ups = state;
  BlEvent *event = early->event;
  if (event->kind == BL_EVENT_ASKED && event->peer &&
      !wake_ups->context->actor_table->members[event->peer].seen.has_profile)
    g_hash_table_insert(
        wake_ups->asked, GUINT_TO_POINTER(event->peer),
        g_memdup2(&(Question){event->time_ns + event->during.length_ns, 0}, sizeof(Question)));
  gpointer key = GUINT_TO_POINTER(event->subject);
  Question *question =
      g_hash_table_size(wake_ups->asked) > 0 ? g_hash_table_lookup(wake_ups->asked, key) : NULL;
  if (!question)
    return;
  if (event->kind == BL_EVENT_IN && event->time_ns <= question->answered_ns) {
    question->in = early->sequence + 1;
    return;
  }
  const BlEventWindow *window = wake_ups->context->window;
  if (event->kind == BL_EVENT_OUT && question->in > window->consumed)
    take_out(wake_ups, &window->events[(question->in - 1) % window->size], event);
  question->in = 0;
  if (event->time_ns > question->answered_ns)
    g_hash_table_remove(wake_ups->asked, key);
}

const BlTracker bl_own_wake_ups_tracker = {
    begin, free_wake_ups, .early_kinds = BL_KIND(ASKED) | BL_TRACE_KINDS, .see_early = see_early};
