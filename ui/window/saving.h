/* Asks where to write a picture, a table or the workspace, and writes it on a worker. */
#pragma once

#include "ui/window/window.h"

/* Takes `what`. With neither a view nor a report, it is the workspace itself. */
void bl_saving_start(BlWindow *window, BlExportable what);
