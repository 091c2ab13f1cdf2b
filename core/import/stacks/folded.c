/* Folded stacks, "a;b;c 12", and eflame's, which start with a pid and have no count. */
#include "core/import/stacks/stack-file.h"

#include <string.h>

enum { LINES_JUDGED = 200 };

/* Cuts the count off. Only the last number is the count, since a frame may end in one too. */
static bool take_count(char *line, double *count) {
  char *space = strrchr(line, ' ');
  if (!space || !bl_parse_amount(space + 1, count))
    return false;
  *space = '\0';
  return true;
}

/* Many texts have lines that end in a number, so most must, and either some have several frames or all are
 * one word. */
static bool recognise(const uint8_t *head, size_t size) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  int all = 0;
  int counted = 0;
  int nested = 0;
  int single = 0;
  double count = 0;
  for (char *line; all < LINES_JUDGED && (line = bl_lines_next(lines)); all++) {
    bool is_cut = size == BL_HEAD_BYTES && bl_lines_number(lines) == 1 && strlen(line) > BL_HEAD_BYTES / 2;
    if (!take_count(line, &count) && !is_cut && !g_regex_match_simple("^ *<\\d+\\.\\d+\\.\\d+>;", line, 0, 0))
      continue;
    counted++;
    nested += strchr(line, ';') != NULL;
    single += g_regex_match_simple("^ *[^\\d ][^ ]* *$", line, 0, 0);
  }
  return nested > 0 ? 2 * counted >= all : all > 0 && single == all;
}

static uint32_t name_frame(BlStackFile *file, const char *name, uint32_t outer) {
  const BlFunction *caller = bl_definitions_get_function(file->import->definitions, outer);
  return caller && caller->kind != BL_FUNCTION_NATIVE ? bl_frames_erlang_function(file->frames, name)
                                                      : bl_frames_function(file->frames, name, "");
}

static bool read_line(BlStackFile *file, char *line, GArray *functions) {
  double count = 1;
  bool has_count = take_count(line, &count);
  char *rest = line;
  char *name = g_strstrip(strsep(&rest, ";"));
  uint32_t process = bl_stack_file_process(file, name);
  if (!has_count && !process)
    return false;
  uint32_t function = 0;
  for (g_array_set_size(functions, 0); name; name = rest ? g_strstrip(strsep(&rest, ";")) : NULL) {
    if (!*name)
      continue;
    function = process && !function ? bl_frames_thread(file->frames, name) : name_frame(file, name, function);
    g_array_append_val(functions, function);
  }
  for (guint i = functions->len; i-- > 0;)
    bl_frames_add(file->frames, g_array_index(functions, uint32_t, i));
  bl_stack_file_add_samples(file, "stacks", process, count);
  return true;
}

static bool import_folded(const BlImport *import, GError **error) {
  BlStackFile file = bl_stack_file_open(import);
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (char *line; (line = bl_stack_file_next(&file));)
    if (!read_line(&file, line, functions))
      bl_stack_file_skip(&file);
  return bl_stack_file_close(&file, error);
}

const BlImporter bl_folded_importer = {"folded", "stack", recognise, import_folded, .kind = BL_INPUT_EVENTS};
