/* Limits on a node's counters, at which a history is saved. */
#pragma once

#include "core/term/term.h"

/* From texts such as "mailbox>1000", "run-queue>50" and "memory>2GB". NULL, with the error set, for any
 * other. */
GArray *bl_triggers_read(char **texts, GError **error);

/* Holds one node's samples against the triggers. */
typedef struct BlTripwire BlTripwire;

BlTripwire *bl_tripwire_new(GArray *triggers);
void bl_tripwire_free(BlTripwire *wire);

void bl_tripwire_add_series(BlTripwire *wire, int64_t number, BlTerm name);
void bl_tripwire_remove_series(BlTripwire *wire, int64_t number);

/* `values` is [{Number, Value}]. If one has just gone over its limit, gives a sentence that follows the
 * node's name. */
char *bl_tripwire_check(BlTripwire *wire, BlTerm values);
