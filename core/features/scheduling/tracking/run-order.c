#include "core/features/scheduling/tracking/run-order.h"

#include "core/base/limits.h"

/* A scheduler that has work goes from one process to the next in less than this. */
enum { LONGEST_SWITCH_NS = 50000 };

/* A shorter while with no run may have gone to ports, to processes that are not traced, or to other programs.
 */
enum { LEAST_SURE_IDLE_NS = 20000000 };

enum { MOST_GUESSED_QUEUES = 64 };

typedef struct {
  int64_t joined_ns[2]; /* of the latest processes to leave it */
  int64_t changed_ns;   /* when its latest run began or ended */
  int64_t started_ns;   /* when that run began */
  int64_t idle_ns;      /* the end of the latest while in which it was surely idle */
  uint32_t running;
  uint32_t queued;
  bool has_run;
} Queue;

struct BlQueues {
  Queue of[BL_MAX_SCHEDULERS + 1];
};

BlQueues *bl_queues_new(void) {
  return g_new0(BlQueues, 1);
}

void bl_queues_free(BlQueues *queues) {
  g_free(queues);
}

uint16_t bl_queues_find(const BlQueues *queues, const BlEvent *in, uint16_t last) {
  if (in->scheduler != BL_NO_SCHEDULER)
    return in->scheduler;
  uint16_t latest = BL_NO_QUEUE;
  uint16_t number = 1;
  for (; number < MOST_GUESSED_QUEUES && queues->of[number].has_run; number++)
    if (!queues->of[number].running &&
        (!latest || queues->of[number].changed_ns > queues->of[latest].changed_ns))
      latest = number;
  if (!latest)
    return number;
  bool follows = in->time_ns - queues->of[latest].changed_ns <= LONGEST_SWITCH_NS;
  return follows || !last || queues->of[last].running ? latest : last;
}

int64_t bl_queues_last_idle(const BlQueues *queues, uint16_t number, int64_t now_ns) {
  const Queue *queue = &queues->of[number];
  return !queue->running && !queue->queued && now_ns - queue->changed_ns > LEAST_SURE_IDLE_NS
             ? now_ns
             : queue->idle_ns;
}

int64_t bl_queues_earliest(const BlQueues *queues, uint16_t number, int64_t now_ns, bool is_urgent) {
  const Queue *queue = &queues->of[number];
  bool is_idle = !queue->running && !queue->queued && now_ns - queue->changed_ns > LONGEST_SWITCH_NS;
  if (!queue->has_run || is_idle)
    return now_ns;
  return is_urgent ? queue->started_ns + (now_ns - queue->started_ns) / 2
                   : MAX(MAX(queue->joined_ns[0], queue->joined_ns[1]), queue->idle_ns);
}

bool bl_queues_has_run_since(const BlQueues *queues, uint16_t number, int64_t time_ns) {
  return queues->of[number].running || queues->of[number].changed_ns > time_ns;
}

uint32_t bl_queues_start_run(BlQueues *queues, uint16_t number, int64_t time_ns, uint32_t process) {
  Queue *queue = &queues->of[number];
  if (number == BL_NO_QUEUE)
    return 0;
  uint32_t unfinished = queue->running;
  queue->idle_ns = bl_queues_last_idle(queues, number, time_ns);
  queue->changed_ns = queue->started_ns = time_ns;
  queue->running = process;
  queue->has_run = true;
  return unfinished;
}

void bl_queues_end_run(BlQueues *queues, uint16_t number, int64_t time_ns, uint32_t process) {
  Queue *queue = &queues->of[number];
  if (queue->running == process) {
    queue->running = 0;
    queue->changed_ns = time_ns;
  }
}

/* A process can be taken ahead of the others with no sign of it, as when one of higher priority signals it.
 * So only the latest two count: the greatest time so far would let one such run misdate the whole queue. */
void bl_queues_pass(BlQueues *queues, uint16_t number, int64_t joined_ns) {
  Queue *queue = &queues->of[number];
  queue->joined_ns[1] = queue->joined_ns[0];
  queue->joined_ns[0] = joined_ns;
}

void bl_queues_count(BlQueues *queues, uint16_t number, int change, int64_t now_ns) {
  queues->of[number].idle_ns = bl_queues_last_idle(queues, number, now_ns);
  queues->of[number].queued += (uint32_t)change;
}
