/* What the subcommands share: options, loading with a progress bar, and how they end. */
#pragma once

#include "core/analysis/profile-query.h"
#include "core/export/table.h"
#include "core/load/load.h"
#include "core/store/roster.h"

enum { BL_EXIT_DONE = 0, BL_EXIT_UNUSABLE = 1, BL_EXIT_USAGE = 2, BL_EXIT_GATE = 3 };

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
bool bl_command_probes(char **arguments, GError **error);

/* With a command, it ends the program as that ended. */
bool bl_command_record(char **arguments, GError **error);

typedef struct {
  char **words; /* what is not an option */
  char *format;
  char *output;
  char *from;
  char *to;
  char **processes;
  char *profile;
  char *interval;
  char **offsets;
  int64_t interval_ns;
  gboolean as_json;
  gboolean as_csv;
  gboolean hides_suspend;
  gboolean hides_gc;
  gboolean shows_threads;
  BlSpan range;
} BlOptions;

void bl_options_clear(BlOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlOptions, bl_options_clear)

typedef struct {
  const char *usage;
  const char *summary;
  const char *details; /* below the options in --help */
  const char *output;  /* what -o is; NULL if there is none */
  bool takes_range;    /* --from, --to and --process */
  const GOptionEntry *own_options;
  const GOptionEntry *more_options; /* may be NULL */
  bool prints_table;                /* --json and --csv */
  bool takes_profile;               /* --profile, and what to leave out of it */
} BlSyntax;

bool bl_options_parse(BlOptions *options, const BlSyntax *syntax, char **arguments, GError **error);

/* By --json or --csv, or else by the output's extension. */
bool bl_options_choose_format(const BlOptions *options, BlTableFormat *format, GError **error);

/* The file of -o, or standard output. */
const char *bl_options_output(const BlOptions *options);

/* It borrows from both. */
BlLoadRequest bl_options_request(const BlOptions *options, char **inputs);

/* Imports to `target`, or opens through the cache if that is NULL. Prints the warnings. */
BlWorkspace *bl_command_load(const BlOptions *options, char **inputs, const char *target, GError **error);

void bl_command_print_warnings(const BlWorkspace *workspace);

/* Checks the range against the recording, and finds --process. `chosen` stays NULL without it. */
bool bl_command_resolve(const BlOptions *options, BlReader *reader, const BlRoster *roster, BlIdSet **chosen,
                        GError **error);

/* The part of the recording that --from and --to leave, which must not be empty. */
bool bl_command_choose_range(const BlOptions *options, const BlRecording *recording, BlSpan *range,
                             GError **error);

/* Finds --profile. If the command needs the code, it warns of what the profile's figures cannot tell. */
bool bl_command_choose_profile(const BlOptions *options, const BlRecording *recording, BlCodeNeed need,
                               BlProfileOptions *chosen, GError **error);

/* One line on standard error. */
void bl_command_complain(const char *prefix, const char *message);
