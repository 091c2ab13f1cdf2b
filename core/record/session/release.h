/* Which boot script a command will give its VM, and how to make it give another. It knows `erl -boot`, and
 * the start scripts that Mix and relx (rebar3, erlang.mk) write. */
#pragma once

#include <glib.h>

#define BL_MIX_BOOT_VARIABLE "RELEASE_BOOT_SCRIPT"

typedef enum { BL_RELEASE_ERL, BL_RELEASE_MIX, BL_RELEASE_RELX } BlReleaseKind;

typedef struct {
  BlReleaseKind kind;
  guint place;  /* of the word after -boot, or of the start script's subcommand */
  char *folder; /* releases/VERSION, or NULL with `erl` */
  char *boot;   /* the script's path, without `.boot` */
} BlRelease;

/* NULL for any other command. `folder` is where the command is to run, or NULL. */
BlRelease *bl_release_find(char *const *command, const char *folder);
void bl_release_free(BlRelease *release);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRelease, bl_release_free)

/* The command that boots from the absolute path `boot`. Mix takes that from a variable, whose value comes in
 * `mix_variable`. */
GStrv bl_release_dup_command(const BlRelease *release, char *const *command, const char *boot,
                             char **mix_variable);
