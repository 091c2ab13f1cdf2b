#include "core/base/units.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  const char *symbol;
  int64_t size_ns;
} Unit;

/* Largest first. */
static const Unit units[] = {{"s", 1000000000}, {"ms", 1000000}, {"µs", 1000}, {"ns", 1}};

static BlText G_GNUC_PRINTF(1, 2) print(const char *format, ...) {
  BlText result;
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(result.text, sizeof result.text, format, arguments);
  va_end(arguments);
  return result;
}

static const Unit *unit_for(int64_t time_ns) {
  const Unit *unit = units;
  while (unit->size_ns > MAX(time_ns, 1))
    unit++;
  return unit;
}

/* Prints in integers, since a double cannot hold every nanosecond of a long recording. */
static BlText print_down_to(int64_t time_ns, const Unit *unit, int64_t place_ns) {
  int decimals = 0;
  int64_t last_place_ns = unit->size_ns;
  for (; last_place_ns > place_ns; last_place_ns /= 10)
    decimals++;
  if (decimals == 0)
    return print("%" PRId64 " %s", time_ns / unit->size_ns, unit->symbol);
  return print("%" PRId64 ".%0*" PRId64 " %s", time_ns / unit->size_ns, decimals,
               time_ns % unit->size_ns / last_place_ns, unit->symbol);
}

static int64_t third_digit_place(int64_t value) {
  int64_t place = 1;
  while (value / place >= 1000)
    place *= 10;
  return MIN(place, units[0].size_ns);
}

BlText bl_format_duration(int64_t duration_ns) {
  if (duration_ns < 0)
    return print(BL_DASH);
  if (duration_ns == 0)
    return print("0");
  int64_t place_ns = third_digit_place(duration_ns);
  int64_t rounded_ns = (MIN(duration_ns, BL_TIME_MAX) + place_ns / 2) / place_ns * place_ns;
  if (rounded_ns / units[0].size_ns >= 1000)
    return print("%s s", bl_format_count(rounded_ns / units[0].size_ns).text);
  return print_down_to(rounded_ns, unit_for(rounded_ns), third_digit_place(rounded_ns));
}

BlText bl_format_exact(int64_t duration_ns) {
  if (duration_ns <= 0)
    return bl_format_duration(duration_ns);
  const Unit *unit = unit_for(duration_ns);
  int64_t place_ns = unit->size_ns;
  while (duration_ns % place_ns != 0)
    place_ns /= 10;
  return print_down_to(duration_ns, unit, place_ns);
}

BlText bl_format_instant(int64_t time_ns, int64_t range_ns) {
  int64_t place_ns = 1;
  while (place_ns * 10 <= range_ns / 1000)
    place_ns *= 10;
  return bl_format_exact(time_ns < 0 ? time_ns
                                     : (MIN(time_ns, BL_TIME_MAX) + place_ns / 2) / place_ns * place_ns);
}

BlText bl_format_tick(int64_t time_ns, int64_t step_ns, int64_t largest_ns) {
  return time_ns == 0 ? print("0") : print_down_to(time_ns, unit_for(largest_ns), MAX(step_ns, 1));
}

BlText bl_format_count(int64_t count) {
  if (count < 0)
    return print(BL_DASH);
  BlText digits = print("%" PRId64, count);
  BlText grouped = {{0}};
  char *out = grouped.text;
  for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
    if (i > 0 && (length - i) % 3 == 0)
      *out++ = ',';
    *out++ = digits.text[i];
  }
  return grouped;
}

static BlText print_double(const char *format, double value, const char *suffix) {
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  return print("%s%s", g_ascii_formatd(number, sizeof number, format, value), suffix);
}

BlText bl_format_amount(double amount) {
  if (amount < 0)
    return print(BL_DASH);
  int64_t whole = (int64_t)MIN(amount + 0.5, (double)BL_TIME_MAX);
  return amount >= 1e5 || (double)whole == amount ? bl_format_count(whole) : print_double("%.6g", amount, "");
}

BlText bl_format_value(double value) {
  return ABS(value) < 1e18 ? print("%s%s", value < 0 ? "-" : "", bl_format_amount(ABS(value)).text)
                           : print_double("%.6g", value, "");
}

BlText bl_format_offset(int64_t offset_ns) {
  const char *sign = offset_ns < 0 ? "-" : "+";
  return print("%s%s", offset_ns ? sign : "", bl_format_exact(ABS(MAX(offset_ns, -INT64_MAX))).text);
}

BlText bl_format_bytes(int64_t bytes) {
  static const char *const suffixes[] = {" kB", " MB", " GB", " TB"};
  if (bytes < 1000)
    return bytes < 0 ? print(BL_DASH) : print("%" PRId64 " B", bytes);
  double value = (double)bytes / 1000;
  size_t index = 0;
  for (; value >= 999.95 && index + 1 < G_N_ELEMENTS(suffixes); index++)
    value /= 1000;
  return print_double("%.1f", value, suffixes[index]);
}

BlText bl_format_quantity(double value, const char *unit) {
  if (g_str_equal(unit, "B") && value >= 0)
    return bl_format_bytes((int64_t)MIN(value, 1e18));
  BlText number = value > 0 && value < 1 ? print_double("%.3g", value, "") : bl_format_value(value);
  return strlen(number.text) + strlen(unit) + 1 < sizeof number.text
             ? print("%s%s%s", number.text, *unit ? " " : "", unit)
             : number;
}

BlText bl_format_share(int64_t part, int64_t whole) {
  if (part < 0 || whole <= 0)
    return print(BL_DASH);
  double percent = 100.0 * (double)part / (double)whole;
  if (part > 0 && percent < 0.1)
    return print("<0.1%%");
  return print_double(part > 0 && percent < 9.95 ? "%.1f" : "%.0f", percent, "%");
}

BlText bl_format_mean(double mean) {
  if (mean < 0)
    return print(BL_DASH);
  if (mean > 0 && mean < 0.001)
    return print("<0.001");
  if (mean > 0 && mean < 0.1)
    return print_double(mean < 0.01 ? "%.1g" : "%.2g", mean, "");
  return mean >= 999.5 ? bl_format_count((int64_t)MIN(mean + 0.5, 1e18)) : print_double("%.3g", mean, "");
}

BlText bl_format_plural(int64_t count, const char *one, const char *many) {
  return print("%s %s", bl_format_count(count).text, count == 1 ? one : many);
}

BlText bl_format_mean_of(double mean, const char *one, const char *many) {
  BlText number = bl_format_mean(mean);
  return print("%s %s", number.text, g_str_equal(number.text, "1") ? one : many);
}

BlText bl_format_bytes_change(int64_t bytes) {
  BlText text;
  g_snprintf(text.text, sizeof text.text, "%s%.40s",
             bytes > 0   ? "+"
             : bytes < 0 ? "−"
                         : "",
             bl_format_bytes(ABS(MAX(bytes, -INT64_MAX))).text);
  return text;
}
