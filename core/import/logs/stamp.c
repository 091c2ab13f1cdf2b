#include "core/import/logs/stamp.h"

#include <string.h>

#define DAY_NS (86400 * BL_SECOND_NS)
#define SERIAL_DAY_OF_1970 25569
#define SERIAL_ERROR_NS (50 * BL_MILLISECOND_NS) /* of a serial date with six decimals */
#define MONTHS "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
#define MONTH "(?<name>" MONTHS ")[a-z]*\\.?"
#define DATE                                                                                                 \
  "(?:(?<y>\\d{4})[-/.](?<m>\\d\\d?)[-/.](?<d>\\d\\d?)|(?<m>\\d\\d?)(?<mark>[-/"                             \
  ".])(?<d>\\d\\d?)\\k<mark>(?<y>\\d{4}|\\d\\d)|"                                                            \
  "(?<d>\\d\\d?)[ -]" MONTH "[ -](?<y>\\d{4}|\\d\\d)|" MONTH                                                 \
  " +(?<d>\\d\\d?)(?:,? (?<y>\\d{4})|(?= \\d\\d?:)))"
#define CLOCK                                                                                                \
  "(?<h>\\d\\d?):(?<i>\\d\\d)(?::(?<s>\\d\\d(?:\\.\\d+)?))?(?: ?(?<half>[ap])m)?"                            \
  "(?<zone>z| utc| gmt|[-+]\\d\\d:?\\d\\d| [-+](?:0\\d|1[0-4])[03]0(?!\\d))?"
/* `date` puts the year last. */
#define LATE_YEAR "(?(<y>)|(?: [a-z]{3,4})? (?<y>\\d{4}))"
#define STAMP                                                                                                \
  "(?<![\\w.:/-])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:" DATE "(?:[T_ ,;|\\t\"]+" CLOCK LATE_YEAR  \
  ")?|" CLOCK ")(?![\\w.:/])"

struct BlStampReader {
  GRegex *regex;
};

BlStampReader *bl_stamp_reader_new(void) {
  BlStampReader *reader = g_new(BlStampReader, 1);
  reader->regex = g_regex_new(STAMP, G_REGEX_CASELESS | G_REGEX_DUPNAMES | G_REGEX_RAW, 0, NULL);
  return reader;
}

void bl_stamp_reader_free(BlStampReader *reader) {
  g_regex_unref(reader->regex);
  g_free(reader);
}

/* In lower case, and empty if it is not there. */
static char *dup_part(const GMatchInfo *match, const char *name) {
  g_autofree char *part = g_match_info_fetch_named(match, name);
  return g_ascii_strdown(part ? part : "", -1);
}

static double number_of(const GMatchInfo *match, const char *name) {
  g_autofree char *part = dup_part(match, name);
  return g_ascii_strtod(part, NULL);
}

static void read_zone(const GMatchInfo *match, BlStamp *stamp) {
  g_autofree char *spelled = dup_part(match, "zone");
  const char *offset = strpbrk(spelled, "+-");
  g_autoptr(GTimeZone) zone = offset ? g_time_zone_new_identifier(offset) : NULL;
  stamp->has_zone = *spelled;
  stamp->zone_seconds = zone ? g_time_zone_get_offset(zone, 0) : 0;
}

bool bl_stamp_find(const BlStampReader *reader, const char *line, BlStamp *stamp, int *start, int *end) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(reader->regex, line, 0, &match))
    return false;
  g_match_info_fetch_pos(match, 0, start, end);
  g_autofree char *name = dup_part(match, "name");
  g_autofree char *mark = dup_part(match, "mark");
  g_autofree char *half = dup_part(match, "half");
  int hour = (int)number_of(match, "h");
  int year = (int)number_of(match, "y");
  hour = *half ? hour % 12 + (*half == 'p' ? 12 : 0) : hour;
  *stamp = (BlStamp){
      .time_ns = (int64_t)((hour * 3600 + number_of(match, "i") * 60 + number_of(match, "s")) * 1e9 + 0.5),
      .year = (uint16_t)(year > 0 && year < 100 ? year + 2000 : year),
      .month = (uint8_t)(*name ? (strstr(MONTHS, name) - MONTHS) / 4 + 1 : (int)number_of(match, "m")),
      .day = (uint8_t)number_of(match, "d"),
      .may_be_swapped = *mark && *mark != '.',
      .is_time_of_day = true};
  /* With dots the day always comes first. */
  if (*mark == '.')
    *stamp = (BlStamp){stamp->time_ns, .year = stamp->year, .month = stamp->day, .day = stamp->month};
  read_zone(match, stamp);
  return true;
}

static BlStamp *stamp_at(GArray *stamps, guint index) {
  return &g_array_index(stamps, BlStamp, index);
}

static bool resolve_date(BlStamp *stamp, bool is_swapped, GTimeZone *local) {
  g_autoptr(GTimeZone) zone =
      stamp->has_zone ? g_time_zone_new_offset(stamp->zone_seconds) : g_time_zone_ref(local);
  int64_t minutes = stamp->time_ns / (60 * BL_SECOND_NS);
  g_autoptr(GDateTime) date =
      g_date_time_new(zone, stamp->year, is_swapped ? stamp->day : stamp->month,
                      is_swapped ? stamp->month : stamp->day, (int)(minutes / 60), (int)(minutes % 60), 0);
  int64_t seconds = date ? g_date_time_to_unix(date) : -1;
  if (seconds < 0 || seconds >= BL_WALL_CLOCK_MAX_NS / BL_SECOND_NS)
    return false;
  stamp->time_ns += (seconds - minutes * 60) * BL_SECOND_NS;
  return true;
}

