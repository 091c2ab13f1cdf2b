/* A feature is one kind of data, from its events to its findings. Its folder has all of that, and its
 * feature.c lists it for the rest of the program. */
#pragma once

#include "core/export/report.h"
#include "core/findings/finding.h"
#include "core/ingest/tracker.h"
#include "core/views/view.h"

/* Each list ends with NULL, and may itself be NULL. */
typedef struct {
  const BlStream *const *streams;
  const BlTracker *const *trackers;
  const BlReport *const *reports;
  const BlView *const *views; /* that `beamline export` can draw */
  const BlDetector *const *detectors;
} BlFeature;

#define BL_LIST(type, ...)                                                                                   \
  (const type *const[]) {                                                                                    \
    __VA_ARGS__, NULL                                                                                        \
  }
