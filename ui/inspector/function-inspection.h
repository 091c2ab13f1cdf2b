/* All that the inspector shows of a function, gathered on a worker, and its layout. */
#pragma once

#include "ui/session/session.h"

#include <gtk/gtk.h>

typedef struct BlFunctionInspection BlFunctionInspection;

/* Of the session's inspected function. The session has its figures. */
BlFunctionInspection *bl_function_inspection_new(BlSession *session, const char *source_folder);
void bl_function_inspection_unref(BlFunctionInspection *inspection);

/* Fills it in, and returns a new reference. */
gpointer bl_function_inspection_run(BlReader *reader, gpointer data);

GtkWidget *bl_function_inspection_lay_out(const BlFunctionInspection *inspection, BlSession *session);
