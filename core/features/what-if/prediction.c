#include "core/features/what-if/prediction.h"

#include "core/base/error.h"
#include "core/model/names.h"

#include <math.h>

/* A smaller change in speed is none. */
#define LEAST_GAIN 0.02

/* Where slow crossings would change the gain by more than this, only a range is predicted. Locks can
 * take all of the gain, so that starts at none. */
#define MOST_DOUBT 0.2

/* What follows the bulk is either the last of the same work, and scales with it, or is idle time, and stays.
 */
static double find_duration_ns(const BlBaseline *baseline, const BlReplay *replay) {
  const BlScript *script = baseline->script;
  double idle_ns = (double)(script->span.to_ns - script->end_ns);
  double bulk_ns = (double)MAX(baseline->replay.bulk_ns, 1);
  double rest_ns = (double)baseline->replay.end_ns - bulk_ns;
  double scale = (double)replay->bulk_ns / bulk_ns;
  double duration_ns = rest_ns + idle_ns <= bulk_ns / 10
                           ? (bulk_ns + rest_ns + idle_ns) * scale
                           : MIN(bulk_ns * scale + rest_ns, (double)replay->end_ns) + idle_ns;
  return MAX(duration_ns * (double)bl_span_length(baseline->range) / (double)bl_span_length(script->span), 1);
}

static const char *name_role(const BlBaseline *baseline, uint32_t process) {
  const BlActor *actor = &baseline->actor_list->actors[process];
  return actor->name ? actor->name : actor->entry ? actor->entry : actor->pid;
}

static const char *name_limit(const BlBaseline *baseline, BlLimit limit) {
  static const char *const names[] = {
      [BL_LIMIT_SCHEDULERS] = "schedulers", [BL_LIMIT_CLOCK] = "load", [BL_LIMIT_OUTSIDE] = "outside"};
  return limit.process ? name_role(baseline, limit.process) : names[limit.kind];
}

static void find_range(const BlBaseline *baseline, BlReader *reader, BlConditions *conditions,
                       BlPrediction *prediction) {
  const BlReplay *replay = &prediction->replay;
  prediction->least_speedup = prediction->speedup;
  if (prediction->what_if.count == 0 || replay->crossing_doubt_ns < MOST_DOUBT * (double)replay->bulk_ns)
    return;
  conditions->has_slow_crossings = true;
  BlReplay slow = bl_replay_play(baseline->script, conditions, bl_reader_get_cancellable(reader));
  double other = find_duration_ns(baseline, &baseline->replay) / find_duration_ns(baseline, &slow);
  double least = MIN(other, prediction->speedup), most = MAX(other, prediction->speedup);
  if (!slow.is_stuck && most > least * (1 + MOST_DOUBT)) {
    prediction->least_speedup = MIN(least, 1);
    prediction->speedup = most;
  }
}

bool bl_predict(const BlBaseline *baseline, BlReader *reader, const BlWhatIf *what_if,
                BlPrediction *prediction, GError **error) {
  g_auto(BlConditions) conditions = {0};
  if (!bl_what_if_resolve(what_if, baseline->script, reader, baseline->range, &conditions, error))
    return false;
  prediction->what_if = *what_if;
  prediction->replay = what_if->count
                           ? bl_replay_play(baseline->script, &conditions, bl_reader_get_cancellable(reader))
                           : baseline->replay;
  if (prediction->replay.is_stuck)
    return bl_reader_check(reader, error) && bl_fail(error, BL_ERROR_INPUT,
                                                     "This change cannot be predicted: with it, the "
                                                     "processes end up waiting for each other in a replay.");
  double duration_ns = find_duration_ns(baseline, &prediction->replay);
  prediction->duration_ns = (int64_t)MIN(duration_ns, (double)BL_TIME_MAX);
  prediction->speedup = find_duration_ns(baseline, &baseline->replay) / duration_ns;
  prediction->limit = name_limit(baseline, prediction->replay.limit);
  find_range(baseline, reader, &conditions, prediction);
  return true;
}

