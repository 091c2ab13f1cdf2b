/* What a change would gain, by replaying a range with it and without it. */
#pragma once

#include "core/base/units.h"
#include "core/features/what-if/changes.h"

#define BL_NOT_MODELLED                                                                                      \
  "Locks, caches and memory bandwidth are not modelled, and each scheduler is taken to have a core of its "  \
  "own."

/* A range that has been read, and replayed with no change. Immutable. */
typedef struct {
  BlActorList *actor_list;
  BlSpan range;
  char *obstacle; /* why nothing can be predicted, or NULL */
  /* The rest is set only if there is none. */
  BlScript *script;
  double error;    /* of the replay's duration, as a share of the real one */
  BlReplay replay; /* without the tracer's cost */
} BlBaseline;

/* What a recording as a whole lacks for a replay, or NULL. */
const char *bl_baseline_explain_lack(const BlRecording *recording);

BlBaseline *bl_baseline_new(BlReader *reader, BlActorList *actor_list, BlSpan range);
BlBaseline *bl_baseline_ref(BlBaseline *baseline);
void bl_baseline_unref(BlBaseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlBaseline, bl_baseline_unref)

/* How well it checked, and what was replayed, in a sentence or two. */
char *bl_baseline_describe(const BlBaseline *baseline);

typedef struct {
  BlWhatIf what_if;
  double speedup;       /* for the same work */
  double least_speedup; /* the same, unless only a range up to that can be predicted */
  int64_t duration_ns;  /* of the range's work, untraced */
  const char *limit; /* a role's exact title, "schedulers", "load" or "outside"; it lasts as the baseline */
  BlReplay replay;
} BlPrediction;

static inline bool bl_prediction_is_range(const BlPrediction *prediction) {
  return prediction->least_speedup < prediction->speedup;
}

bool bl_predict(const BlBaseline *baseline, BlReader *reader, const BlWhatIf *what_if,
                BlPrediction *prediction, GError **error);

/* BlPrediction: single changes that are worth asking about, those that gain most first. */
GArray *bl_predict_best_changes(const BlBaseline *baseline, BlReader *reader);

/* Four times as many of a single process, or twice as many of a role or a pool. */
BlIf bl_baseline_choose_instances(const BlBaseline *baseline, uint32_t process);

/* Twice as many as any node has. */
BlIf bl_baseline_choose_schedulers(const BlBaseline *baseline);

/* "With 4 of price_server this would be 3.8 times faster, and then ledger is the limit." */
char *bl_prediction_describe(const BlPrediction *prediction, const BlBaseline *baseline);

/* "ledger", or "the schedulers". */
char *bl_prediction_dup_limit(const BlPrediction *prediction);

/* "3.8", "1.04" or "17" */
BlText bl_format_speedup(double speedup);

/* "1.1 to 1.7", or one figure if they are equal. */
BlText bl_format_speedups(double least, double most);
