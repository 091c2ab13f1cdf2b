/* Decides why and when a process became runnable, in the gap between two of its runs.
 *
 * Where no record says why a run ended, the signs of a wait are a message, an idle scheduler, or a later
 * arrival that ran first. A gap is a preemption if it has none, or if under a quarter of the gaps in that
 * function had one. */
#pragma once

#include "core/features/scheduling/tracking/awaited.h"
#include "core/features/scheduling/tracking/known-names.h"
#include "core/model/actor.h"

/* Something that may have woken it. */
typedef struct {
  int64_t time_ns; /* BL_UNKNOWN if no record dates it */
  uint32_t waker;
  uint32_t label;
  uint8_t cause; /* BlCause; unknown if there is nothing */
  bool is_inferred;
  /* Of the waking that explains a gap. */
  bool was_blocked;
  uint32_t awaited;
} BlWaking;

typedef struct {
  BlSpan span;
  int64_t earliest_ns; /* that it can have joined its run queue, by the order of runs */
  BlWaking send;       /* the first to it in the gap, or its spawn */
  BlWaking receive;    /* the first that can have ended the gap */
  uint32_t function;   /* where it stopped */
  BlAwaited awaited;   /* when it stopped */
  uint8_t out_state;   /* BlOutState */
  bool has_idled;      /* Its scheduler has, for long. */
  bool is_alone;       /* Nothing else ran on its scheduler meanwhile. */
  bool is_dirty;       /* The run before it or after it is on a dirty scheduler. */
  bool has_sent_afar;  /* The last that it did was to send to another node. */
} BlGap;

/* What is known and learnt of the places at which one node's processes stop. */
typedef struct {
  const BlKnownNames *names;
  bool has_receives;
  GArray *counts;
} BlPlaces;

BlPlaces bl_places_begin(const BlKnownNames *names, bool has_receives);
void bl_places_end(BlPlaces *places);

/* For a receive in the gap, or early in the run after it. */
void bl_gap_see_receive(BlGap *gap, BlWaking receive);

/* The time is within the gap. */
BlWaking bl_gap_explain(const BlGap *gap, BlPlaces *places);

/* Adds whether the wait was for an answer. */
void bl_gap_tell_blocked(const BlGap *gap, const BlPlaces *places, BlWaking *waking);

/* For a gap that no run ends. Its end is the time for one that was still waiting. */
BlWaking bl_gap_explain_last(const BlGap *gap, const BlPlaces *places);
