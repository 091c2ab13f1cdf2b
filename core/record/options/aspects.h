/* What can be recorded, each on or off. */
#pragma once

#include "core/record/options/options.h"

typedef struct {
  const char *name;
  const char *title;
  const char *description;
  bool is_default;
  bool needs_events;
} BlAspect;

/* Ends with one that has no name. */
extern const BlAspect bl_aspects[];

/* The names of those that are on, with `states`. */
GStrv bl_aspects_choose(const BlRecordOptions *options, GError **error);
bool bl_aspect_suits(const BlAspect *aspect, const char *mode);
bool bl_aspects_have(GStrv aspects, const char *name);
