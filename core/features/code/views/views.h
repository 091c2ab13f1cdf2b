/* The views of the code, and the options that they share. */
#pragma once

#include "core/features/diagnosis/comparison.h"
#include "core/views/view.h"

extern const BlView bl_callgraph_view, bl_flame_view, bl_activities_view, bl_histogram_view;

/* It draws its options' comparison, which has flame trees. */
extern const BlView bl_flame_changes_view;
#define BL_NO_FLAME_CHANGES                                                                                  \
  "A differential flame graph needs whole stacks in both recordings, in one unit, as beamline record takes."

#define BL_USUAL_THRESHOLD 0.01

typedef struct {
  uint32_t function;   /* the callgraph's focus, or the histogram's subject; or 0 */
  double threshold;    /* of the callgraph, as a share */
  bool lists_by_start; /* the activities, and not the longest first */
  /* For the flame graph. */
  BlFlameShape shape;
  bool colours_by_function;
  uint32_t zoom_function; /* 0 for all */
  uint32_t zoom_path;
  const char *route; /* Only the time of its requests counts. It is interned, and may be NULL. */
  bool takes_tail;   /* of those */
  BlComparison *comparison;
} BlCodeOptions;

/* It takes a reference to the comparison, if there is one. */
GBytes *bl_code_options_pack(BlCodeOptions options);

/* For the views themselves. */
#define BL_SEARCH_FLAG                                                                                       \
  { "search", "TEXT", "mark the functions whose name holds TEXT", NULL }
bool bl_code_options_read(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error);
