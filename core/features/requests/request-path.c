#include "core/features/requests/request-path.h"

enum { DEEPEST = 24, MOST_MESSAGES_SEARCHED = 4096, MOST_STRETCHES_SEARCHED = 64 };

typedef struct {
  BlLives *lives;
  const BlRoutes *routes;
  const BlActor *actors;
  GArray *pieces;
  int64_t time_ns; /* It only goes back. */
} Walk;

/* One process on the way. */
typedef struct Visit {
  const struct Visit *outer; /* the one that waited for it; NULL for the request's own */
  uint32_t process;
  int64_t since_ns;  /* when the walk leaves it */
  int64_t asked_ns;  /* by a message of the outer process; else BL_UNKNOWN */
  uint32_t question; /* the labels of that message and of the answer */
  uint32_t answer;
  int depth;
  bool is_deferred;
} Visit;

static void go_back(Walk *walk, const Visit *visit, int64_t to_ns, BlRequestPiece piece) {
  piece.span = (BlSpan){MAX(to_ns, visit->since_ns), walk->time_ns};
  piece.process = visit->process;
  piece.is_deferred = visit->is_deferred;
  if (bl_span_length(piece.span) <= 0)
    return;
  walk->time_ns = piece.span.from_ns;
  g_array_append_val(walk->pieces, piece);
}

static void queue_behind(Walk *walk, const Visit *visit, uint32_t other, bool is_held) {
  go_back(walk, visit, visit->since_ns,
          (BlRequestPiece){.part = BL_PART_QUEUED, .behind = other, .is_held = is_held});
}

/* The server's last answer to anyone else within the span, or NULL. */
static const BlRunMessage *find_other_answer(const BlLife *life, const Visit *visit, BlSpan span) {
  for (guint i = bl_life_count_messages(life, span.to_ns);
       i-- > 0 && bl_life_message(life, i)->time_ns >= span.from_ns;) {
    const BlRunMessage *message = bl_life_message(life, i);
    if (!message->is_receive && message->peer != visit->outer->process &&
        (message->role == BL_ROLE_REPLY || message->label == visit->answer))
      return message;
  }
  return NULL;
}

/* How many messages that get no answer, such as casts, the server had to get through first. */
static int64_t count_unanswered(const BlLife *life, const Visit *visit, int64_t until_ns) {
  const BlStretch *stretch = bl_life_find_stretch(life, visit->asked_ns);
  const BlStretch *first = (const BlStretch *)life->stretches->data;
  if (!stretch || stretch->is_wait)
    return 0;
  for (int searched = 0; stretch > first && !stretch->is_wait && searched < MOST_STRETCHES_SEARCHED;
       searched++)
    stretch--;
  int64_t count = stretch->is_wait && stretch->part == BL_PART_TIMER;
  guint start = bl_life_count_messages(life, stretch->span.to_ns);
  for (guint i = start; i < MIN(life->messages->len, start + MOST_MESSAGES_SEARCHED) &&
                        bl_life_message(life, i)->time_ns < until_ns;
       i++) {
    const BlRunMessage *message = bl_life_message(life, i);
    if (!message->is_receive && (message->role == BL_ROLE_REPLY || message->label == visit->answer))
      count = 0;
    else if (message->is_receive && message->role == BL_ROLE_PLAIN && message->peer != visit->outer->process)
      count += (message->sent_ns == BL_UNKNOWN ? message->time_ns : message->sent_ns) < visit->asked_ns;
  }
  return count;
}

/* Nothing shows when such messages were done with. So the request gets an even share, and no more than is
 * usual. */
static int64_t estimate_service_start(const Walk *walk, const BlLife *life, const Visit *visit) {
  int64_t ahead = visit->asked_ns == BL_UNKNOWN ? 0 : count_unanswered(life, visit, walk->time_ns);
  const BlRoute *usual = bl_routes_find_call(walk->routes, visit->process, visit->question);
  int64_t service_ns = (walk->time_ns - visit->since_ns) / (ahead + 1);
  return walk->time_ns -
         (ahead && usual && usual->latency.count > 0 ? MIN(service_ns, usual->latency.p50_ns) : service_ns);
}

