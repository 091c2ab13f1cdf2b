/* Plots of series. An exact one reads every row of its series in the range. */
#pragma once

#include "core/analysis/plot.h"
#include "core/store/workspace.h"

BlPlot *bl_series_plot(BlReader *reader, const BlSeries *series, BlSpan range, uint32_t columns);

/* A BlPlot for each `const BlSeries` in the list. Those that come from the same rows are read together, and
 * the others side by side. */
GPtrArray *bl_series_plot_all(BlReader *reader, const GPtrArray *list, BlSpan range, uint32_t columns);

/* Only the means, at a cost that follows the columns. NULL for a series that has no summaries. */
BlPlot *bl_series_plot_roughly(BlReader *reader, const BlSeries *series, BlSpan range, uint32_t columns);

/* The exact figures of a series within `span`, for a tooltip. */
void bl_series_describe(GString *text, BlReader *reader, const BlSeries *series, BlSpan span);
