/* A release starts its applications from its boot script, before any -eval. To record that, its VM is given a
 * copy of the script that starts the agent first. */
#pragma once

#include "core/record/session/release.h"

typedef struct {
  char *folder;       /* of the copy */
  GStrv command;      /* to run in place of the user's */
  char *mix_variable; /* the value for BL_MIX_BOOT_VARIABLE, or NULL */
} BlBootScript;

/* NULL for a command that names no boot script with applications in it, or that leaves its VM behind. The
 * copy evaluates `bootstrap`, which is Erlang. `folder` is where the command is to run, or NULL. */
BlBootScript *bl_boot_script_new(char *const *command, const char *folder, const char *bootstrap);

/* A VM reads its script again at init:restart/0, so the copy stays for one that is still running. */
void bl_boot_script_free(BlBootScript *script, GPid command);
