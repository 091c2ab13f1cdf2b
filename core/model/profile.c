#include "core/model/profile.h"

#include <math.h>

const char *const bl_shape_names[BL_N_SHAPES] = {"trace", "stacks", "graph"};
const char *const bl_unit_names[BL_N_UNITS] = {"ns", "samples", "events", "calls"};

static void clear_profile(gpointer profile) {
  g_free(((BlProfile *)profile)->name);
}

GArray *bl_profiles_new(void) {
  GArray *profiles = g_array_new(FALSE, TRUE, sizeof(BlProfile));
  g_array_set_clear_func(profiles, clear_profile);
  return profiles;
}

bool bl_profile_is_counted(const BlProfile *profile) {
  return profile->shape == BL_SHAPE_GRAPH && profile->name &&
         g_regex_match_simple("^(" BL_COUNTED_PROFILE "|" BL_CALL_COUNTS_PROFILE "|" BL_WORDS_PROFILE
                              "|" BL_PERCENT_PROFILE ")( \\d+)?$",
                              profile->name, G_REGEX_RAW, 0);
}

bool bl_profile_is_sampled_time(const BlProfile *profile) {
  return profile->shape == BL_SHAPE_STACKS && profile->unit == BL_UNIT_NS &&
         g_strv_contains((const char *[]){BL_CPU_PROFILE, BL_BLOCKED_PROFILE, BL_WALL_PROFILE, NULL},
                         profile->name);
}

const char *bl_profile_title(const BlProfile *profile) {
  return !bl_profile_is_sampled_time(profile)          ? profile->name
         : g_str_equal(profile->name, BL_CPU_PROFILE)  ? "CPU time"
         : g_str_equal(profile->name, BL_WALL_PROFILE) ? "wall time"
                                                       : "blocked time";
}

double bl_profile_value(const BlProfile *profile, int64_t weight) {
  return (double)weight / pow(10, profile->decimals);
}

BlText bl_profile_format(const BlProfile *profile, int64_t weight) {
  return profile->unit == BL_UNIT_NS ? bl_format_duration(weight)
                                     : bl_format_amount(bl_profile_value(profile, weight));
}

BlText bl_profile_format_exact(const BlProfile *profile, int64_t weight) {
  static const char *const singulars[BL_N_UNITS] = {NULL, "sample", "event", "call"};
  if (profile->unit == BL_UNIT_NS)
    return bl_format_exact(weight);
  BlText text = bl_profile_format(profile, weight);
  bool is_one = g_str_equal(text.text, "1");
  g_strlcat(text.text, " ", sizeof text.text);
  g_strlcat(text.text, (is_one ? singulars : bl_unit_names)[profile->unit], sizeof text.text);
  return text;
}
