/* In place of ui/application.c, so that `beamline` links no GTK. The window's own program takes the same
 * arguments, which have been checked by now. */
#include "app/command.h"
#include "core/base/error.h"
#include "ui/application.h"

#include <errno.h>
#include <unistd.h>

#define WINDOW_PROGRAM "beamline-window"

static bool hand_over(GError **error) {
  g_autofree char *own = g_file_read_link("/proc/self/exe", error);
  if (!own)
    return false;
  g_autofree char *folder = g_path_get_dirname(own);
  g_autofree char *path = g_build_filename(folder, WINDOW_PROGRAM, NULL);
  execv(path, bl_program_arguments);
  g_autofree char *shown = g_filename_display_name(path);
  return bl_fail(error, BL_ERROR_INPUT,
                 "The window needs %s, from the package beamline: %s. The other commands work without it, "
                 "and “beamline top” is a live view.",
                 shown, g_strerror(errno));
}

bool bl_application_run(const BlLoadRequest *request, const char *topology, const char *page,
                        GError **error) {
  return hand_over(error);
}

bool bl_application_watch(const BlRecordOptions *options, const char *folder, GError **error) {
  return hand_over(error);
}