/* Whether it asks this server for the same thing. */
static bool is_rival(const Walk *walk, const BlLife *life, const Visit *visit, uint32_t other) {
  if (walk->routes->roles->of_actor[other] == walk->routes->roles->of_actor[visit->outer->process])
    return true;
  guint end = bl_life_count_messages(life, walk->time_ns);
  for (guint i = end; i-- > 0 && end - i < MOST_MESSAGES_SEARCHED;)
    if (bl_life_message(life, i)->peer == other && bl_life_message(life, i)->is_receive &&
        bl_life_message(life, i)->label == visit->question)
      return true;
  return false;
}

/* What this process last asked of the one that ended the wait. A reply can come from another than was asked.
 */
static const BlRunMessage *find_question(const BlLife *life, const Visit *visit, const BlStretch *wait) {
  const BlRunMessage *to_another = NULL;
  guint end = bl_life_count_messages(life, wait->woken_ns);
  for (guint i = end; i-- > 0 && end - i < MOST_MESSAGES_SEARCHED;) {
    const BlRunMessage *message = bl_life_message(life, i);
    bool is_request = bl_role_is_request(message->role);
    if (!message->is_receive && message->peer == wait->waker &&
        (wait->is_answered ? is_request : message->role != BL_ROLE_REPLY))
      return message;
    to_another =
        to_another || message->is_receive || !is_request || !wait->is_answered ? to_another : message;
    if (message->time_ns < visit->since_ns && !message->is_receive)
      break;
  }
  return to_another;
}

static bool is_on_the_way(const Visit *visit, uint32_t process) {
  while (visit && visit->process != process)
    visit = visit->outer;
  return visit;
}

static BlPathPart part_of_delivery(const Walk *walk, uint32_t from, uint32_t to) {
  return walk->actors[from].node == walk->actors[to].node ? BL_PART_RUNNABLE : BL_PART_NETWORK;
}

/* The end of a wait that is only inferred can fall in a wait of the waker's. If the waker did not run again
 * before this process did, it had woken this one in its run before that wait. */
static int64_t date_waking(const Walk *walk, const BlStretch *wait, int64_t since_ns) {
  const BlLife *waker = bl_lives_get(walk->lives, wait->waker);
  const BlStretch *then = bl_life_find_stretch(waker, wait->woken_ns);
  if (!wait->ran_ns || !then || !then->is_wait || then->span.from_ns <= since_ns)
    return wait->woken_ns;
  for (const BlStretch *later = bl_life_find_stretch(waker, wait->ran_ns); later > then; later--)
    if (!later->is_wait && later->part != BL_PART_RUNNABLE)
      return wait->woken_ns;
  return then->span.from_ns;
}

static void walk_process(Walk *walk, const Visit *visit);

