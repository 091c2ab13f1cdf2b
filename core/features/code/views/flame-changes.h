/* A differential flame graph has the later recording's frames, coloured by how they differ from the
 * earlier's. */
#pragma once

#include "core/features/diagnosis/comparison.h"

/* By node of the later tree: the total weight of the same stack before, as its file gave it. */
double *bl_flame_changes_match(const BlComparison *comparison);

uint32_t bl_flame_changes_color(double before, double after);

/* Adds the headline and the notes. */
void bl_flame_changes_explain(const BlComparison *comparison, const double *before, GString *headline,
                              GPtrArray *notes);

char *bl_flame_changes_describe(const BlComparison *comparison, const double *before, uint32_t node);

/* As its file gave it. */
double bl_flame_changes_weigh(const BlComparison *comparison, int side, uint32_t node);
