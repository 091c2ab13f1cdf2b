/* A node's memory as the VM counts it, and its counts against their limits. */
#pragma once

#include "core/analysis/plot.h"
#include "core/analysis/trend.h"
#include "core/store/workspace.h"

typedef enum {
  /* These add up to the total. */
  BL_MEMORY_PROCESSES,
  BL_MEMORY_BINARIES,
  BL_MEMORY_TABLES,
  BL_MEMORY_PERSISTENT_TERMS,
  BL_MEMORY_CODE,
  BL_MEMORY_ATOMS,
  BL_MEMORY_REST,
  BL_N_MEMORY_PARTS,
  BL_MEMORY_TOTAL = BL_N_MEMORY_PARTS,
  BL_MEMORY_RESIDENT,
  BL_MEMORY_LIMIT,
  /* Each count is followed by its limit. */
  BL_COUNT_PROCESSES,
  BL_LIMIT_PROCESSES,
  BL_COUNT_PORTS,
  BL_LIMIT_PORTS,
  BL_COUNT_ATOMS,
  BL_LIMIT_ATOMS,
  BL_N_MEMORY_FIGURES,
} BlMemoryFigure;

typedef struct {
  GArray *of[BL_N_MEMORY_FIGURES];      /* BlTimedValue; empty if it was not recorded */
  uint32_t series[BL_N_MEMORY_FIGURES]; /* that each is from, or 0 */
} BlNodeMemory;

BlNodeMemory bl_node_memory_read(BlReader *reader, uint32_t node, BlSpan range);
void bl_node_memory_clear(BlNodeMemory *memory);

/* Of BlTimedValue. The last holds until its node ends. */
BlPlot *bl_memory_plot(const GArray *points, const BlNode *node, BlSpan range, uint32_t columns);

bool bl_recording_has_memory(const BlRecording *recording);
