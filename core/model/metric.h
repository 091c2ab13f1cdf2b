/* A metric is a quantity that Beamline knows the meaning of, such as the length of a mailbox. A series is the
 * values of one metric for one subject, or else a column of a log. Code finds a series by its metric, and a
 * title is only for people. */
#pragma once

#include <stdint.h>

typedef enum {
  BL_METRIC_NONE,
  BL_METRIC_RUN_QUEUES,
  BL_METRIC_DIRTY_CPU_QUEUE,
  BL_METRIC_DIRTY_IO_QUEUE,
  BL_METRIC_RUN_QUEUE,
  BL_METRIC_SCHEDULERS_ONLINE,
  BL_METRIC_SCHEDULERS_BUSY,
  BL_METRIC_DIRTY_CPU_BUSY,
  BL_METRIC_DIRTY_IO_BUSY,
  BL_METRIC_SCHEDULER_BUSY,
  BL_METRIC_CPU_TIME,
  BL_METRIC_MICROSTATE,
  BL_METRIC_PROCESSES,
  BL_METRIC_PORTS,
  BL_METRIC_MEMORY,
  BL_METRIC_MAILBOX,
  BL_METRIC_PROCESS_MEMORY,
  BL_METRIC_TABLE_MEMORY,
  BL_METRIC_DISTRIBUTION_LIMIT,
  BL_METRIC_DISTRIBUTION_QUEUE,
  BL_METRIC_ATOMS,
  BL_METRIC_PROCESS_LIMIT,
  BL_METRIC_PORT_LIMIT,
  BL_METRIC_ATOM_LIMIT,
  BL_METRIC_RESIDENT_MEMORY,
  BL_METRIC_MEMORY_LIMIT,
  BL_METRIC_RECORDER_COST,
  BL_N_METRICS,
} BlMetric;

/* What a series' subject names. */
typedef enum {
  BL_SUBJECT_NODE,      /* nothing: it is empty */
  BL_SUBJECT_KIND,      /* a part of the node's whole, such as "binary" of its memory */
  BL_SUBJECT_SCHEDULER, /* by its number */
  BL_SUBJECT_PROCESS,   /* by its pid, after its name if it has one */
  BL_SUBJECT_TABLE,
  BL_SUBJECT_LINK, /* by the other node's name */
} BlSubjectKind;

typedef struct {
  const char *id;    /* The agent sends it and a workspace stores it, so it never changes. */
  const char *title; /* with %s for the subject */
  const char *unit;
  BlSubjectKind subject;
} BlMetricInfo;

extern const BlMetricInfo bl_metrics[BL_N_METRICS];

/* BL_METRIC_NONE for NULL, or an id that is not known. */
BlMetric bl_metric_with_id(const char *id);

/* The scheduler that a series is about, or 0. */
uint32_t bl_metric_find_scheduler(BlMetric metric, const char *subject);
