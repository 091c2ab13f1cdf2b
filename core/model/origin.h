/* When and where a recording was made, so that it can be laid beside an alert or a log. */
#pragma once

#include "core/model/recording.h"

/* Nanoseconds from 1970 to the start of its time axis, or BL_UNKNOWN if it has no wall clock. */
int64_t bl_recording_find_start(const BlRecording *recording);

/* "2027-01-01 14:03:05.120+01:00", in this machine's time zone. NULL for BL_UNKNOWN. */
char *bl_dup_date_time(int64_t wall_ns);

/* Each lists what its nodes have, without repeats, or is NULL. */
typedef struct {
  char *started;
  char *hosts;
  char *releases;
  char *programs;
} BlOrigin;

BlOrigin bl_recording_dup_origin(const BlRecording *recording);
void bl_origin_clear(BlOrigin *origin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlOrigin, bl_origin_clear)

/* "Recorded 2027-01-01 14:03:05.120+01:00 on web1: shop 1.4.0, OTP 27.", or NULL if none of that is known. */
char *bl_recording_describe_origin(const BlRecording *recording);

/* Whether a user's text is meant as a time of day, such as "14:03", "2:03:05 pm" or "2027-01-01T14:03Z". */
bool bl_is_time_of_day(const char *text);

/* Gives its place on the recording's axis, which may lie outside. With no date it is the nearest such time,
 * and with no zone it is in this machine's. */
bool bl_recording_place_time_of_day(const BlRecording *recording, const char *text, int64_t *time_ns,
                                    GError **error);
