#include "core/import/logs/number.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 48 };

#define DIGITS "0123456789"
#define NARROW_SPACE "\xe2\x80\xaf"

static const BlCellUnit units[] = {
    {"%", "%", 1},     {"ns", "ns", 1},      {"µs", "ns", 1e3},    {"us", "ns", 1e3},    {"μs", "ns", 1e3},
    {"ms", "ns", 1e6}, {"s", "ns", 1e9},     {"sec", "ns", 1e9},   {"min", "ns", 6e10},  {"h", "ns", 3.6e12},
    {"B", "B", 1},     {"bytes", "B", 1},    {"kB", "B", 1e3},     {"MB", "B", 1e6},     {"GB", "B", 1e9},
    {"TB", "B", 1e12}, {"KiB", "B", 0x1p10}, {"MiB", "B", 0x1p20}, {"GiB", "B", 0x1p30}, {"TiB", "B", 0x1p40},
    {"/s", "/s", 1},   {"B/s", "B/s", 1},    {"kB/s", "B/s", 1e3}, {"MB/s", "B/s", 1e6},
};

static const BlCellUnit *find_unit(const char *symbol) {
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
    if (g_ascii_strcasecmp(symbol, units[i].symbol) == 0)
      return &units[i];
  return NULL;
}

/* The bytes of the mark at `at`, if exactly three digits follow it. */
static size_t measure_group_mark(const char *at) {
  size_t length = g_str_has_prefix(at, NARROW_SPACE) ? strlen(NARROW_SPACE) : *at && strchr(".,' ", *at);
  return length > 0 && strspn(at + length, DIGITS) == 3 ? length : 0;
}

/* Copies the digits of the whole part, and gives what follows them. */
static const char *copy_whole_part(const char *at, char **out, BlCellNumber *number) {
  size_t leading = strspn(at, DIGITS);
  bool may_group = leading >= 1 && leading <= 3 && *at != '0';
  *out = mempcpy(*out, at, leading);
  at += leading;
  char mark = *at;
  if (!may_group || measure_group_mark(at) == 0)
    return at;
  if (strchr(".,", mark) && !(at[4] && strchr(".,", at[4]))) {
    number->doubtful_mark = (char)(at[4] && strchr("eE", at[4]) ? '\0' : mark);
    return at;
  }
  for (size_t length = 0; *at == mark && (length = measure_group_mark(at)) > 0; at += length + 3)
    *out = mempcpy(*out, at + length, 3);
  if (strchr(".,", mark))
    number->decimal_mark = mark == '.' ? ',' : '.';
  return at;
}

bool bl_cell_number_read(const char *text, BlCellNumber *number) {
  char plain[LONGEST_NUMBER];
  char *out = plain;
  *number = (BlCellNumber){0};
  if (strlen(text) >= sizeof plain)
    return false;
  if (*text == '-' || *text == '+')
    *out++ = *text++;
  const char *rest = copy_whole_part(text, &out, number);
  if (*rest == '.' || *rest == ',') {
    if (number->decimal_mark && number->decimal_mark != *rest)
      return false;
    number->decimal_mark = (char)(number->doubtful_mark ? '\0' : *rest);
    *out++ = '.';
    rest++;
  }
  g_strlcpy(out, rest, (size_t)(plain + sizeof plain - out));
  const char *digits = plain + strspn(plain, "+-.");
  char *end = NULL;
  number->value = g_ascii_strtod(plain, &end);
  bool is_decimal = g_ascii_isdigit(*digits) && strspn(plain, DIGITS ".eE+-") >= (size_t)(end - plain);
  if (!is_decimal || !isfinite(number->value) || fabs(number->value) > 1e30)
    return false;
  end += strspn(end, " ");
  return !*end || (number->unit = find_unit(end)) != NULL;
}
