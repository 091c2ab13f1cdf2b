/* Dates and times of day, as tools and spreadsheets spell them. */
#pragma once

#include "core/model/event.h"

typedef struct {
  int64_t time_ns; /* of the day; or all of it, if there is no date */
  int32_t zone_seconds;
  uint16_t year; /* 0 with no date */
  uint8_t month;
  uint8_t day;
  bool has_zone;
  bool may_be_swapped; /* Its month and day are spelled as in 03/04/2026. */
  bool is_time_of_day;
} BlStamp;

typedef struct BlStampReader BlStampReader;

BlStampReader *bl_stamp_reader_new(void);
void bl_stamp_reader_free(BlStampReader *reader);

/* The first in the line, and the bytes that it takes. */
bool bl_stamp_find(const BlStampReader *reader, const char *line, BlStamp *stamp, int *start, int *end);

/* Turns the stamps of one file, in its order, into times, in place. A date with no zone is in this machine's.
 * Returns NULL, or why they cannot be read. Without dates, or with one that could be either of two, the times
 * count from the earliest and the clock is BL_CLOCK_NONE. */
const char *bl_stamps_resolve(GArray *stamps, BlClock *clock);

/* A spreadsheet may save a date as the days since 1900, such as 46095.4166782. If the times that were read as
 * seconds are such numbers, this makes dates of them. */
void bl_stamps_convert_serial_dates(GArray *stamps);
