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

/* A process that reaches nodes for us, with our ends of its streams. */
typedef struct {
  GSubprocess *process;
  GSocket *input;
  GSocket *output;
  GSocket *errors;
} BlHelper;

/* Ends it, and waits for that. */
void bl_helper_clear(BlHelper *helper);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlHelper, bl_helper_clear)

/* Calls a function of one of our scripts. `gateway` is the command of a --via, or NULL for this machine. It
 * runs only `sh`, since ssh would have the far side split any more words again, and kubectl would not. */
bool bl_launch_script(BlHelper *helper, const char *gateway, const char *name, const char *const *call,
                      GError **error);

bool bl_launch_bridge(BlHelper *helper, const BlRecordPlan *plan, const char *gateway, GError **error);

/* One line on why a helper failed, from what it has printed. */
char *bl_helper_dup_complaint(const char *gateway, const char *printed);
