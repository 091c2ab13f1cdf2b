/* Plots on a time axis: laid over one another as lines, or stacked as bars. */
#pragma once

#include "core/analysis/plot.h"
#include "core/paint/time-axis.h"

/* Colours that tell things of one kind apart. They repeat after ten. */
uint32_t bl_palette_rgb(uint32_t index);

typedef struct {
  BlPlot *const *plots; /* all with one span and one number of columns */
  guint count;
  bool is_stacked;
  double low, high; /* at the foot and at the top */
  bool is_of_bytes;
} BlPlotGroup;

/* With round ends that hold 0 and every spike. */
BlPlotGroup bl_plot_group(BlPlot *const *plots, guint count, bool is_stacked);

/* One plot that stands for the group's: their sum if they are stacked, and else their mean, between the least
 * and the greatest of any. */
BlPlot *bl_plot_group_merge(const BlPlotGroup *group);

/* Plot i has the colour `first_color` + i. A line is the mean, in a pale band from the least to the greatest,
 * which many lines share. Over a stack of means, a pale band reaches as high as the sum is sure to have been.
 */
void bl_paint_plots(BlPainter *painter, const BlTimeAxis *axis, double top, double height,
                    const BlPlotGroup *group, uint32_t first_color);

/* Grid lines, with their values in the `room` to the left of the axis. */
void bl_paint_plot_scale(BlPainter *painter, const BlTimeAxis *axis, BlRect room, const BlPlotGroup *group);
