#include "core/model/names.h"

#include <stdint.h>
#include <string.h>

#define ELIXIR_PREFIX "Elixir."

/* A module, perhaps a function, and perhaps an arity: after an alias, an Elixir atom, or an Erlang one. */
#define FUNCTION_SHAPE                                                                                       \
  "^(?:&|fun "                                                                                               \
  "+)?(?|([A-Z]\\w*(?:\\.[A-Z]\\w*)*)(?:[.:](.+?))?|:([^:./]+)(?:\\.(.+?))?|('[^']+'|[^:/]+)(?::(.+?))?)"    \
  "(?:/(\\d{1,3}|[_*]))?()$"

const char *bl_atom_as_shown(const char *atom) {
  return g_str_has_prefix(atom, ELIXIR_PREFIX) && atom[strlen(ELIXIR_PREFIX)] ? atom + strlen(ELIXIR_PREFIX)
                                                                              : atom;
}

bool bl_is_elixir_alias(const char *text) {
  return g_ascii_isupper(*text) && !g_str_has_prefix(text, ELIXIR_PREFIX);
}

static bool is_quoted(const char *text) {
  size_t length = strlen(text);
  return length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0];
}

static char *dup_unquoted(const char *text) {
  return is_quoted(text) ? g_strndup(text + 1, strlen(text) - 2) : g_strdup(text);
}

static bool is_wildcard(const char *text) {
  return !*text || g_str_equal(text, "*") || g_str_equal(text, "_");
}

bool bl_function_pattern_parse(const char *text, BlFunctionPattern *pattern) {
  g_autoptr(GRegex) shape = g_regex_new(FUNCTION_SHAPE, 0, 0, NULL);
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(text, -1));
  g_autoptr(GMatchInfo) match = NULL;
  *pattern = (BlFunctionPattern){.arity = BL_ANY_ARITY};
  if (!g_regex_match(shape, valid, 0, &match))
    return false;
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  g_autofree char *module = dup_unquoted(parts[1]);
  g_autofree char *function = dup_unquoted(parts[2]);
  if (!is_wildcard(module))
    pattern->module = g_strconcat(bl_is_elixir_alias(parts[1]) ? ELIXIR_PREFIX : "", module, NULL);
  if (!is_wildcard(function))
    pattern->function = g_strdup(function);
  if (!is_wildcard(parts[3]))
    pattern->arity = (int)g_ascii_strtoull(parts[3], NULL, 10);
  /* The compiler's names for funs hold a slash, and start with a dash. */
  bool is_name = is_quoted(parts[2]) || *function == '-' || !strpbrk(function, ":/");
  return is_name && pattern->arity <= UINT8_MAX && (pattern->module || !pattern->function) &&
         (pattern->function || pattern->arity == BL_ANY_ARITY);
}

void bl_function_pattern_clear(BlFunctionPattern *pattern) {
  g_clear_pointer(&pattern->module, g_free);
  g_clear_pointer(&pattern->function, g_free);
}

char *bl_name_dup_as_shown(const char *typed) {
  g_autofree char *text = g_strstrip(g_utf8_make_valid(typed, -1));
  if (g_str_has_prefix(text, "#PID<"))
    return g_strdup(text + strlen("#PID"));
  if (g_regex_match_simple("^\\d+\\.\\d+\\.\\d+$", text, 0, 0))
    return g_strconcat("<", text, ">", NULL);
  g_auto(BlFunctionPattern) pattern = {0};
  if (bl_function_pattern_parse(text, &pattern) && pattern.arity != BL_ANY_ARITY) {
    const char *module = bl_atom_as_shown(pattern.module);
    return g_strdup_printf("%s%c%s/%d", module, module == pattern.module ? ':' : '.', pattern.function,
                           pattern.arity);
  }
  g_autofree char *atom = dup_unquoted(text + (*text == ':'));
  return g_strdup(bl_atom_as_shown(atom));
}

char *bl_command_dup_program(const char *command) {
  g_autoptr(GRegex) shape = g_regex_new("^[\\s(]*(?:\\w+=(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.|\\$\\([^)]"
                                        "*\\)|[^\\s'\"\\\\])*+[\\s;]*)*+['\"]?([^\\s'\"=;|&<>()$`]*)",
                                        G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *program = g_regex_match(shape, command, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
  return g_utf8_make_valid(program && *program ? program : "sh", -1);
}
