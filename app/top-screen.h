/* What `beamline top` shows of the last seconds of a watch, as lines of text. */
#pragma once

#include "core/store/catalog/top.h"

/* Its first line is its heading. */
typedef struct {
  GStrv lines;
  guint usual_lines; /* that it gets before any other section gets more */
} BlTopSection;

/* BlTopSection, from the top down. Sentences are wrapped to so many columns. */
GArray *bl_top_screen_new(BlReader *reader, BlTopOrder order, int columns);
