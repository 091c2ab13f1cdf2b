/* Starts the process that brings the agent to its VMs: the user's command, or the bridge to running nodes. */
#pragma once

#include "core/record/options/plan.h"
#include "core/record/session/boot-script.h"

#include <gio/gio.h>

/* Each VM that it starts connects to `listener`, a socket with no file and no port. It keeps our standard
 * streams and our process group. `boot` is set if it needed one. Returns 0 on failure. */
GPid bl_launch_command(const BlRecordPlan *plan, GBytes *bundle, GSocket **listener, BlBootScript **boot,
                       GError **error);

/* Starts the command with these flags for its VMs, but it runs only once a line is written to `gate`. */
GPid bl_launch_held(const BlRecordPlan *plan, const char *flags, int *gate, GError **error);

/* A child's setup. Ctrl+C is for Beamline, which then ends the recording in order. */
void bl_launch_leave_terminal(gpointer data);

/* NULL if nobody of this user is waiting. */
GSocket *bl_launch_accept(GSocket *listener);

/* Adds a socket for each node to `sockets`. */
GSubprocess *bl_launch_bridge(const BlRecordPlan *plan, GBytes *bundle, GPtrArray *sockets, GError **error);
