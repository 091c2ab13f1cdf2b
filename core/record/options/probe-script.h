/* Scripts for bpftrace, SystemTap and DTrace, which all print the lines of core/import/probes/line.h. */
#pragma once

#include "core/record/options/options.h"

/* Ends with NULL. */
extern const char *const bl_probe_tools[];

/* In any letter case. `backend` may be NULL. */
bool bl_is_probe_tool(const char *backend);

/* It follows the options' aspects and calls. `node` is the name that the log is to have, and may be NULL. */
char *bl_probe_script_new(const char *tool, const BlRecordOptions *options, const char *node, GError **error);

/* The words that run a script, with BL_PROBE_PID in place of the VM's pid. */
GStrv bl_probe_command_new(const char *tool, const char *script);

#define BL_PROBE_PID "PID"
