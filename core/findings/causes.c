#include "core/findings/causes.h"

static bool share_a_process(const BlFinding *cause, const BlFinding *symptom) {
  for (uint32_t id = 0; (id = bl_id_set_next(symptom->involved, id));)
    if (bl_id_set_has(cause->involved, id))
      return true;
  return false;
}

static bool explains(const BlFinding *cause, const BlFinding *symptom) {
  if (!cause->detector->symptoms || !strstr(cause->detector->symptoms, symptom->detector->kind) ||
      bl_span_length(bl_span_clip(cause->span, symptom->span)) < bl_span_length(symptom->span) / 2 ||
      (double)cause->cost_ns < BL_CAUSE_LEAST_SHARE * (double)symptom->cost_ns ||
      (cause->severity == BL_SEVERITY_INFO && symptom->severity > BL_SEVERITY_INFO))
    return false;
  bool is_of_a_node = !bl_id_set_next(cause->involved, 0) || !bl_id_set_next(symptom->involved, 0);
  return is_of_a_node ? cause->node == symptom->node : share_a_process(cause, symptom);
}

void bl_causes_merge(GPtrArray *found, BlSpan range) {
  for (guint i = 0; i < found->len; i++) {
    BlFinding *cause = found->pdata[i];
    int64_t cost_ns = cause->cost_ns;
    for (guint later = found->len - 1; later > i; later--) {
      const BlFinding *symptom = found->pdata[later];
      if (!explains(cause, symptom))
        continue;
      if ((double)symptom->cost_ns >= BL_MENTIONED_SHARE * (double)bl_span_length(range))
        bl_finding_show(cause, "As a result: %s", symptom->message);
      cause->is_of_work = symptom->cost_ns > cost_ns ? symptom->is_of_work : cause->is_of_work;
      cost_ns = MAX(cost_ns, symptom->cost_ns);
      g_ptr_array_remove_index(found, later);
    }
    cause->cost_ns = cost_ns;
    bl_finding_grade(cause, range, cause->severity > BL_SEVERITY_INFO);
  }
}
