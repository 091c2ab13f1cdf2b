/* The nodes that this machine's epmd knows of. */
#pragma once

#include <gio/gio.h>

/* Their names, with no host, sorted. Empty if no epmd answers. It blocks for two seconds at most. */
GStrv bl_local_nodes_dup_names(GCancellable *cancellable);
