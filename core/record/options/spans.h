/* What the agent makes spans of: the table of libraries, the functions of --span, and the pairs of
 * --span-probes. */
#pragma once

#include "core/record/options/options.h"

bool bl_spans_put(GString *terms, const BlRecordOptions *options, GError **error);

/* The first arguments that start and stop a span, in turn. NULL after an error. */
GStrv bl_spans_read_probes(const BlRecordOptions *options, GError **error);
