#include "core/features/scheduling/cause.h"
#include "core/features/scheduling/streams.h"

BlStoredCause bl_cause_of_row(const BlRow *row) {
  return (BlStoredCause){bl_stored_cause(row->values[BL_STATES_CAUSE]),
                         (uint32_t)row->values[BL_STATES_WAKER], (uint32_t)row->values[BL_STATES_LABEL],
                         row->values[BL_STATES_CAUSE] & BL_CAUSE_FLAG_INFERRED};
}

typedef struct {
  BlSpan span;
  BlStoredCause *cause;
  bool waits;
} Search;

/* A collection splits a wait into several spans, of which only the last is sure to have the cause. */
static bool follow_wait(const BlRow *row, gpointer data) {
  Search *search = data;
  if (bl_flags_state(row->values[BL_STATES_FLAGS]) != BL_STATE_WAITING)
    return false;
  search->waits |= row->span.from_ns <= search->span.from_ns && row->span.to_ns >= search->span.to_ns;
  *search->cause = bl_cause_of_row(row);
  return search->waits && !search->cause->cause;
}

bool bl_cause_find(BlReader *reader, const BlActor *actor, BlSpan span, BlStoredCause *cause) {
  *cause = (BlStoredCause){0};
  Search search = {span, cause, false};
  bl_track_visit(reader, bl_actor_track(actor, &bl_states_stream), (BlSpan){span.from_ns, BL_TIME_MAX},
                 follow_wait, &search);
  return search.waits;
}

char *bl_cause_describe(BlReader *reader, const BlStoredCause *cause) {
  static const char *const phrases[BL_N_CAUSES] = {[BL_CAUSE_PREEMPTION] = "a preemption",
                                                   [BL_CAUSE_TIMER] = "a timer",
                                                   [BL_CAUSE_SIGNAL] = "a signal that is no message",
                                                   [BL_CAUSE_DIRTY] = "a move to or from a dirty scheduler",
                                                   [BL_CAUSE_SUSPENSION] = "a suspension"};
  if (phrases[cause->cause] || !cause->cause)
    return g_strdup(phrases[cause->cause]);
  const BlActor *waker = bl_reader_get_actor(reader, cause->waker);
  g_autofree char *who = waker ? bl_actor_dup_full_title(waker)
                               : g_strdup_printf("a %s that is not in the recording",
                                                 cause->cause == BL_CAUSE_MESSAGE ? "sender" : "process");
  if (cause->cause == BL_CAUSE_SPAWN)
    return g_strdup_printf("its spawn by %s", who);
  return g_strdup_printf("%s from %s%s", bl_reader_spell_label(reader, cause->label),
                         cause->cause == BL_CAUSE_EXIT ? "the exit of " : "", who);
}
