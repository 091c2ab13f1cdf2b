/* What to record, as a user types it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* NULL is the default everywhere. A list may also hold several items in one, between commas. */
typedef struct {
  char **command;
  char *folder; /* that the command runs in */
  char **nodes;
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
  gboolean has_exact_sizes;
  char **processes;
  gboolean takes_only_new;
  char **filters;
  char *delay;
  char *around;
  char *interval;
  char **mailboxes;
  char **logs;
  char *duration;
  char *max_size;
  char *max_rate;
  char *max_memory;
  char *last;
  char **triggers;
  gboolean uses_sudo;
} BlRecordWishes;

BlRecordWishes bl_record_wishes_copy(const BlRecordWishes *wishes);
void bl_record_wishes_clear(BlRecordWishes *wishes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlRecordWishes, bl_record_wishes_clear)

/* A text that is the same for the same wishes. */
char *bl_record_wishes_dup_gist(BlRecordWishes *wishes);
