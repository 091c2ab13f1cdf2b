/* The views of nodes and of their schedulers, and their options. */
#pragma once

#include "core/features/cluster/ring.h"
#include "core/views/view.h"

extern const BlView bl_nodes_view, bl_traffic_view, bl_schedulers_view;

typedef struct {
  uint32_t pair[2]; /* each one more than a node's id, or 0 for the busiest */
} BlTrafficOptions;

typedef struct {
  uint32_t ring; /* a place in bl_ring_dup_subjects() */
  BlTopology topology;
  bool shows_messages;
  bool shows_values;
  bool is_stacked;
} BlSchedulersOptions;

/* For the views themselves. */
extern const BlFlag bl_nodes_flags[], bl_traffic_flags[], bl_schedulers_flags[];
bool bl_nodes_read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error);
bool bl_traffic_read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error);
bool bl_schedulers_read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error);
