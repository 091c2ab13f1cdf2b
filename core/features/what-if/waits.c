/* A trace says when a process fetched a message, and not whether it needed it then. Any message wakes a
 * waiting process, even one that goes straight back to sleep. So this decides which receives were answers
 * that it had to have, and how long it waited for timers and for what lies outside the recording. */
#include "core/features/what-if/steps.h"

/* A process that waits again in the same place after so little work has only looked at its mailbox. */
enum { LONGEST_LOOK_NS = 50000, MOST_PLACES = 16 };

static BlExchange *exchange_with(const BlDraft *draft, uint32_t peer) {
  BlExchange *exchange = &draft->exchanges[peer];
  if (exchange->process != draft->process)
    *exchange = (BlExchange){.process = draft->process};
  return exchange;
}

static bool is_answer(const BlStep *receive, const BlExchange *exchange) {
  return receive->role == BL_ROLE_REPLY || receive->flags & BL_STEP_IS_EXIT ||
         (receive->role != BL_ROLE_GEN_CALL && exchange->asked > 0);
}

/* A message with another label says that those before it wanted no answer. */
static void note_request(const BlDraft *draft, BlExchange *exchange, uint32_t index) {
  if (exchange->oldest &&
      bl_step(draft->steps, exchange->newest)->label == bl_step(draft->steps, index)->label)
    bl_step(draft->steps, exchange->newest)->link = index;
  else
    exchange->oldest = index;
  exchange->newest = index;
}

/* Whoever speaks first asks, and what comes back is the answer. */
static void tell_answers_from_requests(BlDraft *draft) {
  uint32_t requests = 0, replies = 0;
  for (uint32_t i = 1; i < draft->steps->len; i++) {
    BlStep *step = bl_step(draft->steps, i);
    BlExchange *exchange = exchange_with(draft, step->peer);
    if (step->kind == BL_STEP_RECEIVE && is_answer(step, exchange)) {
      step->kind = BL_STEP_AWAIT;
      exchange->asked -= exchange->asked > 0;
    } else if (step->kind == BL_STEP_RECEIVE) {
      note_request(draft, exchange, i);
      requests++;
    } else if (step->kind == BL_STEP_SEND && exchange->oldest && step->role != BL_ROLE_GEN_CALL &&
               !(step->flags & BL_STEP_IS_EXIT)) {
      step->request = exchange->oldest;
      exchange->oldest = bl_step(draft->steps, exchange->oldest)->link;
      replies++;
    } else if (step->kind == BL_STEP_SEND && step->peer && step->role != BL_ROLE_REPLY) {
      exchange->asked++;
    }
  }
  draft->part->is_server = replies > 1 && replies >= requests / 4;
}

/* What a process does from one wait to the next. */
typedef struct {
  uint32_t next_wait; /* or 0 */
  int64_t work_ns;
  bool has_answer;
  bool has_send;
} Turn;

static Turn read_turn(const GArray *steps, uint32_t wait) {
  Turn turn = {0, bl_step(steps, wait)->work_ns, false, false};
  for (uint32_t i = wait + 1; i < steps->len; i++) {
    const BlStep *step = bl_step(steps, i);
    if (step->kind == BL_STEP_WAIT)
      return (turn.next_wait = i, turn);
    turn.has_answer |= step->kind == BL_STEP_AWAIT && !turn.has_send;
    turn.has_send |= step->kind == BL_STEP_SEND;
    turn.work_ns += step->work_ns;
  }
  return turn;
}

static bool is_ended_by_no_process(const BlStep *wait) {
  return wait->role == BL_ROLE_TIMER || wait->flags & BL_STEP_IS_OUTSIDE;
}

typedef struct {
  uint32_t function;
  uint32_t waits;
  uint32_t by_requests;
  uint32_t by_no_process;
} Place;

