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

void bl_backtrace_read_dump(BlFrames *frames, const char *dump, size_t size) {
  g_autofree char *text = g_utf8_make_valid(dump, (gssize)size);
  g_autofree char *first_place = NULL;
  int places = 0;
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    /* The program counter is stale while the process runs. */
    const char *place = strchr(line, '(');
    if (!place || !names_a_place(line) || g_str_has_prefix(line, BL_PROGRAM_COUNTER))
      continue;
    if (++places == 1)
      first_place = g_strdup(place);
    /* At a tail call the VM shows the caller in place of its own trace frame too. */
    if (places != 2 || !g_str_equal(place, first_place))
      bl_backtrace_read_line(frames, line);
  }
}
