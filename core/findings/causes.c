#include "core/findings/causes.h"

static bool share_a_process(const BlFinding *cause, const BlFinding *symptom) {
  for (uint32_t id = 0; (id = bl_id_set_next(symptom->involved, id));)
    if (bl_id_set_has(cause->involved, id))
      return true;
  return false;
}

static bool explains(const BlFinding *cause, const BlFinding *symptom) {
  if (cause->is_evidence_too || !cause->detector->symptoms ||
      !strstr(cause->detector->symptoms, symptom->detector->kind) ||
      bl_span_length(bl_span_clip(cause->span, symptom->span)) < bl_span_length(symptom->span) / 2 ||
      (!cause->costs_no_time && !symptom->costs_no_time &&
       (double)cause->cost_ns < BL_CAUSE_LEAST_SHARE * (double)symptom->cost_ns) ||
      (cause->severity == BL_SEVERITY_INFO && symptom->severity > BL_SEVERITY_INFO))
    return false;
  bool is_of_a_node = !bl_id_set_next(cause->involved, 0) || !bl_id_set_next(symptom->involved, 0);
  return is_of_a_node ? cause->node == symptom->node : share_a_process(cause, symptom);
}

static bool is_evidence_of_another(const GPtrArray *found, const BlFinding *finding) {
  for (guint i = 0; finding->is_evidence_too && i < found->len; i++) {
    const BlFinding *other = found->pdata[i];
    if (!other->is_evidence_too && other->severity > BL_SEVERITY_INFO && share_a_process(other, finding))
      return true;
  }
  return false;
}

void bl_causes_merge(GPtrArray *found, BlSpan range) {
  for (guint i = found->len; i-- > 0;)
    if (is_evidence_of_another(found, found->pdata[i]))
      g_ptr_array_remove_index(found, i);
  for (guint i = 0; i < found->len; i++) {
    BlFinding *cause = found->pdata[i];
    int64_t cost_ns = cause->cost_ns;
    for (guint later = found->len - 1; later > i; later--) {
      const BlFinding *symptom = found->pdata[later];
      if (!explains(cause, symptom))
        continue;
      if ((double)symptom->cost_ns >= BL_MENTIONED_SHARE * (double)bl_span_length(range))
        bl_finding_show(cause, "As a result: %s", symptom->message);
      if (symptom->cost_ns > cost_ns && (cause->costs_no_time || !symptom->costs_no_time)) {
        cause->is_of_work = symptom->is_of_work && !cause->costs_no_time;
        cost_ns = symptom->cost_ns;
      }
      g_ptr_array_remove_index(found, later);
    }
    cause->cost_ns = cost_ns;
    bl_finding_grade(cause, range, cause->severity > BL_SEVERITY_INFO);
  }
}
