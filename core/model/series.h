/* A quantity that can be plotted over time: a column of a log, or one that follows from a trace. */
#pragma once

#include "core/model/metric.h"

#include <glib.h>
#include <stdint.h>

typedef enum {
  BL_SERIES_LOGGED,    /* owner: its track */
  BL_SERIES_LOAD,      /* owner: a column of bl_load_stream */
  BL_SERIES_SCHEDULER, /* owner: a scheduler; 1 while it is busy */
  BL_SERIES_RUN_QUEUE, /* owner: a scheduler; derived */
  BL_SERIES_HEAP,      /* owner: a process, or 0 for all */
} BlSeriesKind;

typedef struct {
  char *name;
  char *unit;
  BlSeriesKind kind;
  uint32_t source;
  uint32_t owner;
  BlMetric metric;
  char *subject; /* of its metric, or NULL */
  uint32_t id;   /* in a list of all, from 1 */
} BlSeries;

/* An array of BlSeries that owns their texts. */
GArray *bl_series_array_new(void);

/* The scheduler for which it is a series of this metric, or 0. */
static inline uint32_t bl_series_find_scheduler(const BlSeries *series, BlMetric metric) {
  return series->metric == metric ? bl_metric_find_scheduler(metric, series->subject) : 0;
}
