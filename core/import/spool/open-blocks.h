/* Joins the pieces in which the tracer NIF's blocks are sent. */
#pragma once

#include "core/term/term.h"

typedef struct {
  GByteArray *bytes;
  size_t events_taken; /* of one that has been decoded before it was whole */
} BlOpenBlock;

/* The block's number → BlOpenBlock */
GHashTable *bl_open_blocks_new(void);

/* Takes the payload of a BL_FRAME_PIECE. If that ends its block, `whole` gets it, and the caller owns its
 * bytes. False if it is damaged. */
bool bl_open_blocks_add(GHashTable *blocks, BlTerm piece, BlOpenBlock *whole);
