/* Where a node was not traced, the timeline draws what its counters say of its schedulers. */
#pragma once

#include "core/store/tracks/sampler.h"
#include "core/store/workspace.h"

bool bl_node_has_sampled_load(const BlRecording *recording, uint32_t node);

/* Whether that adds anything to what was traced. */
bool bl_sampled_load_matters(const BlRecording *recording);

/* Busy schedulers count as running processes, and run queues as runnable ones. */
void bl_sampled_load_add(BlReader *reader, uint32_t node, BlSampler *sampler);
void bl_sampled_scheduler_add(BlReader *reader, uint32_t node, uint32_t scheduler, BlSampler *sampler);

/* For a tooltip. With a scheduler of 0 it is of the whole node. False if the span was traced. */
bool bl_sampled_describe(GString *text, BlReader *reader, uint32_t node, uint32_t scheduler, BlSpan span);
