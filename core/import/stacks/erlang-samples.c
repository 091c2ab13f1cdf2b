/* Backtraces of Erlang processes, taken at intervals. Each follows "Pid <0.34.0>", and a dot may end it. */
#include "core/import/stacks/backtrace.h"
#include "core/import/stacks/stack-file.h"

#include <string.h>

typedef struct {
  BlStackFile file;
  bool is_open;
  bool has_counter;
  uint32_t process;
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, 10, "^" BL_PROGRAM_COUNTER " +0x");
}

static void end_sample(Reading *reading) {
  if (reading->is_open)
    bl_stack_file_add_samples(&reading->file, "stacks", reading->process, 1);
  reading->is_open = reading->has_counter = false;
}

static bool read_line(Reading *reading, char *line) {
  uint32_t process = g_ascii_strncasecmp(line, "Pid ", strlen("Pid ")) == 0
                         ? bl_stack_file_process(&reading->file, bl_skip_spaces(line + strlen("Pid ")))
                         : 0;
  bool is_counter = g_str_has_prefix(line, BL_PROGRAM_COUNTER);
  if (process || g_str_equal(line, ".") || (is_counter && reading->has_counter))
    end_sample(reading);
  if (process)
    reading->process = process;
  if (process || g_str_equal(line, "."))
    return true;
  if (!bl_backtrace_read_line(reading->file.frames, line))
    return false;
  reading->is_open = true;
  reading->has_counter |= is_counter;
  return true;
}

static bool import_samples(const BlImport *import, GError **error) {
  Reading reading = {.file = bl_stack_file_open(import)};
  for (char *line; (line = bl_stack_file_next(&reading.file));)
    if (!read_line(&reading, bl_skip_spaces(line)))
      bl_stack_file_skip(&reading.file);
  end_sample(&reading);
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_erlang_samples_importer = {"erlang-stacks", "stack", recognise, import_samples,
                                               .kind = BL_INPUT_EVENTS};
