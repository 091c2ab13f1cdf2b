/* The streams of messages, of calls and of the arrows of sequence charts. All numbers here are stored. */
#pragma once

#include "core/store/tracks/stream.h"

/* Each send and each receive of a process or a port. */
extern const BlStream bl_messages_stream;
enum {
  BL_MESSAGES_IS_RECEIVE,
  BL_MESSAGES_SIZE,
  BL_MESSAGES_LABEL,
  BL_MESSAGES_PEER,       /* the actor at the other end, or 0 */
  BL_MESSAGES_ROLE,       /* with flags for BlMessagePayload's is_cut, is_shared and is_unread */
  BL_MESSAGES_DELAY,      /* of a paired receive: one more than the nanoseconds since its send; else 0 */
  BL_MESSAGES_SCHEDULERS, /* of a paired receive: the sender's × BL_SCHEDULER_SLOTS + the receiver's; or 0 */
  BL_MESSAGES_COLUMNS,
};

enum { BL_ROLE_FLAG_CUT = 16, BL_ROLE_FLAG_SHARED = 32, BL_ROLE_FLAG_UNREAD = 64 };

/* A receive from another node is stored with this plus the sender's node for its schedulers, and with the
 * time of its send, on that node's clock, for its delay. Reading makes an ordinary row of it. */
#define BL_FROM_NODE ((uint64_t)BL_SCHEDULER_SLOTS * BL_SCHEDULER_SLOTS)

static inline BlMessageRole bl_message_role(uint64_t stored) {
  return stored % BL_ROLE_FLAG_CUT < BL_N_ROLES ? (BlMessageRole)(stored % BL_ROLE_FLAG_CUT) : BL_ROLE_PLAIN;
}

/* The calls to each process, as spans from the request to the reply. One that is never answered ends with the
 * recording. A call's parent is the one that its caller was serving when it made it. */
extern const BlStream bl_calls_stream;
enum {
  BL_CALLS_LATENCY,
  BL_CALLS_CALLER,
  BL_CALLS_LABEL,
  BL_CALLS_IS_ANSWERED,
  BL_CALLS_ID,     /* unique on its node */
  BL_CALLS_PARENT, /* such an id, or 0 */
  BL_CALLS_COLUMNS
};

/* The arrows of each chart that the program recorded itself. Each column is a label. */
extern const BlStream bl_arrows_stream;
enum { BL_ARROWS_FROM, BL_ARROWS_TO, BL_ARROWS_LABEL, BL_ARROWS_COLUMNS };
