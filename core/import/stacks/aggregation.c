/* The stack aggregations of DTrace and SystemTap: frames from the innermost out, and then a count. */
#include "core/import/stacks/stack-file.h"

#include <string.h>

#define DTRACE_HEADING "^(CPU +ID +FUNCTION:NAME|\\d+ +\\d+ +\\S*:\\S+|dtrace: .*)$"

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, 3, "^CPU +ID +FUNCTION:NAME$") ||
         (bl_lines_head_matches(head, size, 50, "^([^ ;]+`[^`]+|0x[[:xdigit:]]+( : .*)?)$") &&
          bl_lines_head_matches(head, size, G_MAXINT, "^\\d+$"));
}

/* "0xADDRESS : SYMBOL+OFFSET [MODULE]", to which SystemTap may add " (inexact)" */
static void add_systemtap_frame(BlFrames *frames, char *symbol) {
  char *module = g_strrstr(symbol, " [");
  if (module) {
    *module = '\0';
    module += 2;
    module[strcspn(module, "]")] = '\0';
  }
  bl_frames_add_symbol(frames, symbol, module ? module : "");
}

static void add_frame(BlFrames *frames, char *line) {
  char *colon = g_str_has_prefix(line, "0x") ? strstr(line, " : ") : NULL;
  if (colon) {
    add_systemtap_frame(frames, bl_skip_spaces(colon + 2));
    return;
  }
  g_autofree char *module = g_strndup(line, strchr(line, '`') ? strcspn(line, "`") : 0);
  bl_frames_add_symbol(frames, line, module);
}

static bool import_aggregation(const BlImport *import, GError **error) {
  g_autoptr(GRegex) heading = g_regex_new(DTRACE_HEADING, 0, 0, NULL);
  BlStackFile file = bl_stack_file_open(import);
  int64_t first_uncounted = 0;
  int64_t uncounted = 0;
  double count = 0;
  for (char *indented; (indented = bl_stack_file_next(&file));) {
    char *line = bl_skip_spaces(indented);
    if (bl_parse_amount(line, &count)) {
      bl_stack_file_add_samples(&file, "stacks", 0, count);
      uncounted = 0;
    } else if (strchr(line, ':') && g_regex_match(heading, line, 0, NULL)) {
      continue;
    } else if (line == indented && !strchr(line, '`') && !g_str_has_prefix(line, "0x")) {
      bl_stack_file_skip(&file);
    } else {
      add_frame(file.frames, line);
      first_uncounted = uncounted++ ? first_uncounted : bl_lines_number(file.lines);
    }
  }
  bl_lines_skip(file.lines, first_uncounted, uncounted);
  return bl_stack_file_close(&file, error);
}

const BlImporter bl_aggregation_importer = {"dtrace", "stack", recognise, import_aggregation,
                                            .kind = BL_INPUT_EVENTS};
