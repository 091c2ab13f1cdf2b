#include "core/model/names.h"

#include <libiberty/demangle.h>
#include <stdint.h>
#include <stdlib.h>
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

/* The compiler names a fun or a comprehension after the function around it. A fun whose code was not at hand
 * has only its number. */
static const struct {
  const char *pattern;
  const char *replacement;
} spellings[] = {
    {"\\bElixir\\.([A-Z][\\w.]*):(?=\\S+/\\d)", "\\1."},
    {"\\bElixir\\.(?=[A-Z])", ""},
    {"(?<![\\w.])([A-Z][\\w.]*)\\.-([^\\s/]+/\\d+)-(?:fun|anonymous)-\\d+-/\\d+", "anonymous fn in \\1.\\2"},
    {"(?<![\\w.])([A-Z][\\w.]*)\\.fun-\\d+/\\d+", "anonymous fn in \\1"},
    {"(\\w+):-([^\\s/]+/\\d+)-(?:fun-|anonymous-|[A-Z]\\w*/\\d+-)\\d+-/\\d+", "fun in \\1:\\2"},
    {"(\\w+):-([^\\s/]+/\\d+)-(?:lc|lbc|mc)\\$\\^\\d+/\\d+-\\d+-/\\d+", "comprehension in \\1:\\2"},
    {"(\\w+):fun-\\d+/\\d+", "fun in \\1"},
    {"(?<![\\w.])([\\w.]+[:.])-([^\\s/]+/\\d+)-[lbm]b?c\\$\\^\\d+/\\d+-\\d+-/\\d+",
     "comprehension in \\1\\2"},
};

static bool may_need_spelling(const char *text) {
  return strstr(text, ":-") || strstr(text, ".-") || strstr(text, "fun-") || strstr(text, ELIXIR_PREFIX);
}

char *bl_dup_readable(const char *text) {
  static GRegex *regexes[G_N_ELEMENTS(spellings)];
  char *readable = g_strdup(text);
  for (size_t i = 0; readable && i < G_N_ELEMENTS(spellings) && may_need_spelling(readable); i++) {
    if (g_once_init_enter(&regexes[i]))
      g_once_init_leave(&regexes[i], g_regex_new(spellings[i].pattern, G_REGEX_RAW, 0, NULL));
    char *next = g_regex_replace(regexes[i], readable, -1, 0, spellings[i].replacement, 0, NULL);
    if (next) {
      g_free(readable);
      readable = next;
    }
  }
  return readable;
}

const char *bl_keep_readable(GStringChunk *texts, const char *text) {
  g_autofree char *readable = text && may_need_spelling(text) ? bl_dup_readable(text) : NULL;
  return readable ? g_string_chunk_insert_const(texts, readable) : text;
}

char *bl_dup_demangled(const char *symbol) {
  enum { LONGEST_SYMBOL = 1024 };
  bool is_mangled = g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
  char *demangled = is_mangled && strlen(symbol) <= LONGEST_SYMBOL ? cplus_demangle(symbol, DMGL_AUTO) : NULL;
  char *valid = demangled
                    ? g_utf8_make_valid(demangled, LONGEST_SYMBOL > strlen(demangled) ? -1 : LONGEST_SYMBOL)
                    : NULL;
  free(demangled);
  return valid;
}

static bool is_name_of_code(const char *word) {
  return word && g_regex_match_simple("^[A-Za-z][\\w.]{0,60}$", word, G_REGEX_RAW, 0);
}

char *bl_command_dup_title(const char *const *words) {
  g_autofree char *program = g_path_get_basename(words[0]);
  if (g_str_equal(program, "mix") || g_str_equal(program, "rebar3"))
    return is_name_of_code(words[1]) ? g_strjoin(" ", program, words[1], NULL) : NULL;
  for (const char *const *word = words + 1;
       g_str_equal(program, "erl") && *word && !g_str_equal(*word, "-extra"); word++)
    if (g_strv_contains((const char *[]){"-s", "-run", "-S", NULL}, *word) && is_name_of_code(word[1]) &&
        !g_str_equal(word[1], "init") && !g_str_equal(word[1], "erlang"))
      return g_strconcat(word[1], ":", is_name_of_code(word[2]) ? word[2] : "start", NULL);
  return NULL;
}

char *bl_command_dup_program(const char *command) {
  g_autoptr(GRegex) shape = g_regex_new("^[\\s(]*(?:\\w+=(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.|\\$\\([^)]"
                                        "*\\)|[^\\s'\"\\\\])*+[\\s;]*)*+['\"]?([^\\s'\"=;|&<>()$`]*)",
                                        G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *program = g_regex_match(shape, command, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
  return g_utf8_make_valid(program && *program ? program : "sh", -1);
}
