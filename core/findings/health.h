/* Utilisation, saturation and errors for each kind of resource, over all nodes. */
#pragma once

#include "core/findings/range-summary.h"

typedef enum { BL_UTILISATION, BL_SATURATION, BL_ERRORS, BL_N_SIGNS } BlSign;
enum { BL_RESOURCES = 5 };

typedef struct {
  const char *name;
  double value[BL_N_SIGNS]; /* negative if it was not recorded */
  char *text[BL_N_SIGNS];   /* NULL then */
} BlResource;

/* All 0 for an empty range. */
typedef struct {
  unsigned count;
  BlResource resources[BL_RESOURCES];
  char *parallelism; /* a sentence */
} BlHealth;

BlHealth bl_health_assess(const BlRangeSummary *summary);
void bl_health_clear(BlHealth *health);
