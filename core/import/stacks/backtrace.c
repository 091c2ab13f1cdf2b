#include "core/import/stacks/backtrace.h"

#include <string.h>

static bool names_a_place(const char *line) {
  const char *space = strchr(line, ' ');
  return g_str_has_prefix(line, BL_PROGRAM_COUNTER) || g_str_has_prefix(line, "CP:") ||
         (g_str_has_prefix(line, "0x") && space &&
          g_str_has_prefix(space + strspn(space, " "), "Return addr"));
}

bool bl_backtrace_read_line(BlFrames *frames, char *line) {
  if (!names_a_place(line))
    return g_str_has_prefix(line, "y(") || g_str_has_prefix(line, "arity =");
  /* "(m:f/1 + 64)". What has no offset, such as "(invalid)", is not a function. */
  char *name = strchr(line, '(');
  char *offset = name ? g_strrstr(name, " + ") : NULL;
  if (offset) {
    *offset = '\0';
    bl_frames_add(frames, bl_frames_function(frames, g_strstrip(name + 1), ""));
  }
  return true;
}
