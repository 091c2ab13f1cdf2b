/* A flame graph that hangs from its root: notes and a legend, pinned above a row for each depth. */
#pragma once

#include "core/features/code/flame-tree.h"
#include "core/features/diagnosis/comparison.h"
#include "core/paint/frames.h"
#include "core/views/view.h"

enum { BL_FLAME_ROW_HEIGHT = 18, BL_FLAME_MARGIN = 12 };

typedef struct {
  double left, width; /* as shares of the graph's width */
  uint32_t node;
  uint32_t path; /* a hash of its functions, which names it in any range */
  BlFrameLook look;
} BlFlameBox;

/* What stays the same through zooming, searching and scrolling. */
typedef struct {
  BlProfileQuery query;
  BlFlameShape shape;
  const char *route; /* as in BlCodeOptions */
  bool takes_tail;
  BlStackWeights *weights;
  BlFlameTree *tree;
  BlFrameColors by_module; /* whose legend has those with the most own weight */
  /* In a differential graph the weights and the tree are this one's. */
  BlComparison *comparison;
  double *before;
} BlFlameBasis;

typedef struct {
  BlScene base;
  BlFlameBasis *basis;
  BlFrameColors colors;
  GArray *boxes;    /* BlFlameBox */
  GPtrArray *notes; /* the first is the headline */
} BlFlameScene;

void bl_flame_basis_unref(BlFlameBasis *basis);

BlFlameScene *bl_flame_scene_new(void);

/* NULL for a scene of another kind. */
const BlFlameScene *bl_flame_scene_cast(const BlScene *scene);

/* After the last note and box. */
void bl_flame_scene_measure(BlFlameScene *scene);
