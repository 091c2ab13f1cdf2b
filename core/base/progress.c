#include "core/base/progress.h"

#include "core/base/units.h"

#include <stdatomic.h>

struct BlProgress {
  _Atomic BlPhase phase;
  _Atomic int64_t phase_started_us;
  _Atomic uint64_t total;
  _Atomic uint64_t done;
  _Atomic uint64_t records; /* handled in this phase */
};

static const struct {
  const char *title;
  double from, to; /* its part of a typical import */
} phases[BL_N_PHASES] = {{"Reading", 0, 0.55}, {"Analysing", 0.55, 0.92}, {"Summarising", 0.92, 1}};

BlProgress *bl_progress_new(void) {
  BlProgress *progress = g_atomic_rc_box_new0(BlProgress);
  bl_progress_begin(progress, BL_PHASE_READING, 0);
  return progress;
}

void bl_progress_unref(BlProgress *progress) {
  g_atomic_rc_box_release(progress);
}

void bl_progress_begin(BlProgress *progress, BlPhase phase, uint64_t total) {
  if (!progress)
    return;
  progress->done = 0;
  progress->records = 0;
  progress->total = total;
  progress->phase_started_us = g_get_monotonic_time();
  progress->phase = phase;
}

void bl_progress_advance(BlProgress *progress, uint64_t done) {
  if (progress)
    progress->done += done;
}

void bl_progress_count_records(BlProgress *progress, uint64_t records) {
  if (progress)
    progress->records += records;
}

double bl_progress_get_share(BlProgress *progress) {
  uint64_t total = progress ? progress->total : 0;
  return total > 0 ? MIN((double)progress->done / (double)total, 1) : 0;
}

double bl_progress_fraction(BlProgress *progress) {
  BlPhase phase = progress->phase;
  if (progress->total == 0 && phase == BL_PHASE_READING)
    return -1;
  return phases[phase].from + bl_progress_get_share(progress) * (phases[phase].to - phases[phase].from);
}

char *bl_progress_describe(BlProgress *progress) {
  const char *title = phases[progress->phase].title;
  int64_t records = (int64_t)progress->records;
  if (records == 0)
    return g_strdup(title);
  int64_t elapsed_us = g_get_monotonic_time() - progress->phase_started_us;
  int64_t rate = records * G_USEC_PER_SEC / MAX(elapsed_us, 1);
  return g_strdup_printf("%s · %s · %s a second", title, bl_format_plural(records, "record", "records").text,
                         bl_format_count(rate >= 10000 ? rate / 1000 * 1000 : rate).text);
}
