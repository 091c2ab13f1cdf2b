#include "core/features/what-if/views/views.h"

#include "core/base/error.h"

static bool check_change(const char *name, const char *text, GError **error) {
  BlIfKind kind = 0;
  while (kind + 1 < BL_N_IFS && !g_str_equal(bl_if_names[kind], name))
    kind++;
  return bl_what_if_add(&(BlWhatIf){0}, kind, text, error);
}

const BlFlag bl_what_if_flags[] = {
    {"schedulers", "N", "give each node so many", check_change},
    {"faster", "WHO:FACTOR", "speed up a process, a role or a function", check_change},
    {"instances", "WHO:N", "share a server’s work, or widen a pool", check_change},
    {"load", "FACTOR", "multiply the rate of arrivals, and the number of clients", check_change},
    {0},
};

bool bl_what_if_read_flags(const BlFlags *flags, BlWhatIf *what_if, GError **error) {
  *what_if = (BlWhatIf){0};
  for (BlIfKind kind = 0; kind < BL_N_IFS; kind++)
    for (const char *const *text = bl_flags_get_all(flags, bl_if_names[kind]); *text; text++)
      if (!bl_what_if_add(what_if, kind, *text, error))
        return false;
  return true;
}

bool bl_baseline_check(const BlBaseline *baseline, BlReader *reader, GError **error) {
  return bl_reader_check(reader, error) &&
         (!baseline->obstacle || bl_fail(error, BL_ERROR_INPUT, "Beamline cannot predict from %s. %s",
                                         bl_reader_get_recording(reader)->title, baseline->obstacle));
}
