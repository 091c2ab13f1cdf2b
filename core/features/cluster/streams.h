/* The streams of transfers, whose owner is a node or a log. A trace's migrations, and its messages between
 * schedulers, are in the tracks of its processes instead. All numbers here are stored. */
#pragma once

#include "core/store/tracks/stream.h"

extern const BlStream bl_traffic_stream;    /* messages between nodes, at the send */
extern const BlStream bl_migrations_stream; /* between schedulers */
extern const BlStream bl_exchanges_stream;  /* messages between schedulers */

/* The columns of all three. */
enum {
  BL_TRANSFER_FROM,
  BL_TRANSFER_TO,
  BL_TRANSFER_COUNT,
  BL_TRANSFER_BYTES,
  BL_TRANSFER_LABEL,    /* of a message; of a migration, its pid's number and, 32 bits up, its serial */
  BL_TRANSFER_RECEIVED, /* of a paired message: one more than the time on its receiver's clock; else 0 */
  BL_TRANSFER_COLUMNS,
};
