/* A watch's history at one moment, with all that a session needs in order to change over to it at once. */
#pragma once

#include "core/analysis/figures.h"
#include "core/findings/findings.h"
#include "core/record/history.h"
#include "core/store/code.h"

typedef struct {
  BlWorkspace *workspace;
  bool is_live; /* It has only the newest data, and another will follow. */
  BlSpan range;
  int64_t newest_ns; /* the last instant that every node which is up has told of */
  BlRangeFigures *figures;
  BlCode *code;
  BlFindings *findings; /* NULL unless it is live */
  GArray *series;       /* as bl_counters_list() */
  BlIdSet *selection;
  uint32_t focus;
} BlMoment;

/* The processes that the user has chosen in an earlier moment. */
typedef struct {
  BlWorkspace *workspace; /* NULL if there are none */
  BlRoster *roster;
  BlIdSet *selection;
  uint32_t focus;
} BlChoice;

void bl_choice_clear(BlChoice *choice);

/* It blocks. */
BlMoment *bl_moment_take(BlHistory *history, bool is_live, const BlChoice *choice, GCancellable *cancellable,
                         GError **error);
void bl_moment_free(BlMoment *moment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlMoment, bl_moment_free)

/* What to add to a time on one recording's axis to get the same instant on the other's. */
int64_t bl_moment_measure_shift(const BlRecording *from, const BlRecording *to);

/* The id of the series with the same name and source's name as `series` of `from`, or 0. */
uint32_t bl_moment_find_series(const BlMoment *moment, const BlRecording *from, const BlSeries *series);
