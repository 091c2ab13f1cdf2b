#include "core/model/metric.h"

#include "core/base/limits.h"

#include <glib.h>

const BlMetricInfo bl_metrics[BL_N_METRICS] = {
    [BL_METRIC_RUN_QUEUES] = {"run_queues", "Run queues", "", BL_SUBJECT_NODE},
    [BL_METRIC_DIRTY_CPU_QUEUE] = {"dirty_cpu_queue", "Run queue of dirty CPU", "", BL_SUBJECT_NODE},
    [BL_METRIC_DIRTY_IO_QUEUE] = {"dirty_io_queue", "Run queue of dirty I/O", "", BL_SUBJECT_NODE},
    [BL_METRIC_RUN_QUEUE] = {"run_queue", "Run queue %s", "", BL_SUBJECT_SCHEDULER},
    [BL_METRIC_SCHEDULERS_ONLINE] = {"schedulers_online", "Schedulers online", "", BL_SUBJECT_NODE},
    [BL_METRIC_SCHEDULERS_BUSY] = {"schedulers_busy", "Schedulers busy", "cores", BL_SUBJECT_NODE},
    [BL_METRIC_DIRTY_CPU_BUSY] = {"dirty_cpu_busy", "Dirty CPU schedulers busy", "cores", BL_SUBJECT_NODE},
    [BL_METRIC_DIRTY_IO_BUSY] = {"dirty_io_busy", "Dirty I/O schedulers busy", "cores", BL_SUBJECT_NODE},
    [BL_METRIC_SCHEDULER_BUSY] = {"scheduler_busy", "Scheduler %s busy", "%", BL_SUBJECT_SCHEDULER},
    [BL_METRIC_CPU_TIME] = {"cpu_time", "CPU time got", "cores", BL_SUBJECT_NODE},
    [BL_METRIC_MICROSTATE] = {"microstate", "Microstate: %s", "%", BL_SUBJECT_KIND},
    [BL_METRIC_PROCESSES] = {"processes", "Processes", "", BL_SUBJECT_NODE},
    [BL_METRIC_PORTS] = {"ports", "Ports", "", BL_SUBJECT_NODE},
    [BL_METRIC_MEMORY] = {"memory", "Memory: %s", "B", BL_SUBJECT_KIND},
    [BL_METRIC_MAILBOX] = {"mailbox", "Mailbox of %s", "messages", BL_SUBJECT_PROCESS},
    [BL_METRIC_PROCESS_MEMORY] = {"process_memory", "Memory of %s", "B", BL_SUBJECT_PROCESS},
    [BL_METRIC_TABLE_MEMORY] = {"table_memory", "Table %s", "B", BL_SUBJECT_TABLE},
    [BL_METRIC_DISTRIBUTION_LIMIT] = {"distribution_limit", "Distribution buffer limit", "B",
                                      BL_SUBJECT_NODE},
    [BL_METRIC_DISTRIBUTION_QUEUE] = {"distribution_queue", "Distribution queue to %s", "B", BL_SUBJECT_LINK},
    [BL_METRIC_ATOMS] = {"atoms", "Atoms", "", BL_SUBJECT_NODE},
    [BL_METRIC_PROCESS_LIMIT] = {"process_limit", "Limit of processes", "", BL_SUBJECT_NODE},
    [BL_METRIC_PORT_LIMIT] = {"port_limit", "Limit of ports", "", BL_SUBJECT_NODE},
    [BL_METRIC_ATOM_LIMIT] = {"atom_limit", "Limit of atoms", "", BL_SUBJECT_NODE},
    [BL_METRIC_RESIDENT_MEMORY] = {"resident_memory", "Resident size", "B", BL_SUBJECT_NODE},
    [BL_METRIC_MEMORY_LIMIT] = {"memory_limit", "Limit of memory", "B", BL_SUBJECT_NODE},
    [BL_METRIC_RECORDER_COST] = {"recorder_cost", "Recorder’s cost", "%", BL_SUBJECT_NODE},
};

BlMetric bl_metric_with_id(const char *id) {
  for (BlMetric metric = BL_METRIC_NONE + 1; id && metric < BL_N_METRICS; metric++)
    if (g_str_equal(bl_metrics[metric].id, id))
      return metric;
  return BL_METRIC_NONE;
}

uint32_t bl_metric_find_scheduler(BlMetric metric, const char *subject) {
  guint64 number = 0;
  return bl_metrics[metric].subject == BL_SUBJECT_SCHEDULER &&
                 g_ascii_string_to_unsigned(subject, 10, 1, BL_MAX_SCHEDULERS, &number, NULL)
             ? (uint32_t)number
             : 0;
}
