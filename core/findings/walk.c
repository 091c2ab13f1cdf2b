#include "core/findings/walk.h"

#include "core/features/registry.h"
#include "core/findings/crashes.h"
#include "core/store/shared-work.h"

#include <math.h>

/* The parts do not depend on the number of cores, so neither do the findings. */
enum { PARTS = 8 };

/* Opening a process takes as long as reading so many of its messages. */
enum { MESSAGES_PER_OPENING = 16 };

typedef struct {
  uint32_t first;
  uint32_t limit;
  BlRangeSummary *summary;
  gpointer states[BL_MOST_DETECTORS];
} Part;

typedef struct {
  BlRangeSummary *summary;
  const BlDetector *const *detectors;
  const bool *nodes;
  Part parts[PARTS];
} Walk;

static bool is_wanted(const Walk *walk, const BlActor *actor) {
  return !actor->is_port && bl_actor_lives_in(actor, walk->summary->range) &&
         (!walk->nodes || walk->nodes[actor->node]);
}

static double weigh(const Walk *walk, const BlActor *actor) {
  const int64_t *figures = actor->figures.of;
  return is_wanted(walk, actor) ? MESSAGES_PER_OPENING + (double)MAX(figures[BL_FIGURE_SENT], 0) +
                                      (double)MAX(figures[BL_FIGURE_RECEIVED], 0)
                                : 0;
}

static void divide(Walk *walk) {
  const BlActorList *actor_list = walk->summary->actor_list;
  double left = 0;
  for (uint32_t id = 1; id < actor_list->limit; id++)
    left += weigh(walk, &actor_list->actors[id]);
  uint32_t id = 1;
  for (int index = 0; index < PARTS; index++) {
    double after = index + 1 < PARTS ? left - left / (PARTS - index) : -INFINITY;
    walk->parts[index].first = id;
    for (; id < actor_list->limit && left > after; id++)
      left -= weigh(walk, &actor_list->actors[id]);
    walk->parts[index].limit = id;
  }
}

static void walk_part(const Walk *walk, Part *part, BlReader *reader) {
  BlRangeSummary *summary = part->summary = bl_summary_new_part(walk->summary, reader);
  int watching[BL_MOST_DETECTORS];
  int count = 0;
  for (int i = 0; walk->detectors[i]; i++) {
    if (walk->detectors[i]->see) {
      part->states[i] = walk->detectors[i]->begin(summary);
      watching[count++] = i;
    }
  }
  g_autoptr(BlProcessRuns) process_runs = bl_process_runs_new(reader, summary->actor_list);
  for (uint32_t id = part->first; id < part->limit && bl_reader_is_ok(reader); id++) {
    if (!is_wanted(walk, &summary->actor_list->actors[id]))
      continue;
    bl_process_runs_open(process_runs, &summary->actor_list->actors[id], summary->range);
    for (const BlProcessRun *process_run; (process_run = bl_process_runs_next(process_runs));) {
      bl_summary_see(summary, process_run);
      bl_crashes_see(summary, process_run);
      for (int i = 0; i < count; i++)
        walk->detectors[watching[i]]->see(part->states[watching[i]], summary, process_run);
    }
  }
}

static void work(BlReader *reader, guint worker, guint index, gpointer data) {
  Walk *walk = data;
  BlRangeSummary *summary = walk->summary;
  if (index == 0)
    summary->routes = bl_routes_find(reader, (BlActorList *)summary->actor_list, summary->range);
  else
    walk_part(walk, &walk->parts[index - 1], reader);
}

void bl_walk_processes(BlRangeSummary *summary, const BlDetector *const *detectors, const bool *nodes,
                       gpointer *states) {
  Walk walk = {summary, detectors, .nodes = nodes};
  divide(&walk);
  bl_reader_share_work(summary->reader, 1 + PARTS, work, &walk);
  memcpy(states, walk.parts[0].states, sizeof walk.parts[0].states);
  for (Part *part = walk.parts; part < walk.parts + PARTS; part++) {
    bl_summary_merge(summary, part->summary);
    for (int i = 0; part > walk.parts && detectors[i]; i++) {
      if (detectors[i]->see) {
        detectors[i]->merge(states[i], summary, part->states[i]);
        detectors[i]->end(part->states[i]);
      }
    }
  }
  bl_summary_finish(summary);
}
