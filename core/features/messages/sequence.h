/* The steps of a message sequence chart, in time order. Immutable. It holds every step in the range. */
#pragma once

#include "core/base/id-set.h"
#include "core/store/catalog/actor-list.h"

typedef enum { BL_STEP_MESSAGE, BL_STEP_REPLY, BL_STEP_SPAWN, BL_STEP_EXIT } BlStepKind;

/* An end is an actor, or in a recorded chart a label. 0 is one that is not known. */
typedef struct {
  int64_t time_ns;
  uint32_t from;
  uint32_t to;
  uint32_t label;
  uint32_t size;
  BlStepKind kind;
  bool is_size_cut;
} BlStep;

typedef struct {
  GArray *steps; /* BlStep */
  GArray *ends;  /* uint32_t: the chosen ones, and then the others, the most frequent first */
} BlSequence;

/* All that the chosen processes sent and received, and their spawns and exits. */
BlSequence *bl_sequence_of_processes(BlReader *reader, const BlActorList *actor_list, const BlIdSet *chosen,
                                     BlSpan range);

/* One seq_trace label, or the calls of et:trace_me. */
BlSequence *bl_sequence_of_chart(BlReader *reader, BlChart chart, BlSpan range);

BlSequence *bl_sequence_ref(BlSequence *sequence);
void bl_sequence_unref(BlSequence *sequence);
