/* The options that `record`, `live` and `probes` share. */
#pragma once

#include "core/record/wishes.h"

typedef enum { BL_FOR_RECORD = 1, BL_FOR_LIVE = 2, BL_FOR_PROBES = 4 } BlRecordCommand;

typedef struct {
  BlRecordCommand command;
  const char *usage;
  const char *summary;
  const char *details;
  const GOptionEntry *own_options;
} BlRecordSyntax;

/* What is not an option becomes the wishes' command. */
bool bl_record_options_parse(BlRecordWishes *wishes, const BlRecordSyntax *syntax, char **arguments,
                             GError **error);
