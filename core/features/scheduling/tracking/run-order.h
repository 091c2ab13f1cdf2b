/* What the order of runs tells of one node's run queues. Each is first in, first out. So a process joined
 * its queue no earlier than the one that ran before it, and no earlier than its scheduler was last idle. */
#pragma once

#include "core/model/event.h"

typedef struct BlQueues BlQueues;

/* A queue has its scheduler's number. Where the records give none, runs that follow each other closely are
 * taken to be on one scheduler. */
#define BL_NO_QUEUE 0

BlQueues *bl_queues_new(void);
void bl_queues_free(BlQueues *queues);

/* The queue that a run is from, or BL_NO_QUEUE on a dirty scheduler. `last` is that of its process's last. */
uint16_t bl_queues_find(const BlQueues *queues, const BlEvent *in, uint16_t last);

/* The earliest that a process which still stands in this queue can have joined it. */
int64_t bl_queues_earliest(const BlQueues *queues, uint16_t number, int64_t now_ns, bool is_urgent);

/* When its scheduler was last idle for so long that the queue must have been empty; 0 if never. */
int64_t bl_queues_last_idle(const BlQueues *queues, uint16_t number, int64_t now_ns);

bool bl_queues_has_run_since(const BlQueues *queues, uint16_t number, int64_t time_ns);

/* Gives the process whose run there was never seen to end, or 0. */
uint32_t bl_queues_start_run(BlQueues *queues, uint16_t number, int64_t time_ns, uint32_t process);
void bl_queues_end_run(BlQueues *queues, uint16_t number, int64_t time_ns, uint32_t process);

/* The process that has just run from this queue had joined it at that time. */
void bl_queues_pass(BlQueues *queues, uint16_t number, int64_t joined_ns);

/* Counts those that are known to stand in it. While there are any, its scheduler is not idle, but it may have
 * been until the first of them came. */
void bl_queues_count(BlQueues *queues, uint16_t number, int change, int64_t now_ns);
