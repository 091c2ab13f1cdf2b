/* Times as people type them. Every option and every field of the window is read here. */
#pragma once

#include "core/base/span.h"

/* Nanoseconds in a unit such as "us", "ms", "sec", "min" or "hours". 0 for any other word. */
int64_t bl_time_unit_ns(const char *name);

/* Reads "1.5s", "1,5 s", "250 ms", "40µs", "2min", "1min 30s" or "0". */
bool bl_parse_time(const char *text, int64_t *time_ns, GError **error);

/* The same, for how long something lasts. There a bare number is seconds, as for sleep and vmstat. */
bool bl_parse_duration(const char *text, int64_t *time_ns, GError **error);

/* As bl_parse_time(), with a sign if it has one. */
bool bl_parse_offset(const char *text, int64_t *offset_ns, GError **error);