BlIf bl_baseline_choose_instances(const BlBaseline *baseline, uint32_t process) {
  const BlScript *script = baseline->script;
  const BlPool *pool = bl_script_find_pool(script, process);
  uint32_t count = pool ? pool->size : 0;
  for (uint32_t id = 1; !pool && id < bl_script_count_actors(script); id++)
    count += script->parts[id].end && script->roles->of_actor[id] == script->roles->of_actor[process];
  return (BlIf){BL_IF_INSTANCES, MAX(2.0 * count, 4), g_intern_string(name_role(baseline, process))};
}

BlIf bl_baseline_choose_schedulers(const BlBaseline *baseline) {
  uint32_t most = 1;
  for (uint32_t node = 0; node < baseline->script->n_nodes; node++)
    most = MAX(most, baseline->script->nodes[node].schedulers);
  return (BlIf){BL_IF_SCHEDULERS, MIN(2 * most, BL_MOST_SCHEDULERS), NULL};
}

static void try_change(const BlBaseline *baseline, BlReader *reader, BlIf change, GArray *predictions) {
  BlPrediction prediction;
  if (bl_predict(baseline, reader, &(BlWhatIf){1, {change}}, &prediction, NULL))
    g_array_append_val(predictions, prediction);
}

/* More of a client that mostly waits would be more load, and no cure. */
static void try_role(const BlBaseline *baseline, BlReader *reader, uint32_t process, GArray *predictions) {
  const BlScript *script = baseline->script;
  const BlPart *part = &script->parts[process];
  int64_t work_ns = 0;
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++)
    work_ns +=
        script->roles->of_actor[id] == script->roles->of_actor[process] ? script->parts[id].work_ns : 0;
  if (!part->is_client || part->work_ns > baseline->replay.bulk_ns / 4)
    try_change(baseline, reader, bl_baseline_choose_instances(baseline, process), predictions);
  if (work_ns > baseline->replay.bulk_ns / BL_HOT_ONE_IN)
    try_change(baseline, reader, (BlIf){BL_IF_FASTER, 2, g_intern_string(name_role(baseline, process))},
               predictions);
}

/* Load that arrives by the clock takes as long as ever, and then only its latency can gain. */
static int compare_gains(gconstpointer first, gconstpointer second) {
  const BlPrediction *a = first;
  const BlPrediction *b = second;
  int order = BL_COMPARE(round(b->least_speedup / LEAST_GAIN), round(a->least_speedup / LEAST_GAIN));
  return order ? order : BL_COMPARE(a->replay.latency.p99_ns, b->replay.latency.p99_ns);
}

GArray *bl_predict_best_changes(const BlBaseline *baseline, BlReader *reader) {
  GArray *predictions = g_array_new(FALSE, FALSE, sizeof(BlPrediction));
  const BlReplay *replay = &baseline->replay;
  try_change(baseline, reader, bl_baseline_choose_schedulers(baseline), predictions);
  bool has_pool = false;
  for (int i = 0; i < BL_ROLES_ON_PATH && replay->on_path[i]; i++) {
    try_role(baseline, reader, replay->on_path[i], predictions);
    has_pool |= bl_script_find_pool(baseline->script, replay->on_path[i]) != NULL;
  }
  if (replay->limit.kind == BL_LIMIT_POOL && !has_pool)
    try_change(baseline, reader, bl_baseline_choose_instances(baseline, replay->limit.process), predictions);
  g_autoptr(GPtrArray) functions = bl_what_if_dup_hot_functions(reader, baseline->range);
  for (guint i = 0; i < functions->len; i++) {
    g_autofree char *name = bl_dup_readable(functions->pdata[i]);
    bool is_tried = false;
    for (guint j = 0; j < predictions->len; j++) {
      const BlIf *tried = g_array_index(predictions, BlPrediction, j).what_if.of;
      g_autofree char *other = tried->kind == BL_IF_FASTER ? bl_dup_readable(tried->who) : NULL;
      is_tried |= g_strcmp0(name, other) == 0;
    }
    if (!is_tried)
      try_change(baseline, reader, (BlIf){BL_IF_FASTER, 2, functions->pdata[i]}, predictions);
  }
  g_array_sort(predictions, compare_gains);
  return predictions;
}

