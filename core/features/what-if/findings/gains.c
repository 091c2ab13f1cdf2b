#include "core/features/what-if/findings/gains.h"

#include "core/features/what-if/prediction.h"

static const struct {
  const char *kind;
  BlIfKind fix;
} fixes[] = {{"serial_bottleneck", BL_IF_INSTANCES},
             {"growing_backlog", BL_IF_INSTANCES},
             {"pool_exhausted", BL_IF_INSTANCES},
             {"scheduler_saturation", BL_IF_SCHEDULERS},
             {"hot_function", BL_IF_FASTER}};

/* BL_N_IFS if a replay has no change for it. */
static BlIfKind find_fix(const BlFinding *finding) {
  for (size_t i = 0; i < G_N_ELEMENTS(fixes); i++)
    if (g_str_equal(finding->detector->kind, fixes[i].kind) &&
        (fixes[i].fix != BL_IF_INSTANCES || finding->process))
      return fixes[i].fix;
  return BL_N_IFS;
}

static char *predict(const BlBaseline *baseline, BlReader *reader, const BlFinding *finding, BlIfKind fix) {
  BlIf change = fix == BL_IF_INSTANCES    ? bl_baseline_choose_instances(baseline, finding->process)
                : fix == BL_IF_SCHEDULERS ? bl_baseline_choose_schedulers(baseline)
                                          : (BlIf){fix, 2, g_intern_string(finding->subject)};
  BlPrediction prediction;
  if (g_str_equal(finding->detector->kind, "pool_exhausted") &&
      !bl_script_find_pool(baseline->script, finding->process))
    return NULL;
  return bl_predict(baseline, reader, &(BlWhatIf){1, {change}}, &prediction, NULL)
             ? bl_prediction_describe(&prediction, baseline)
             : NULL;
}

GPtrArray *bl_gains_predict(BlReader *reader, const BlFindings *findings) {
  GPtrArray *gains = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(BlBaseline) baseline = NULL;
  for (guint i = 0; i < findings->list->len; i++) {
    const BlFinding *finding = bl_findings_get(findings, i);
    BlIfKind fix = find_fix(finding);
    if (fix != BL_N_IFS && !baseline)
      baseline = bl_baseline_new(reader, findings->actor_list, findings->range);
    g_ptr_array_add(gains,
                    fix == BL_N_IFS || baseline->obstacle ? NULL : predict(baseline, reader, finding, fix));
  }
  return gains;
}
