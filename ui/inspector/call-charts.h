/* The inspector's two small charts of calls. */
#pragma once

#include "core/features/messages/calls.h"

#include <gtk/gtk.h>

GtkWidget *bl_latency_histogram_new(const BlLatency *latency);
GtkWidget *bl_outstanding_chart_new(const BlCalls *calls);
