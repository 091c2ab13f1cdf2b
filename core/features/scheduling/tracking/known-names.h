/* The functions and labels of a recording that mean something to the state tracker, by their ids. */
#pragma once

#include "core/base/id-set.h"

typedef struct {
  BlIdSet *sleeps;       /* functions in which no message is awaited */
  BlIdSet *sends;        /* functions in which a sender is suspended */
  BlIdSet *port_results; /* what port_control/3 and port_call/3 return: traced as a send, but no message */
} BlKnownNames;

BlKnownNames *bl_known_names_new(void);
void bl_known_names_free(BlKnownNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlKnownNames, bl_known_names_free)

void bl_known_names_see_function(BlKnownNames *names, uint32_t id, const char *name);
void bl_known_names_see_label(BlKnownNames *names, uint32_t id, const char *label);
