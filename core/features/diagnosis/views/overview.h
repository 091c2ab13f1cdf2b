/* The Overview's scene: a verdict, then findings beside graphs, then a card for each list of the survey. */
#pragma once

#include "core/features/diagnosis/views/views.h"
#include "core/features/requests/views/heat-map.h"
#include "core/paint/plots.h"
#include "core/paint/stack.h"

typedef enum { BL_GRAPH_CONCURRENCY, BL_GRAPH_LATENCY, BL_GRAPH_MEMORY, BL_N_GRAPHS } BlOverviewGraph;

enum {
  BL_OVERVIEW_MARGIN = 14,
  BL_OVERVIEW_HEADING = 24,
  BL_OVERVIEW_ROW = 22,
  BL_OVERVIEW_FINDING = 66,
  BL_OVERVIEW_SCALE = 66
};

typedef struct {
  BlScene base;
  BlSpan range;
  char *facts;
  char *verdict;
  BlFindings *findings; /* may be NULL, as may each graph */
  BlCoverage *load;
  const BlStackStyle *load_style;
  double load_maximum;
  bool has_active; /* processes whose running and runnable time are not told apart */
  double schedulers;
  const BlRoute *route;
  BlHeatMap *latencies;
  BlPlot *memory;
  /* From the top of the page. One that is left out is empty. */
  BlRect verdict_box;
  BlRect findings_box;
  BlRect graph_boxes[BL_N_GRAPHS];
  BlRect card_boxes[BL_N_TOP_LISTS];
} BlOverview;

BlTimeAxis bl_overview_get_axis(const BlScene *scene, const BlViewport *viewport);
void bl_overview_paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport);

/* How many findings have a row. One more line then leads to the rest, if there are more. */
guint bl_overview_count_findings(const BlOverview *overview);

/* Below the box's heading. */
static inline BlRect bl_overview_row(BlRect box, guint index, double height) {
  return (BlRect){box.x, box.y + BL_OVERVIEW_HEADING + index * height, box.width, height};
}

static inline BlRect bl_overview_plot_area(BlRect box) {
  return (BlRect){box.x + BL_OVERVIEW_SCALE, box.y + BL_OVERVIEW_HEADING, box.width - BL_OVERVIEW_SCALE,
                  box.height - BL_OVERVIEW_HEADING - 6};
}
