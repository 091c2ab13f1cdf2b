/* What the subcommands share: loading with a progress bar, and how they end. */
#pragma once

#include "app/options.h"
#include "core/features/code/profile-query.h"
#include "core/store/catalog/actor-list.h"

enum { BL_EXIT_DONE = 0, BL_EXIT_UNUSABLE = 1, BL_EXIT_USAGE = 2, BL_EXIT_GATE = 3 };

/* As main() got them. */
extern char **bl_program_arguments;

/* Each gets the arguments from its own name on. */
bool bl_command_window(char **arguments, GError **error);
bool bl_command_lay_out(char **arguments, GError **error);
bool bl_command_import(char **arguments, GError **error);
bool bl_command_report(char **arguments, GError **error);
bool bl_command_export(char **arguments, GError **error);
bool bl_command_query(char **arguments, GError **error);
bool bl_command_diff(char **arguments, GError **error);
bool bl_command_bookmark(char **arguments, GError **error);
bool bl_command_convert(char **arguments, GError **error);
bool bl_command_live(char **arguments, GError **error);
bool bl_command_top(char **arguments, GError **error);
bool bl_command_migrate(char **arguments, GError **error);
bool bl_command_probes(char **arguments, GError **error);

/* With a command, it ends the program as that ended. */
bool bl_command_record(char **arguments, GError **error);

/* Imports to `target`, or opens through the cache if that is NULL. Prints the warnings. */
BlWorkspace *bl_command_load(BlOptions *options, char **inputs, const char *target, GError **error);

void bl_command_print_warnings(const BlWorkspace *workspace);

/* Checks the range against the recording, and finds --process. `chosen` stays NULL without it. */
bool bl_command_resolve(const BlOptions *options, BlReader *reader, const BlActorList *actor_list,
                        BlIdSet **chosen, GError **error);

/* The part of the recording that --from and --to leave, which must not be empty. */
bool bl_command_choose_range(const BlOptions *options, const BlRecording *recording, BlSpan *range,
                             GError **error);

/* Finds --profile. If the command needs the code, it warns of what the profile's figures cannot tell. */
bool bl_command_choose_profile(const BlOptions *options, const BlRecording *recording, BlCodeNeed need,
                               BlProfileOptions *chosen, GError **error);

/* One line on standard error. */
void bl_command_complain(const char *prefix, const char *message);
