#include "core/features/scheduling/tracking/gap.h"

/* A function is a place of waiting if one in so many of the gaps that began there showed signs of a wait. */
enum { WAITS_ONE_IN = 4 };

#define LONGEST_UNTRACED_TURN_NS (200 * BL_MILLISECOND_NS)

typedef struct {
  uint32_t gaps;
  uint32_t waits;
} Counts;

BlPlaces bl_places_begin(const BlKnownNames *names, bool has_receives) {
  return (BlPlaces){names, has_receives, g_array_new(FALSE, TRUE, sizeof(Counts))};
}

void bl_places_end(BlPlaces *places) {
  g_array_unref(places->counts);
}

static bool was_sent_before(const BlGap *gap, const BlWaking *waking) {
  return waking->time_ns != BL_UNKNOWN && waking->time_ns < gap->span.from_ns;
}

/* Some releases report what came during a sleep only when it ends. So a message from before the gap gives way
 * to any other, and one that nothing dates gives way to a timer. */
void bl_gap_see_receive(BlGap *gap, BlWaking receive) {
  if (receive.time_ns > gap->span.to_ns)
    return;
  if (!gap->receive.cause || (was_sent_before(gap, &gap->receive) && !was_sent_before(gap, &receive)) ||
      (receive.cause == BL_CAUSE_TIMER && gap->receive.time_ns == BL_UNKNOWN))
    gap->receive = receive;
}

static bool is_overtaken(const BlGap *gap, int64_t time_ns) {
  return gap->earliest_ns > time_ns;
}

static BlWaking by_order_of_runs(const BlGap *gap, BlWaking waking) {
  waking.time_ns = gap->is_alone ? gap->span.to_ns : MAX(waking.time_ns, gap->earliest_ns);
  waking.is_inferred = true;
  return waking;
}

static BlWaking explain_wait(const BlGap *gap, const BlPlaces *places) {
  BlWaking receive = gap->receive;
  if (receive.cause && (receive.time_ns == BL_UNKNOWN || receive.is_inferred))
    receive = by_order_of_runs(gap, receive);
  bool is_send_first = gap->send.time_ns <= receive.time_ns || was_sent_before(gap, &receive);
  if (gap->send.cause && (!receive.cause || is_send_first))
    return gap->send;
  if (receive.cause)
    return receive;
  BlCause cause = places->has_receives ? BL_CAUSE_SIGNAL : BL_CAUSE_UNKNOWN;
  if (!places->has_receives && bl_id_set_has(places->names->sleeps, gap->function))
    cause = BL_CAUSE_TIMER;
  return by_order_of_runs(gap, (BlWaking){.cause = cause});
}

static bool is_place_of_waiting(const BlPlaces *places, uint32_t function) {
  if (function >= places->counts->len || bl_id_set_has(places->names->sleeps, function))
    return true;
  const Counts *counts = &g_array_index(places->counts, Counts, function);
  return (uint64_t)counts->waits * WAITS_ONE_IN >= counts->gaps;
}

static void learn(BlPlaces *places, const BlGap *gap) {
  if (gap->function >= places->counts->len)
    g_array_set_size(places->counts, gap->function + 1);
  Counts *counts = &g_array_index(places->counts, Counts, gap->function);
  if (counts->gaps == UINT32_MAX)
    return;
  counts->gaps++;
  /* Others may be taken ahead of it for a while by their priority, but not for nearly all of the gap. */
  counts->waits += gap->send.cause || (gap->receive.cause && !was_sent_before(gap, &gap->receive)) ||
                   is_overtaken(gap, gap->span.to_ns - bl_span_length(gap->span) / 10);
}

static BlOutState guess_out_state(const BlGap *gap, BlPlaces *places) {
  if (gap->has_sent_afar && bl_id_set_has(places->names->sends, gap->function) &&
      is_overtaken(gap, gap->span.from_ns))
    return BL_OUT_SUSPENDED;
  if (!gap->function)
    return BL_OUT_WAITING;
  learn(places, gap);
  /* A scheduler also seems idle while it runs a process that is not traced, such as the tracer. */
  bool has_idled = gap->has_idled && (bl_span_length(gap->span) > LONGEST_UNTRACED_TURN_NS ||
                                      !places->has_receives || gap->send.cause || gap->receive.cause);
  return has_idled || is_place_of_waiting(places, gap->function) ? BL_OUT_WAITING : BL_OUT_RUNNABLE;
}

static BlWaking explain(const BlGap *gap, BlPlaces *places) {
  if (gap->send.cause == BL_CAUSE_SPAWN)
    return gap->send;
  bool is_guessed = gap->out_state == BL_OUT_UNKNOWN;
  if (gap->is_dirty && (is_guessed || gap->out_state == BL_OUT_RUNNABLE))
    return (BlWaking){.cause = BL_CAUSE_DIRTY};
  BlOutState state = is_guessed ? guess_out_state(gap, places) : gap->out_state;
  if (state == BL_OUT_SUSPENDED)
    return by_order_of_runs(gap, (BlWaking){.cause = BL_CAUSE_SUSPENSION});
  BlWaking waking = state == BL_OUT_WAITING ? explain_wait(gap, places) : (BlWaking){0};
  bool has_no_sign = !gap->send.cause && !gap->receive.cause && !is_overtaken(gap, gap->span.from_ns);
  if (state == BL_OUT_RUNNABLE || (is_guessed && has_no_sign && gap->function))
    waking = (BlWaking){.cause = BL_CAUSE_PREEMPTION};
  waking.is_inferred |= is_guessed;
  return waking;
}

BlWaking bl_gap_explain(const BlGap *gap, BlPlaces *places) {
  BlWaking waking = explain(gap, places);
  waking.time_ns = CLAMP(waking.time_ns, gap->span.from_ns, gap->span.to_ns);
  return waking;
}

BlWaking bl_gap_explain_last(const BlGap *gap, const BlPlaces *places) {
  bool is_guessed = gap->out_state == BL_OUT_UNKNOWN;
  if (gap->out_state == BL_OUT_RUNNABLE ||
      (is_guessed && !is_place_of_waiting(places, gap->function) && !is_overtaken(gap, gap->span.from_ns)))
    return (BlWaking){gap->span.from_ns, .cause = BL_CAUSE_PREEMPTION, .is_inferred = is_guessed};
  if (gap->send.cause && gap->out_state != BL_OUT_SUSPENDED && !is_overtaken(gap, gap->send.time_ns))
    return gap->send;
  return (BlWaking){gap->span.to_ns,
                    .cause = gap->out_state == BL_OUT_SUSPENDED ? BL_CAUSE_SUSPENSION : BL_CAUSE_UNKNOWN};
}

void bl_gap_tell_blocked(const BlGap *gap, const BlPlaces *places, BlWaking *waking) {
  bool is_answered = waking->cause == BL_CAUSE_MESSAGE && waking->waker &&
                     waking->waker == gap->awaited.peer && gap->awaited.is_certain;
  waking->was_blocked = (is_answered || (gap->awaited.is_call && places->has_receives)) &&
                        waking->cause != BL_CAUSE_SUSPENSION &&
                        !bl_id_set_has(places->names->sleeps, gap->function);
  waking->awaited = gap->awaited.peer;
}
