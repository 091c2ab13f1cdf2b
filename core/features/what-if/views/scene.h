/* The scene of the What if page, which what-if.c builds and paint.c paints. */
#pragma once

#include "core/features/what-if/views/views.h"
#include "core/paint/stack.h"

enum {
  BL_WHAT_IF_MARGIN = 14,
  BL_WHAT_IF_HEADING = 26,
  BL_WHAT_IF_ROW = 22,
  BL_WHAT_IF_SCALE = 40,
  BL_WHAT_IF_AXIS = 20,
  BL_WHAT_IF_POINTS = 9, /* 1 to 256 schedulers, by doubling */
};

typedef struct {
  BlScene base;
  BlBaseline *baseline; /* NULL while it is being made */
  GArray *best;         /* BlPrediction; NULL likewise */
  char *verdict;
  char *note;
  bool is_predicted; /* The rest is set only then. */
  BlPrediction prediction;
  double speedups[BL_WHAT_IF_POINTS];
  double least_speedups[BL_WHAT_IF_POINTS];
  double ceiling;
  char *ceiling_limit;
  double schedulers; /* of the prediction */
  BlSpan time;       /* that holds both the real and the predicted */
  BlCoverage *load;
  const BlStackStyle *load_style;
  double load_maximum;
  BlRect verdict_box, curve_box, load_box, table_box, note_box;
} BlWhatIfScene;

static inline BlRect bl_what_if_plot_area(BlRect box) {
  return (BlRect){box.x + BL_WHAT_IF_SCALE, box.y + BL_WHAT_IF_HEADING + 6, box.width - BL_WHAT_IF_SCALE - 12,
                  box.height - BL_WHAT_IF_HEADING - 6 - BL_WHAT_IF_AXIS};
}

static inline BlRect bl_what_if_row(const BlWhatIfScene *scene, guint index) {
  BlRect box = scene->table_box;
  return (BlRect){box.x, box.y + BL_WHAT_IF_HEADING + index * BL_WHAT_IF_ROW, box.width, BL_WHAT_IF_ROW};
}

void bl_what_if_paint(const BlScene *base, BlPainter *painter, const BlViewport *viewport);
