#include "core/base/times.h"

#include "core/base/error.h"

#include <string.h>

/* A number and its unit. In "1,500" the comma could also group thousands, so that is no number. */
#define PART "\\G\\s*(?=[.,]?[0-9])([0-9]*)(?:\\.|,(?![0-9]{3}(?![0-9])))?([0-9]*)\\s*([^\\s0-9.,]*)\\s*"

int64_t bl_time_unit_ns(const char *name) {
  static const struct {
    const char *names;
    int64_t size_ns;
  } units[] = {{"^(ns|nsecs?|nanoseconds?)$", 1},
               {"^([uµμ]s|[uµμ]secs?|microseconds?)$", 1000},
               {"^(ms|msecs?|milliseconds?)$", BL_MILLISECOND_NS},
               {"^(s|secs?|seconds?)$", BL_SECOND_NS},
               {"^(m|mins?|minutes?)$", 60 * BL_SECOND_NS},
               {"^(h|hrs?|hours?)$", 3600 * BL_SECOND_NS}};
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
    if (g_regex_match_simple(units[i].names, name, G_REGEX_CASELESS, 0))
      return units[i].size_ns;
  return 0;
}

/* In integers, since a double cannot hold every nanosecond of a long recording. False if it is too large. */
static bool add_part(const char *whole, const char *fraction, int64_t unit_ns, int64_t *time_ns) {
  guint64 count = 0;
  int64_t most = (BL_TIME_MAX - *time_ns) / unit_ns - 1;
  if (most < 0 || (*whole && !g_ascii_string_to_unsigned(whole, 10, 0, (guint64)most, &count, NULL)))
    return false;
  int64_t fraction_ns = 0;
  for (size_t i = strlen(fraction); i-- > 0;)
    fraction_ns = (fraction_ns + (fraction[i] - '0') * unit_ns) / 10;
  *time_ns += (int64_t)count * unit_ns + fraction_ns;
  return true;
}

static bool parse(const char *text, bool may_be_bare, int64_t *time_ns, GError **error) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autoptr(GRegex) shape = g_regex_new(PART, 0, 0, NULL);
  int64_t sum_ns = 0;
  int64_t last_unit_ns = INT64_MAX;
  for (const char *rest = valid;;) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(shape, rest, 0, &match))
      break;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    bool is_bare =
        !*parts[3] && g_str_equal(parts[0], valid) && (may_be_bare || !strpbrk(valid, "123456789"));
    int64_t unit_ns = is_bare ? BL_SECOND_NS : bl_time_unit_ns(parts[3]);
    if (unit_ns == 0 || unit_ns >= last_unit_ns)
      break;
    if (!add_part(parts[1], parts[2], unit_ns, &sum_ns))
      return bl_fail(error, BL_ERROR_USAGE, "“%s” is longer than any recording can be.", valid);
    last_unit_ns = unit_ns;
    rest += strlen(parts[0]);
    if (!*rest) {
      *time_ns = sum_ns;
      return true;
    }
  }
  return bl_fail(error, BL_ERROR_USAGE,
                 "“%s” is not a time: write a number and a unit, as in 40us, 250ms, 1.5s or 2min.", valid);
}

bool bl_parse_time(const char *text, int64_t *time_ns, GError **error) {
  return parse(text, false, time_ns, error);
}

bool bl_parse_duration(const char *text, int64_t *time_ns, GError **error) {
  return parse(text, true, time_ns, error);
}

bool bl_parse_offset(const char *text, int64_t *offset_ns, GError **error) {
  text += strspn(text, " ");
  bool is_read = bl_parse_time(text + (*text == '-' || *text == '+'), offset_ns, error);
  *offset_ns = is_read && *text == '-' ? -*offset_ns : *offset_ns;
  return is_read;
}
