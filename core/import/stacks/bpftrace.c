/* A bpftrace map whose keys hold stacks: "@name[", frames from the innermost out, and "]: COUNT". Any other
 * key, such as a thread's name, shares a line with a bracket or a comma, and becomes an outermost frame. */
#include "core/import/stacks/stack-file.h"

#include <string.h>

typedef struct {
  BlStackFile file;
  char *map; /* NULL between entries */
  GPtrArray *keys;
  int64_t first_line;
  int64_t lines;
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, 50, "^@\\w*\\[([^]]*,)?$");
}

static void add_keys(Reading *reading, char *keys) {
  for (char *key; (key = strsep(&keys, ","));)
    if (*g_strstrip(key))
      g_ptr_array_add(reading->keys, g_strdup(key));
}

static void abandon_entry(Reading *reading) {
  bl_lines_skip(reading->file.lines, reading->first_line, reading->lines);
  bl_frames_take_stack(reading->file.frames);
  g_ptr_array_set_size(reading->keys, 0);
  g_clear_pointer(&reading->map, g_free);
  reading->lines = 0;
}

static void end_entry(Reading *reading, double count) {
  for (guint i = reading->keys->len; i-- > 0;)
    bl_frames_add(reading->file.frames, bl_frames_thread(reading->file.frames, reading->keys->pdata[i]));
  bl_stack_file_add_samples(&reading->file, g_str_equal(reading->map, "@") ? "stacks" : reading->map, 0,
                            count);
  reading->lines = 0;
  abandon_entry(reading);
}

static bool read_line(Reading *reading, char *line) {
  bool is_opening = line[0] == '@' && strchr(line, '[');
  if (is_opening) {
    abandon_entry(reading);
    reading->first_line = bl_lines_number(reading->file.lines);
    reading->map = g_strdup(strsep(&line, "["));
  }
  if (!reading->map)
    return g_str_has_prefix(line, "Attach") || g_str_equal(line, "^C");
  reading->lines++;
  char *closing = g_strrstr(line, "]:");
  double count = 0;
  if (closing && bl_parse_amount(bl_skip_spaces(closing + 2), &count)) {
    *closing = '\0';
    add_keys(reading, line);
    end_entry(reading, count);
  } else if (is_opening || line[0] == ',') {
    add_keys(reading, line);
  } else {
    bl_frames_add_symbol(reading->file.frames, line, "");
  }
  return true;
}

static bool import_bpftrace(const BlImport *import, GError **error) {
  g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
  Reading reading = {.file = bl_stack_file_open(import), .keys = keys};
  for (char *line; (line = bl_stack_file_next(&reading.file));)
    if (!read_line(&reading, bl_skip_spaces(line)))
      bl_stack_file_skip(&reading.file);
  abandon_entry(&reading);
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_bpftrace_importer = {"bpftrace", "stack", recognise, import_bpftrace,
                                         .kind = BL_INPUT_EVENTS};
