#include "core/model/origin.h"

#include "core/base/error.h"

enum { MOST_LISTED = 4 };

#define DAY_NS (86400 * BL_SECOND_NS)

#define TIME_OF_DAY                                                                                          \
  "^\\s*(?:(\\d{4})[-/.](\\d\\d?)[-/.](\\d\\d?)(?:T|,?\\s+))?(\\d\\d?):(\\d\\d)(?::(\\d\\d(?:[.,]\\d+)?))?"  \
  "\\s*(?:([ap])\\.?m\\.?)?\\s*(Z|UTC|GMT|[-+]\\d\\d(?::?\\d\\d)?)?\\s*$()"
enum { YEAR = 1, MONTH, DAY, HOUR, MINUTE, SECONDS, HALF, ZONE };

int64_t bl_recording_find_start(const BlRecording *recording) {
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
    const BlNode *source = bl_recording_source(recording, id);
    __int128 start_ns = (__int128)source->origin_ns + source->clock_offset_ns - source->shift_ns;
    if (source->clock == BL_CLOCK_WALL && source->duration_ns != BL_UNKNOWN && start_ns > (int64_t)DAY_NS &&
        start_ns <= BL_WALL_CLOCK_MAX_NS)
      return (int64_t)start_ns;
  }
  return BL_UNKNOWN;
}

char *bl_dup_date_time(int64_t wall_ns) {
  g_autoptr(GDateTime) time =
      wall_ns == BL_UNKNOWN ? NULL : g_date_time_new_from_unix_local(wall_ns / BL_SECOND_NS);
  g_autofree char *format =
      g_strdup_printf("%%F %%T.%03d%%:z", (int)(wall_ns % BL_SECOND_NS / BL_MILLISECOND_NS));
  return time ? g_date_time_format(time, format) : NULL;
}

/* The facts are interned. */
static char *dup_list(const BlRecording *recording, size_t offset) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new_null_terminated(0, NULL, TRUE);
  for (uint32_t id = 0; id < recording->nodes->len; id++) {
    char *text = G_STRUCT_MEMBER(char *, &bl_recording_node(recording, id)->facts, offset);
    if (text && !g_ptr_array_find(texts, text, NULL))
      g_ptr_array_add(texts, text);
  }
  if (texts->len > MOST_LISTED)
    return g_strdup_printf("%s and %u more", (char *)texts->pdata[0], texts->len - 1);
  return texts->len > 0 ? g_strjoinv(", ", (char **)texts->pdata) : NULL;
}

BlOrigin bl_recording_dup_origin(const BlRecording *recording) {
  return (BlOrigin){bl_dup_date_time(bl_recording_find_start(recording)),
                    dup_list(recording, offsetof(BlVmFacts, host)),
                    dup_list(recording, offsetof(BlVmFacts, otp_release)),
                    dup_list(recording, offsetof(BlVmFacts, program))};
}

void bl_origin_clear(BlOrigin *origin) {
  g_free(origin->started);
  g_free(origin->hosts);
  g_free(origin->releases);
  g_free(origin->programs);
}

char *bl_recording_describe_origin(const BlRecording *recording) {
  g_auto(BlOrigin) origin = bl_recording_dup_origin(recording);
  if (!origin.started)
    return NULL;
  g_autoptr(GDateTime) time =
      g_date_time_new_from_unix_local(bl_recording_find_start(recording) / BL_SECOND_NS);
  g_autofree char *started = g_date_time_format(time, "%F %T %Z");
  GString *text = g_string_append(g_string_new("Recorded "), started);
  const char *const parts[][2] = {
      {" on ", origin.hosts}, {": ", origin.programs}, {", OTP ", origin.releases}};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    if (parts[i][1])
      g_string_append_printf(text, "%s%s", parts[i][0], parts[i][1]);
  return g_string_free(g_string_append_c(text, '.'), FALSE);
}

bool bl_is_time_of_day(const char *text) {
  return text && strchr(text, ':');
}

static int number_of(const char *digits) {
  return (int)g_ascii_strtoll(digits, NULL, 10);
}

/* On the day that the text gives, or else so many days after the recording's first. */
static GDateTime *new_time(char **parts, int64_t start_ns, int days) {
  g_autoptr(GTimeZone) zone = !*parts[ZONE]                   ? g_time_zone_new_local()
                              : g_ascii_isalpha(*parts[ZONE]) ? g_time_zone_new_utc()
                                                              : g_time_zone_new_identifier(parts[ZONE]);
  g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((start_ns + days * DAY_NS) / BL_SECOND_NS);
  g_autoptr(GDateTime) day = zone ? g_date_time_to_timezone(start, zone) : NULL;
  int date[] = {number_of(parts[YEAR]), number_of(parts[MONTH]), number_of(parts[DAY])};
  int hour = number_of(parts[HOUR]);
  if (!day || (*parts[HALF] && hour > 12))
    return NULL;
  if (!*parts[YEAR])
    g_date_time_get_ymd(day, &date[0], &date[1], &date[2]);
  hour = *parts[HALF] ? hour % 12 + (g_ascii_tolower(*parts[HALF]) == 'p' ? 12 : 0) : hour;
  return g_date_time_new(zone, date[0], date[1], date[2], hour, number_of(parts[MINUTE]),
                         g_ascii_strtod(g_strdelimit(parts[SECONDS], ",", '.'), NULL));
}

bool bl_recording_place_time_of_day(const BlRecording *recording, const char *text, int64_t *time_ns,
                                    GError **error) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autoptr(GRegex) shape = g_regex_new(TIME_OF_DAY, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_auto(GStrv) parts = g_regex_match(shape, valid, 0, &match) ? g_match_info_fetch_all(match) : NULL;
  int64_t start_ns = bl_recording_find_start(recording);
  if (start_ns == BL_UNKNOWN)
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s has no time of day, so give a time from its start, such as 1.5s.", recording->title);
  int64_t start_seconds = start_ns / BL_SECOND_NS;
  double nearest_ns = G_MAXDOUBLE;
  for (int days = -1; parts && days <= 1; days++) {
    g_autoptr(GDateTime) time = new_time(parts, start_ns, days);
    double place_ns = time ? (double)(g_date_time_to_unix(time) - start_seconds) * 1e9 +
                                 g_date_time_get_microsecond(time) * 1e3 - (double)(start_ns % BL_SECOND_NS)
                           : G_MAXDOUBLE;
    double middle_ns = (double)recording->duration_ns / 2;
    nearest_ns = ABS(place_ns - middle_ns) < ABS(nearest_ns - middle_ns) ? place_ns : nearest_ns;
  }
  *time_ns = (int64_t)CLAMP(nearest_ns, -(double)BL_TIME_MAX, (double)BL_TIME_MAX);
  return nearest_ns < G_MAXDOUBLE ||
         bl_fail(error, BL_ERROR_USAGE,
                 "“%s” is not a time of day: write 14:03:05, or 2027-01-31 14:03 with the year first.",
                 valid);
}
