/* What to record, as a user types it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BL_COOKIE_VARIABLE "BEAMLINE_COOKIE"

/* NULL is the default everywhere. A list may also hold several items in one, between commas. */
typedef struct {
  char **command;
  char *folder; /* that the command runs in */
  char **nodes;
  char **gateways; /* commands, which may hold commas */
  char *pid;
  gboolean takes_connected;
  bool has_other_gateways; /* in the same watch */
  char *followed;          /* a workspace that is being recorded, in place of nodes */
  char **addresses;
  char *cookie_file;
  char *vm_args;
  gboolean takes_all_vms;
  char *mode;
  char *backend;
  char **with;
  char **without;
  char **calls;
  char *one_in;
  char **spans;
  char **span_probes;
  char *libraries;
  gboolean has_exact_sizes;
  char **processes;
  gboolean takes_only_new;
  char **filters;
  char *delay;
  char *around;
  char *interval;
  char *rate;
  char **mailboxes;
  char **logs;
  char *budget;
  char *duration;
  char *max_size;
  char *max_rate;
  char *max_memory;
  char *last;
  char **triggers;
  gboolean uses_sudo;
} BlRecordOptions;

BlRecordOptions bl_record_options_copy(const BlRecordOptions *options);
void bl_record_options_clear(BlRecordOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlRecordOptions, bl_record_options_clear)

/* A text that is the same for the same options. */
char *bl_record_options_dup_key(const BlRecordOptions *options);

typedef enum {
  BL_OPTION_SWITCH,
  BL_OPTION_TEXT,
  BL_OPTION_LIST,
  BL_OPTION_CONDITIONS, /* a list whose items hold commas, so the dialog parts them by semicolons */
} BlOptionType;

/* The parts of the Record dialog. */
typedef enum {
  BL_FORM_NONE, /* The dialog has a control of its own for it. */
  BL_FORM_TARGET,
  BL_FORM_CALLS,
  BL_FORM_SELECTION,
  BL_FORM_COUNTERS,
  BL_FORM_LIMITS,
  BL_FORM_CONNECTION,
  BL_FORM_HISTORY,
  BL_FORM_BACKEND,
  BL_N_FORM_SECTIONS,
} BlFormSection;

typedef enum { BL_FOR_RECORD, BL_FOR_LIVE, BL_FOR_PROBES, BL_N_RECORD_COMMANDS } BlRecordCommand;

/* The one declaration of an option. The command line, its help, the shells' completions and the dialog follow
 * from it. */
typedef struct {
  const char *name;
  BlOptionType type;
  guint offset;                           /* of its member in BlRecordOptions */
  const char *value;                      /* what the help calls that */
  const char *help[BL_N_RECORD_COMMANDS]; /* NULL for a command that does not take it */
  BlFormSection section;
  const char *title; /* there */
} BlRecordOption;

/* Ends with one that has no name. */
extern const BlRecordOption bl_record_option_table[];

static inline gpointer bl_record_options_member(const BlRecordOptions *options,
                                                const BlRecordOption *option) {
  return (char *)options + option->offset;
}
