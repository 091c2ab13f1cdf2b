/* The options that the subcommands share. */
#pragma once

#include "core/export/table.h"
#include "core/load/load.h"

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

/* A time of day in --from or --to has its place only once there is a recording. */
bool bl_options_place_range(BlOptions *options, const BlRecording *recording, GError **error);

/* By --json or --csv, or else by the output's extension. */
bool bl_options_choose_format(const BlOptions *options, BlTableFormat *format, GError **error);

/* The file of -o, or standard output. */
const char *bl_options_output(const BlOptions *options);

/* It borrows from both. */
BlLoadRequest bl_options_request(const BlOptions *options, char **inputs);