/* Where it waits for requests: in a behaviour's loop, or else where they most surely are what wakes it. */
static uint32_t find_idle_function(const BlDraft *draft) {
  Place places[MOST_PLACES] = {0};
  for (uint32_t i = 1; i < draft->steps->len; i++) {
    const BlStep *wait = bl_step(draft->steps, i);
    if (wait->kind != BL_STEP_WAIT || wait->flags & BL_STEP_IS_SLEEP)
      continue;
    if (bl_id_set_has(draft->loops, wait->function))
      return wait->function;
    Place *place = places;
    while (place < places + MOST_PLACES - 1 && place->waits && place->function != wait->function)
      place++;
    *place = (Place){wait->function, place->waits + 1,
                     place->by_requests + (wait->peer && !read_turn(draft->steps, i).has_answer),
                     place->by_no_process + is_ended_by_no_process(wait)};
  }
  Place best = {.waits = 1};
  for (const Place *place = places; place < places + MOST_PLACES; place++)
    if (4 * (uint64_t)place->by_no_process < place->waits &&
        (uint64_t)place->by_requests * best.waits > (uint64_t)best.by_requests * place->waits)
      best = *place;
  return best.function;
}

static bool goes_on_waiting(const GArray *steps, const BlStep *wait, Turn turn) {
  return turn.next_wait && bl_step(steps, turn.next_wait)->function == wait->function && !turn.has_send &&
         !is_ended_by_no_process(wait) && turn.work_ns < LONGEST_LOOK_NS &&
         (wait->flags & BL_STEP_IS_SLEEP || !turn.has_answer);
}

/* A signal, such as a link's exit, woke it for the last time, and it did nothing more but perhaps exit. */
static bool is_last_signal(const GArray *steps, uint32_t wait) {
  const BlStep *step = bl_step(steps, wait);
  if (step->peer || is_ended_by_no_process(step) || step->flags & BL_STEP_IS_SLEEP)
    return false;
  bool exits = bl_step(steps, steps->len - 1)->flags & BL_STEP_IS_EXIT;
  return wait + exits == steps->len - 1 && step->work_ns < LONGEST_LOOK_NS;
}

/* The waits from `first` to this one are a single one. If no recorded process ended it, it is a delay. */
static void end_wait(const GArray *steps, uint32_t first, uint32_t wait) {
  BlStep *delay = bl_step(steps, first);
  const BlStep *last = bl_step(steps, wait);
  bool is_signalled = !last->peer && !is_ended_by_no_process(last);
  if (last->peer || (is_signalled && last->flags & BL_STEP_IS_IDLE) || is_last_signal(steps, wait))
    return;
  delay->delay_ns += last->time_ns - delay->time_ns;
  delay->time_ns = last->time_ns;
  delay->flags = last->flags;
  delay->role = last->role;
  delay->kind = BL_STEP_DELAY;
}

static bool is_idle_wait(const BlDraft *draft, const BlStep *wait, uint32_t idle_function, bool is_calling) {
  return idle_function && wait->function == idle_function &&
         (!is_calling || bl_id_set_has(draft->loops, idle_function));
}

static void explain_each_wait(const BlDraft *draft, uint32_t idle_function) {
  uint32_t first = 0;   /* of the waits that go on */
  uint32_t awaited = 0; /* the last that it asked, since it was idle */
  bool is_calling = false, has_waited = false;
  for (uint32_t i = 1; i < draft->steps->len; i++) {
    BlStep *step = bl_step(draft->steps, i);
    if (step->kind == BL_STEP_SEND && !step->request && step->role != BL_ROLE_REPLY) {
      awaited = step->peer;
      is_calling = step->role == BL_ROLE_GEN_CALL;
    } else if (step->kind == BL_STEP_AWAIT || step->kind == BL_STEP_RECEIVE) {
      bool is_inner = step->kind == BL_STEP_AWAIT &&
                      (step->peer == awaited || (is_calling && step->role == BL_ROLE_REPLY));
      step->flags |= is_inner * BL_STEP_IS_INNER | has_waited * BL_STEP_FOLLOWS_WAIT;
      is_calling &= !is_inner;
      has_waited = false;
    } else if (step->kind == BL_STEP_WAIT) {
      bool is_idle = is_idle_wait(draft, step, idle_function, is_calling);
      step->flags |= is_idle ? BL_STEP_IS_IDLE : 0;
      awaited = is_idle ? 0 : awaited;
      is_calling &= !is_idle && !is_ended_by_no_process(step);
      has_waited = step->peer != 0;
      first = first ? first : i;
      if (!is_idle && goes_on_waiting(draft->steps, step, read_turn(draft->steps, i)))
        continue;
      end_wait(draft->steps, first, i);
      first = 0;
    }
  }
}

void bl_draft_explain_waits(BlDraft *draft) {
  tell_answers_from_requests(draft);
  explain_each_wait(draft, find_idle_function(draft));
}
