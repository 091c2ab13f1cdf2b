/* Runs a long job with a progress bar, if standard error is a terminal. Ctrl+C cancels the job, so that it
 * removes its files, and then ends the program as the signal would have. */
#pragma once

#include "core/base/progress.h"

#include <gio/gio.h>

typedef void (*BlTerminalJob)(gpointer data, BlProgress *progress, GCancellable *cancellable);

void bl_terminal_job_run(BlTerminalJob job, gpointer data);
