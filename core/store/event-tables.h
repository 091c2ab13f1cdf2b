/* The event streams as SQL's virtual tables. They read only the chunks that a query's limits on time and
 * process leave. docs/workspace.md lists their columns. */
#pragma once

#include "core/store/workspace.h"

/* Until the connection's modules are dropped. */
void bl_event_tables_add(BlReader *reader);
