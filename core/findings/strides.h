/* A process's turns, with the waits in which it was blocked on another's answer. A server that waits for its
 * next request is not blocked. One that waits for a reply is, however often other messages wake it. */
#pragma once

#include "core/analysis/turns.h"

typedef struct {
  BlSpan span;       /* empty if there is none */
  uint32_t answerer; /* 0 if no answer came */
  uint32_t callee;   /* if it asked with a call; else 0 */
  uint32_t label;    /* of what it asked */
} BlBlock;

typedef struct {
  const BlActor *process;
  const BlTurn *turn;
  BlBlock block;  /* that this turn ends */
  BlSpan silence; /* in which it only waited and looked at its mailbox, if this turn ends that; else empty */
} BlStride;

typedef struct BlStrides BlStrides;

BlStrides *bl_strides_new(BlReader *reader, const BlRoster *roster);
void bl_strides_free(BlStrides *strides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStrides, bl_strides_free)

void bl_strides_open(BlStrides *strides, const BlActor *process, BlSpan range);

/* NULL after the last. */
const BlStride *bl_strides_next(BlStrides *strides);