/* NOLINTNEXTLINE(misc-no-recursion): to a depth of DEEPEST */
static void follow_waker(Walk *walk, const BlLife *life, const Visit *visit, const BlStretch *wait) {
  const BlActor *waker = &walk->actors[wait->waker];
  const BlRunMessage *question = find_question(life, visit, wait);
  bool is_own_child = waker->parent == visit->process && waker->start_ns >= visit->since_ns;
  int64_t since_ns = is_own_child ? waker->start_ns : question ? question->time_ns : wait->span.from_ns;
  Visit inner = {visit,
                 wait->waker,
                 MAX(since_ns, visit->since_ns),
                 question && !is_own_child && question->peer == wait->waker ? since_ns : BL_UNKNOWN,
                 question ? question->label : 0,
                 wait->label,
                 visit->depth + 1,
                 visit->is_deferred || (visit->outer && !question && !is_own_child)};
  /* It may have been asked long before, and this process have had work of its own since. */
  if (!wait->is_answered && !is_own_child && since_ns < visit->since_ns) {
    inner.since_ns = MAX(wait->span.from_ns, visit->since_ns);
    inner.asked_ns = BL_UNKNOWN;
  }
  go_back(walk, visit, date_waking(walk, wait, inner.since_ns),
          (BlRequestPiece){.part = part_of_delivery(walk, wait->waker, visit->process)});
  walk_process(walk, &inner);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_wait(Walk *walk, const BlLife *life, const Visit *visit, const BlStretch *wait) {
  bool is_asked = visit->asked_ns != BL_UNKNOWN;
  int64_t before_ns = walk->time_ns;
  if (wait->waker && is_on_the_way(visit, wait->waker))
    go_back(walk, visit, wait->span.from_ns,
            (BlRequestPiece){.part = part_of_delivery(walk, wait->waker, visit->process)});
  else if (is_asked && wait->waker && !wait->is_answered && is_rival(walk, life, visit, wait->waker))
    queue_behind(walk, visit, wait->waker, true);
  else if (is_asked && wait->span.from_ns < visit->asked_ns &&
           (wait->is_answered || wait->part != BL_PART_OTHER))
    queue_behind(walk, visit, 0, false);
  else if (wait->waker && visit->depth < DEEPEST)
    follow_waker(walk, life, visit, wait);
  if (walk->time_ns == before_ns)
    go_back(walk, visit, wait->span.from_ns,
            (BlRequestPiece){.part = wait->part, .function = wait->function});
}

/* Before a process was born, the time is its parent's. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_unseen(Walk *walk, const Visit *visit, int64_t from_ns) {
  const BlActor *process = &walk->actors[visit->process];
  if (process->id && walk->time_ns <= process->start_ns && process->parent && visit->depth < DEEPEST)
    walk_process(walk, &(Visit){visit, process->parent, visit->since_ns, BL_UNKNOWN,
                                .depth = visit->depth + 1, visit->is_deferred});
  else
    go_back(walk, visit, walk->time_ns > process->start_ns ? MAX(from_ns, process->start_ns) : from_ns,
            (BlRequestPiece){.part = BL_PART_OTHER});
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_process(Walk *walk, const Visit *visit) {
  const BlLife *life = bl_lives_get(walk->lives, visit->process);
  int64_t start_ns = estimate_service_start(walk, life, visit);
  while (walk->time_ns > visit->since_ns) {
    const BlStretch *stretch = bl_life_find_stretch(life, walk->time_ns);
    if (walk->time_ns <= start_ns) {
      queue_behind(walk, visit, 0, false);
    } else if (!stretch || stretch->span.to_ns < walk->time_ns) {
      walk_unseen(walk, visit, stretch ? stretch->span.to_ns : visit->since_ns);
    } else if (stretch->is_wait) {
      walk_wait(walk, life, visit, stretch);
    } else {
      BlSpan part = {MAX(MAX(stretch->span.from_ns, visit->since_ns), start_ns), walk->time_ns};
      const BlRunMessage *other = visit->asked_ns == BL_UNKNOWN ? NULL : find_other_answer(life, visit, part);
      bool is_served = stretch->part == BL_PART_RUNNING && visit->outer;
      go_back(walk, visit, other ? other->time_ns : part.from_ns,
              (BlRequestPiece){.part = is_served ? BL_PART_SERVED : stretch->part});
      if (other)
        queue_behind(walk, visit, other->peer, false);
    }
  }
}

/* A call ends as its reply is sent, by the callee or by another. */
static Visit visit_replier(const Walk *walk, const Visit *caller, const BlRequest *call) {
  const BlLife *life = bl_lives_get(walk->lives, caller->process);
  Visit visit = {caller, call->callee, call->span.from_ns, call->span.from_ns, call->label, .depth = 1};
  guint start = bl_life_count_messages(life, call->span.to_ns);
  for (guint i = start; i < MIN(life->messages->len, start + MOST_MESSAGES_SEARCHED); i++) {
    const BlRunMessage *reply = bl_life_message(life, i);
    if (!reply->is_receive || reply->role != BL_ROLE_REPLY)
      continue;
    if (reply->sent_ns == call->span.to_ns && reply->peer && reply->peer != call->callee)
      visit = (Visit){caller, reply->peer, call->span.from_ns, BL_UNKNOWN, .depth = 1};
    break;
  }
  return visit;
}

void bl_request_walk(BlLives *lives, const BlRoutes *routes, const BlRequest *request, GArray *pieces) {
  Walk walk = {lives, routes, routes->roles->actor_list->actors, pieces, request->span.to_ns};
  Visit own = {NULL, request->process, request->span.from_ns, .asked_ns = BL_UNKNOWN};
  Visit first = request->callee ? visit_replier(&walk, &own, request) : own;
  walk_process(&walk, &first);
}
