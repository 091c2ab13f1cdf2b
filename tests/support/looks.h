/* Reads a whole workspace as the program does, for tests of what must not crash. Each writes in `folder`. */
#pragma once

#include "core/store/workspace.h"

/* `what` is a BlReport, a BlFormat or a BlView. Gives whether it came to a result. */
typedef bool (*TestLook)(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder);

bool test_look_at_report(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder);
bool test_look_at_format(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder);
bool test_look_at_view(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder);

/* As the inspector does. It has no use for `what`. */
bool test_look_at_processes(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder);
