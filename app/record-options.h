/* The options that `record`, `live` and `probes` share. */
#pragma once

#include "core/record/options/options.h"

typedef struct {
  BlRecordCommand command;
  const char *usage;
  const char *summary;
  const char *details;
  const GOptionEntry *own_options;
} BlRecordSyntax;

/* What is not an option becomes the options' command. */
bool bl_record_options_parse(BlRecordOptions *options, const BlRecordSyntax *syntax, char **arguments,
                             GError **error);
