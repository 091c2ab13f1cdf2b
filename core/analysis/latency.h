/* How long some calls took: exact percentiles, and a histogram. */
#pragma once

#include "core/base/span.h"

/* Bucket n holds latencies from 2^n ns to below twice that; bucket 0 also those of 0. */
enum { BL_LATENCY_BUCKETS = 63 };

typedef struct {
  uint32_t label;
  int64_t count;
  int64_t total_ns;
  int64_t p50_ns; /* by nearest rank */
  int64_t p90_ns;
  int64_t p99_ns;
  int64_t max_ns;
  int64_t buckets[BL_LATENCY_BUCKETS];
} BlLatency;

/* An array of int64_t. */
GArray *bl_times_new(void);
void bl_times_sort(GArray *times);

/* Sorts the times. With none, the percentiles are unknown. */
BlLatency bl_latency_of(GArray *times);
