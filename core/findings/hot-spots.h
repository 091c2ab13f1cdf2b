/* Where sampled time went, as a person would say it: a function, and the function of the program that called
 * it. What goes on inside a call to OTP's or Elixir's own modules counts as that call. */
#pragma once

#include "core/features/code/libraries.h"
#include "core/findings/finding.h"

typedef struct {
  uint32_t process;
  uint32_t stack;
  int64_t time_ns;
  int64_t weight_ns;
} BlStackSample;

/* Gives the samples of the profile with this name, a process at a time, without those of the tracer's own
 * work. `processes` is NULL for all. */
typedef void (*BlStackSampleFunc)(const BlStackSample *sample, gpointer data);
void bl_stack_samples_visit(const BlRangeSummary *summary, const char *profile, const BlIdSet *processes,
                            BlSpan span, BlStackSampleFunc visit, gpointer data);

typedef struct {
  GArray *list; /* BlHotSpot, the heaviest first */
  int64_t total_ns;
} BlHotSpots;

BlHotSpots bl_hot_spots_find(const BlRangeSummary *summary, const char *profile, const BlIdSet *processes,
                             BlSpan span);
void bl_hot_spots_clear(BlHotSpots *spots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlHotSpots, bl_hot_spots_clear)

/* "lists:keyfind/3 in cart:find/2". The text lasts as long as the range summary. */
const char *bl_hot_spot_name(const BlRangeSummary *summary, BlHotSpot spot);

/* "a (61%), b (20%) and c (5%)", of the first few that matter. Likewise. */
const char *bl_hot_spots_describe(const BlRangeSummary *summary, const BlHotSpots *spots);

/* Adds to its evidence where its processes computed, and where they were blocked. */
void bl_finding_show_functions(BlFinding *finding, const BlRangeSummary *summary);
