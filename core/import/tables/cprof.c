/* The result of cprof:analyse, as Erlang or Elixir prints it. Only its {{Module, Function, Arity}, Calls}
 * count, since the rest are their sums. */
#include "core/base/limits.h"
#include "core/base/warnings.h"
#include "core/import/tables/flat.h"

#include <string.h>

#define ATOM "\\s*('(?:[^'\\\\]|\\\\.){0,255}'|:\"[^\"]{0,255}\"|:?[\\w.@?!]{1,255})\\s*"
#define ENTRY "\\{\\s*\\{" ATOM "," ATOM ",\\s*(\\d{1,3})\\s*\\}\\s*,\\s*(\\d+)\\s*\\}"

/* Without what stands before a line that is quoted in a mail or kept in a comment. */
static void append_line(GString *text, const char *line) {
  g_string_append(text, line + strspn(line, ">%# \t"));
}

/* A module, the sum of its calls, and its first function. */
static bool recognise(const uint8_t *head, size_t size) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  g_autoptr(GString) text = g_string_new(NULL);
  bl_lines_keep_layout(lines);
  for (const char *line; (line = bl_lines_next(lines));)
    append_line(text, line);
  return g_regex_match_simple("\\{" ATOM ",\\s*\\d+\\s*,\\s*\\[\\s*" ENTRY, text->str, 0, 0);
}

static char *dup_name(char *const *parts) {
  bool is_elixir = *parts[2] == ':';
  return g_strdup_printf("%s%c%s/%s", parts[1], is_elixir ? '.' : ':', parts[2] + is_elixir, parts[3]);
}

static bool import_result(const BlImport *import, GError **error) {
  BlStackFile file = bl_stack_file_open(import);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GRegex) entry = g_regex_new(ENTRY, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autoptr(BlIdSet) seen = bl_id_set_new();
  bl_lines_keep_layout(file.lines);
  for (const char *line; text->len < BL_MAX_LINE_BYTES && (line = bl_stack_file_next(&file));)
    append_line(text, line);
  guint results = 1;
  for (g_regex_match_full(entry, text->str, (gssize)text->len, 0, 0, &match, NULL);
       g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *name = dup_name(parts);
    uint32_t function = bl_frames_shown_function(file.frames, name);
    double calls = g_ascii_strtod(parts[4], NULL);
    if (bl_id_set_has(seen, function)) {
      results++;
      bl_id_set_unref(seen);
      seen = bl_id_set_new();
    }
    bl_id_set_put(seen, function, true);
    bl_flat_add(&file, bl_flat_profile(&file, BL_CALL_COUNTS_PROFILE, results, BL_UNIT_CALLS), 0, function,
                calls, calls);
  }
  if (text->len >= BL_MAX_LINE_BYTES ||
      g_regex_match_simple("[|,{[] *\\.\\.\\.[]}]", text->str, G_REGEX_RAW, 0))
    bl_warn(import->warnings, "truncated", 1,
            "%s lacks the functions that the shell left out. Print the result with rp/1, or with limit: "
            ":infinity.",
            bl_input_name(import->input));
  return bl_stack_file_close(&file, error);
}

const BlImporter bl_cprof_importer = {"cprof", "counted function", recognise, import_result,
                                      .kind = BL_INPUT_EVENTS};
