#include "core/features/diagnosis/significance.h"

#include <math.h>

#define LEAST_RATIO 0.05
#define LEAST_COST_RATIO 0.1
#define LEAST_LATENCY_RATIO 0.15
#define LEAST_SHARE_OF_WHOLE 0.01
#define LEAST_NS 1e6
#define LEAST_LATENCY_NS 2e4
#define LEAST_BYTES 1e5
#define LEAST_SCHEDULERS 0.05
/* A count of things that happen by chance wavers by its root. */
#define DEVIATIONS 3

enum { FEW_CALLS = 30, FEW_CALLS_FOR_A_TAIL = 300, MOST_IN_VERDICT = 3 };

static double larger(const BlDifference *one) {
  return MAX(one->value[BL_BEFORE], one->value[BL_AFTER]);
}

static double find_latency_noise(const BlDifference *one, int64_t few) {
  return one->fewest < few ? MAX(LEAST_NS, larger(one) / 2)
                           : MAX(LEAST_LATENCY_NS, LEAST_LATENCY_RATIO * larger(one));
}

/* What one sample weighs, or 0 if the profile is not of samples. */
static double weigh_sample(const BlComparison *comparison, const BlDifference *whole) {
  double weight = 0;
  for (int side = 0; side < BL_SIDES; side++) {
    double samples = comparison->sides[side].weights->profile->samples;
    weight = MAX(weight, samples > 0 ? whole->value[side] / samples : 0);
  }
  return weight;
}

/* `whole` is the measure's own, or for the totals of functions that of their own times. */
static double find_noise(const BlComparison *comparison, const BlDifference *one, const BlDifference *whole) {
  const char *unit = bl_comparison_unit(comparison, one->measure);
  if (one->measure == BL_COMPARE_LATENCY || one->measure == BL_COMPARE_REQUEST_P50)
    return find_latency_noise(one, FEW_CALLS);
  if (one->measure == BL_COMPARE_LATENCY_P99 || one->measure == BL_COMPARE_REQUEST_P99)
    return find_latency_noise(one, FEW_CALLS_FOR_A_TAIL);
  if (bl_compared_is_of_requests(one->measure))
    return larger(one) * MAX(one->measure == BL_COMPARE_REQUEST_RATE ? LEAST_RATIO : LEAST_COST_RATIO,
                             DEVIATIONS / sqrt((double)one->fewest));
  double noise = MAX(LEAST_RATIO * larger(one), LEAST_SHARE_OF_WHOLE * larger(whole));
  if (!bl_compared[one->measure].unit)
    noise = MAX(noise, DEVIATIONS * sqrt(larger(one) * weigh_sample(comparison, whole)));
  if (g_str_equal(unit, "count"))
    return MAX(noise, DEVIATIONS * sqrt(larger(one)));
  return MAX(noise, g_str_equal(unit, "ns")           ? LEAST_NS
                    : g_str_equal(unit, "bytes")      ? LEAST_BYTES
                    : g_str_equal(unit, "schedulers") ? LEAST_SCHEDULERS
                                                      : 0);
}

/* The first of the measure's parts that changed the same way as the whole, or NULL. */
static const BlDifference *find_part(const BlComparison *comparison, BlCompared measure, double change) {
  for (guint i = 0; i < comparison->differences->len; i++) {
    const BlDifference *one = &g_array_index(comparison->differences, BlDifference, i);
    if (one->measure == measure && one->subject && one->is_significant &&
        bl_difference_change(one) * change > 0)
      return one;
  }
  return NULL;
}

static void tell_change(GString *text, const BlComparison *comparison, const BlDifference *one) {
  g_string_append_printf(text, " %s from %s to %s", bl_difference_change(one) > 0 ? "rose" : "fell",
                         bl_comparison_format(comparison, one->measure, MAX(one->value[BL_BEFORE], 0)).text,
                         bl_comparison_format(comparison, one->measure, MAX(one->value[BL_AFTER], 0)).text);
}

static void tell_whole(GString *text, const BlComparison *comparison, const BlDifference *whole) {
  double change = bl_difference_change(whole);
  const BlDifference *part =
      whole->measure == BL_COMPARE_RUNNING ? find_part(comparison, BL_COMPARE_FUNCTION, change) : NULL;
  part = part ? part : find_part(comparison, whole->measure, change);
  g_string_append(text, bl_compared[whole->measure].phrase);
  tell_change(text, comparison, whole);
  g_string_append_printf(text, " (%s%s%s)", bl_difference_format(whole).text, part ? ", most in " : "",
                         part ? part->subject : "");
}

static char *dup_verdict(const BlComparison *comparison) {
  GString *text = g_string_new(NULL);
  const BlDifference *first_part = NULL;
  bool has_running = false;
  bool has_requests = false;
  int told = 0;
  for (guint i = 0; i < comparison->differences->len && told < MOST_IN_VERDICT; i++) {
    const BlDifference *one = &g_array_index(comparison->differences, BlDifference, i);
    has_running |= one->measure == BL_COMPARE_RUNNING;
    has_requests |= bl_compared_is_of_requests(one->measure);
    /* The other totals grow with the number of requests that were served, so they would mislead. */
    if (has_requests && !bl_compared_is_of_requests(one->measure) && one->measure != BL_COMPARE_MEMORY)
      continue;
    if (one->is_significant && one->subject && !first_part)
      first_part = one;
    /* Running time has already said what a profile's total would. */
    if (one->is_significant && !one->subject && bl_compared[one->measure].phrase &&
        !(has_running && one->measure == BL_COMPARE_FUNCTION))
      tell_whole(g_string_append(text, told++ ? "; " : ""), comparison, one);
  }
  if (told == 0 && first_part) {
    g_string_append_printf(text, "the totals are within noise, but “%s” of %s",
                           bl_compared[first_part->measure].title, first_part->subject);
    tell_change(text, comparison, first_part);
  } else if (told == 0) {
    g_string_append(text, "no change is larger than noise");
  }
  text->str[0] = g_ascii_toupper(text->str[0]);
  g_autofree char *verdict = g_string_free(g_string_append_c(text, '.'), FALSE);
  return bl_dup_readable(verdict);
}

void bl_comparison_judge(BlComparison *comparison) {
  const BlDifference *whole = NULL;
  for (guint i = 0; i < comparison->differences->len; i++) {
    BlDifference *one = &g_array_index(comparison->differences, BlDifference, i);
    whole = one->subject && whole ? whole : one;
    one->is_significant = fabs(bl_difference_change(one)) > find_noise(comparison, one, whole);
  }
  comparison->verdict = dup_verdict(comparison);
}
