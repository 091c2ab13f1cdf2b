/* A command such as `vmstat 1` that runs beside the recording. Its lines are timed as they come. */
#pragma once

#include "core/record/session/spool.h"

#include <gio/gio.h>

typedef struct {
  char *command;
  char *program; /* which names it, since its arguments can hold a secret */
  BlSpool spool;
  bool is_within_line;
  bool is_cut; /* by the limit on its size */
  GPid pid;    /* 0 unless it runs */
  int output;
} BlSideLog;

BlSideLog *bl_side_log_new(const char *command, BlSpoolNames *spools, GError **error);
void bl_side_log_free(BlSideLog *log);

void bl_side_log_start(BlSideLog *log);

/* Takes what has come, without waiting. */
void bl_side_log_read(BlSideLog *log);
void bl_side_log_stop(BlSideLog *log);
