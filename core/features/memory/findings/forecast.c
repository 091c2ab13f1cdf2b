#include "core/features/memory/findings/forecast.h"

static BlText format_roughly(double seconds) {
  static const struct {
    double seconds;
    const char *one, *many;
  } units[] = {
      {86400, "day", "days"}, {3600, "hour", "hours"}, {60, "minute", "minutes"}, {1, "second", "seconds"}};
  size_t unit = 0;
  while (unit + 1 < G_N_ELEMENTS(units) && seconds < 2 * units[unit].seconds)
    unit++;
  return bl_format_plural((int64_t)CLAMP(seconds / units[unit].seconds + 0.5, 0, 1e9), units[unit].one,
                          units[unit].many);
}

void bl_finding_forecast(BlFinding *finding, const BlRangeSummary *summary, BlMemoryFigure figure,
                         double per_second, const char *limit_name) {
  GArray *const *of = &bl_holders_node(summary->holders, finding->node)->of[figure];
  int64_t now = bl_points_last(of[0]);
  int64_t limit = bl_points_last(of[1]);
  BlText (*format)(int64_t) = figure == BL_MEMORY_RESIDENT ? bl_format_bytes : bl_format_count;
  if (now >= 0 && limit > 0 && per_second > 0)
    bl_finding_show(finding, "At that rate the node, now at %s, would meet %s of %s in about %s.",
                    format(now).text, limit_name, format(limit).text,
                    format_roughly((double)(limit - now) / per_second).text);
}

BlFinding *bl_detection_add_growth(BlDetection *detection, uint32_t node, uint32_t process, BlSpan span,
                                   double share, bool is_serious) {
  BlSpan range = detection->summary->range;
  double bounded = CLAMP(share, is_serious ? BL_WARNING_SHARE : 2 * BL_MENTIONED_SHARE, 1);
  BlFinding *finding =
      bl_detection_add(detection, node, process, span, (int64_t)(bounded * (double)bl_span_length(range)));
  finding->costs_no_time = true;
  bl_finding_grade(finding, range, is_serious);
  return finding;
}