static void count_from_earliest(GArray *stamps) {
  int64_t earliest_ns = BL_TIME_MAX;
  for (guint i = 0; i < stamps->len; i++)
    earliest_ns = MIN(earliest_ns, stamp_at(stamps, i)->time_ns);
  for (guint i = 0; i < stamps->len; i++)
    stamp_at(stamps, i)->time_ns -= earliest_ns;
}

static void pass_midnights(GArray *stamps) {
  for (guint i = 1; i < stamps->len; i++) {
    int64_t behind_ns = stamp_at(stamps, i - 1)->time_ns - stamp_at(stamps, i)->time_ns;
    if (behind_ns > DAY_NS / 2 && behind_ns < BL_WALL_CLOCK_MAX_NS)
      stamp_at(stamps, i)->time_ns += (behind_ns + DAY_NS / 2) / DAY_NS * DAY_NS;
  }
}

/* Serial dates have many decimals, and either fall on whole seconds or are too close together to be seconds.
 */
static bool are_serial_dates(GArray *stamps) {
  enum { LAST_DAY = 73050, FOURTH_DECIMAL_NS = 100000, CLOSEST_ROWS_NS = 2000000 };
  bool has_many_decimals = false;
  bool are_whole_seconds = true;
  BlSpan extent = {BL_TIME_MAX, 0};
  for (guint i = 0; i < stamps->len; i++) {
    int64_t time_ns = stamp_at(stamps, i)->time_ns;
    if (time_ns < SERIAL_DAY_OF_1970 * BL_SECOND_NS || time_ns > LAST_DAY * BL_SECOND_NS)
      return false;
    int64_t of_day_ns = time_ns % BL_SECOND_NS * 86400;
    has_many_decimals |= time_ns % FOURTH_DECIMAL_NS != 0;
    are_whole_seconds &= (of_day_ns + SERIAL_ERROR_NS) % BL_SECOND_NS <= 2 * SERIAL_ERROR_NS;
    extent = bl_span_join(extent, (BlSpan){time_ns, time_ns});
  }
  return has_many_decimals &&
         (are_whole_seconds || bl_span_length(extent) < (int64_t)(stamps->len - 1) * CLOSEST_ROWS_NS);
}

void bl_stamps_convert_serial_dates(GArray *stamps) {
  enum { FIFTH_DECIMAL_NS = 10000 };
  for (guint i = are_serial_dates(stamps) ? 0 : stamps->len; i < stamps->len; i++) {
    int64_t read_ns = stamp_at(stamps, i)->time_ns;
    int64_t of_day_ns = read_ns % BL_SECOND_NS * 86400;
    bool is_whole_second = read_ns % FIFTH_DECIMAL_NS == 0 ||
                           (of_day_ns + SERIAL_ERROR_NS) % BL_SECOND_NS <= 2 * SERIAL_ERROR_NS;
    int64_t step_ns = is_whole_second ? BL_SECOND_NS : BL_MILLISECOND_NS;
    of_day_ns = (of_day_ns + step_ns / 2) / step_ns * step_ns;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(
        (read_ns / BL_SECOND_NS - SERIAL_DAY_OF_1970 + of_day_ns / DAY_NS) * 86400);
    *stamp_at(stamps, i) = (BlStamp){of_day_ns % DAY_NS, .year = (uint16_t)g_date_time_get_year(date),
                                     .month = (uint8_t)g_date_time_get_month(date),
                                     .day = (uint8_t)g_date_time_get_day_of_month(date)};
  }
}

const char *bl_stamps_resolve(GArray *stamps, BlClock *clock) {
  guint dated = 0;
  bool is_day_first = false;
  bool is_sure = false;
  bool is_one_day = true;
  for (guint i = 0; i < stamps->len; i++) {
    const BlStamp *stamp = stamp_at(stamps, i);
    dated += stamp->year > 0;
    is_day_first |= stamp->may_be_swapped && stamp->month > 12;
    is_sure |= !stamp->may_be_swapped || stamp->month > 12 || stamp->day > 12;
    is_one_day &= stamp->day == stamp_at(stamps, 0)->day && stamp->month == stamp_at(stamps, 0)->month;
  }
  *clock = dated > 0 && is_sure ? BL_CLOCK_WALL : BL_CLOCK_NONE;
  if (dated > 0 && dated < stamps->len)
    return "some of its rows have a date and some do not";
  if (dated > 0 && !is_sure && !is_one_day)
    return "its dates could have the day first or the month first; spell them as 2026-03-04";
  g_autoptr(GTimeZone) local = g_time_zone_new_local();
  for (guint i = 0; i < dated; i++)
    if (!resolve_date(stamp_at(stamps, i), is_day_first && stamp_at(stamps, i)->may_be_swapped, local))
      return "one of its dates does not exist, or is not between 1970 and 2096";
  bool has_times_of_day = stamps->len > 0 && dated == 0 && stamp_at(stamps, 0)->is_time_of_day;
  if (has_times_of_day)
    pass_midnights(stamps);
  if (has_times_of_day || (dated > 0 && !is_sure))
    count_from_earliest(stamps);
  return NULL;
}
