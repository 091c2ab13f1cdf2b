/* What the recorder saw of who holds a node's memory. Both streams have a track for each node. */
#pragma once

#include "core/store/tracks/stream.h"

/* A process at one moment. A scan of the node gives the largest, and a sample of the others. */
extern const BlStream bl_holdings_stream;
enum {
  BL_HOLDINGS_PROCESS,
  BL_HOLDINGS_BYTES,    /* of its heaps and its mailbox */
  BL_HOLDINGS_USED,     /* the same, without the empty room on its heaps */
  BL_HOLDINGS_BINARIES, /* one more than their bytes; 0 if that is not known, and then the others are
                           estimates */
  BL_HOLDINGS_MAILBOX,
  BL_HOLDINGS_WEIGHT, /* how many processes it stands for in its scan; 0 if it is part of none */
  BL_HOLDINGS_COLUMNS,
};

/* One of the largest ETS tables at one moment. */
extern const BlStream bl_tables_stream;
enum {
  BL_TABLES_NAME,
  BL_TABLES_NUMBER,
  BL_TABLES_OWNER,
  BL_TABLES_BYTES,
  BL_TABLES_OBJECTS,
  BL_TABLES_COLUMNS
};