BlText bl_format_speedup(double speedup) {
  BlText text;
  g_ascii_formatd(text.text, sizeof text.text,
                  speedup >= 9.95  ? "%.0f"
                  : speedup >= 1.2 ? "%.1f"
                                   : "%.2f",
                  speedup);
  return text;
}

BlText bl_format_speedups(double least, double most) {
  BlText text = bl_format_speedup(most);
  if (least < most)
    g_snprintf(text.text, sizeof text.text, "%s to %s", bl_format_speedup(least).text,
               bl_format_speedup(most).text);
  return text;
}

char *bl_prediction_dup_limit(const BlPrediction *prediction) {
  static const char *const phrases[] = {[BL_LIMIT_PROCESS] = "a process",
                                        [BL_LIMIT_POOL] = "a pool",
                                        [BL_LIMIT_SCHEDULERS] = "the number of schedulers",
                                        [BL_LIMIT_CLOCK] = "the rate at which the load arrives",
                                        [BL_LIMIT_OUTSIDE] = "what lies outside the recording"};
  BlLimit limit = prediction->replay.limit;
  g_autofree char *name = limit.process ? bl_dup_readable(prediction->limit) : NULL;
  return g_strconcat(limit.kind == BL_LIMIT_POOL ? "the size of " : "", name ? name : phrases[limit.kind],
                     NULL);
}

static void describe_gain(GString *text, const BlPrediction *prediction) {
  double speedup = prediction->speedup;
  BlText range = bl_format_speedups(prediction->least_speedup, speedup);
  if (bl_what_if_find(&prediction->what_if, BL_IF_LOAD))
    g_string_append_printf(text, "would get through %s times as much", range.text);
  else if (bl_prediction_is_range(prediction))
    g_string_append_printf(text, "would be %s times as fast", range.text);
  else if (fabs(speedup - 1) < LEAST_GAIN)
    g_string_append(text, "would be no faster");
  else
    g_string_append_printf(text, "would be %s times %s", bl_format_speedup(MAX(speedup, 1 / speedup)).text,
                           speedup > 1 ? "faster" : "slower");
}

char *bl_prediction_describe(const BlPrediction *prediction, const BlBaseline *baseline) {
  g_autofree char *change = bl_what_if_describe(&prediction->what_if);
  g_autofree char *limit = bl_prediction_dup_limit(prediction);
  GString *text = g_string_new(NULL);
  if (prediction->what_if.count == 0) {
    g_string_printf(text, "As it is, %s is the limit.", limit);
    return g_string_free(text, FALSE);
  }
  g_string_printf(text, "With %s, this ", change);
  describe_gain(text, prediction);
  if (bl_prediction_is_range(prediction))
    return g_string_free(
        g_string_append(text, ". Its processes do so little work for each message that locks and caches "
                              "decide, so no closer prediction can be made."),
        FALSE);
  bool is_same = prediction->limit == name_limit(baseline, baseline->replay.limit);
  g_string_append_printf(text, is_same ? ", and %s is still the limit." : ", and then %s is the limit.",
                         limit);
  int64_t before_ns = baseline->replay.latency.p99_ns, after_ns = prediction->replay.latency.p99_ns;
  if (before_ns > 0 && ABS(after_ns - before_ns) > before_ns / 10)
    g_string_append_printf(text, " The p99 of %s would go from %s to %s.", baseline->script->route,
                           bl_format_duration(before_ns).text, bl_format_duration(after_ns).text);
  return g_string_free(text, FALSE);
}
