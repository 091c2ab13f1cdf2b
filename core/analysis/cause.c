#include "core/analysis/cause.h"

/* The waking message is received in the first run, so the search need not follow a busy process further. */
enum { SPANS_FOLLOWED = 64 };

typedef struct {
  BlSpan span;
  BlCause *cause;
  int spans;
  int64_t awake_until_ns;
} Search;

static bool follow_states(const BlRow *row, gpointer data) {
  Search *search = data;
  BlState state = bl_flags_state(row->values[BL_STATES_FLAGS]);
  if (search->spans++ == 0) {
    if (state == BL_STATE_WAITING && row->span.from_ns <= search->span.from_ns &&
        row->span.to_ns >= search->span.to_ns)
      search->cause->wait = row->span;
    return bl_span_length(search->cause->wait) > 0;
  }
  /* A collection splits a wait into several spans. */
  if (state == BL_STATE_WAITING && search->awake_until_ns == BL_UNKNOWN) {
    search->cause->wait.to_ns = row->span.to_ns;
    return search->spans < SPANS_FOLLOWED;
  }
  if (state < BL_STATE_RUNNABLE)
    return false;
  search->awake_until_ns = row->span.to_ns;
  return search->spans < SPANS_FOLLOWED;
}

static bool find_waking_message(const BlRow *row, gpointer data) {
  BlCause *cause = data;
  uint64_t delay = row->values[BL_MESSAGES_DELAY];
  bool was_sent_earlier = delay > 0 && delay - 1 > (uint64_t)(row->span.to_ns - cause->wait.from_ns);
  if (!row->values[BL_MESSAGES_IS_RECEIVE] || was_sent_earlier)
    return true;
  *cause = (BlCause){cause->wait, true, bl_message_role(row->values[BL_MESSAGES_ROLE]),
                     (uint32_t)row->values[BL_MESSAGES_PEER], (uint32_t)row->values[BL_MESSAGES_LABEL]};
  return false;
}

bool bl_cause_find(BlReader *reader, const BlActor *actor, BlSpan span, BlCause *cause) {
  *cause = (BlCause){0};
  Search search = {span, cause, 0, BL_UNKNOWN};
  bl_track_visit(reader, bl_actor_track(actor, BL_STREAM_STATES), (BlSpan){span.from_ns, BL_TIME_MAX},
                 follow_states, &search);
  if (search.awake_until_ns != BL_UNKNOWN)
    bl_track_visit(reader, bl_actor_track(actor, BL_STREAM_MESSAGES),
                   (BlSpan){cause->wait.from_ns, search.awake_until_ns + 1}, find_waking_message, cause);
  return bl_span_length(cause->wait) > 0;
}

char *bl_cause_describe(BlReader *reader, const BlCause *cause) {
  const BlActor *waker = bl_reader_get_actor(reader, cause->waker);
  g_autofree char *who =
      waker ? bl_actor_dup_full_title(waker) : g_strdup("a sender that is not in the recording");
  const char *label = bl_reader_spell_label(reader, cause->label);
  switch (cause->role) {
  case BL_ROLE_TIMER:
    return g_strdup("a timer");
  case BL_ROLE_DOWN:
  case BL_ROLE_EXIT:
    return g_strdup_printf("%s from the exit of %s", label,
                           waker ? who : "a process that is not in the recording");
  default:
    return g_strdup_printf("%s from %s", label, who);
  }
}
