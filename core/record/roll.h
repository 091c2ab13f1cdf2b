/* Who is there. A history forgets its beginning, so the records that introduce a process, a port or a
 * series are kept here for as long as it lasts. */
#pragma once

#include "core/term/term.h"

typedef enum {
  BL_ROLL_BIRTH,
  BL_ROLL_DESCRIPTION,
  BL_ROLL_NAME,
  BL_ROLL_LABEL,
  BL_ROLL_PROBE_LINE,
  BL_N_ROLL_SLOTS
} BlRollSlot;

typedef struct BlRoll BlRoll;

BlRoll *bl_roll_new(void);
void bl_roll_free(BlRoll *roll);

/* Replaces what the slot held with the two parts, joined. */
void bl_roll_note(BlRoll *roll, uint64_t key, BlRollSlot slot, int64_t time_ns, BlTerm head, BlTerm rest);
void bl_roll_end(BlRoll *roll, uint64_t key, int64_t time_ns);

/* Drops those that had ended by then. */
void bl_roll_forget(BlRoll *roll, int64_t before_ns);
int64_t bl_roll_count_bytes(const BlRoll *roll);

/* What was known, before that time, of those that had not yet ended; in the order that they came. */
void bl_roll_call(const BlRoll *roll, int64_t time_ns,
                  void (*take)(BlRollSlot slot, BlTerm bytes, gpointer data), gpointer data);
