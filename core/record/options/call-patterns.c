#include "core/record/options/call-patterns.h"

#include "core/base/error.h"
#include "core/model/names.h"
#include "core/record/options/match.h"
#include "core/record/options/settings.h"

#define QUOTED "\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'"

/* A name, and then perhaps its brackets with a guard, or else all the rest if they do not close. */
#define ITEM "[^,;\\s(]*(?:(\\((?:[^()\"']|" QUOTED "|(?1))*+\\))(?:\\s*when\\b.*|[^,;\\s]*)|\\(.*)|[^,;\\s]+"

/* A module with a star in it, and what follows that. */
#define WILDCARD "^:?(?!\\*(?:$|[:.]))([\\w.]*\\*[\\w*]*(?:\\.[A-Z*][\\w*]*)*)(?:[.:](.+))?$"

GStrv bl_call_patterns_split(char **lists) {
  g_autoptr(GStrvBuilder) items = g_strv_builder_new();
  g_autoptr(GRegex) item = g_regex_new(ITEM, G_REGEX_DOTALL, 0, NULL);
  for (; lists && *lists; lists++) {
    g_autofree char *valid = g_utf8_make_valid(*lists, -1);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(item, valid, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
      g_autofree char *text = g_match_info_fetch(match, 0);
      g_strv_builder_add(items, text);
    }
  }
  return g_strv_builder_end(items);
}

static void put_function(GString *terms, const char *tag, BlFunctionPattern pattern) {
  g_string_append_printf(terms, "{%s", tag);
  bl_settings_put_quoted(terms, *tag ? '"' : '\'', pattern.module ? pattern.module : "_");
  bl_settings_put_quoted(g_string_append_c(terms, ','), '\'', pattern.function ? pattern.function : "_");
  if (pattern.arity != BL_ANY_ARITY)
    g_string_append_printf(terms, ",%d", pattern.arity);
  else if (g_strcmp0(pattern.module, "app") != 0 || !pattern.function)
    g_string_append(terms, ",'_'");
  g_string_append_c(terms, '}');
}

/* `clauses` stays empty if the text has no brackets. */
static bool read_function(const char *option, const char *text, BlFunctionPattern *pattern, GString *clauses,
                          GError **error) {
  const char *bracket = strchr(text, '(');
  g_autofree char *name = g_strndup(text, bracket ? (gsize)(bracket - text) : strlen(text));
  if (!bl_function_pattern_parse(name, pattern) ||
      (bracket && (!pattern->function || pattern->arity != BL_ANY_ARITY || strchr(name, '*'))))
    return bl_fail(
        error, BL_ERROR_USAGE,
        "%s cannot be “%s”: write %s, such as shop:total/1, Shop.total/1 or cart:add(_, 1).", option, text,
        g_str_equal(option, "--calls") && !bracket ? "app:NAME, a module, or a function" : "a function");
  bool is_elixir = name[0] == ':' || !strchr(name, ':');
  return !bracket ||
         bl_match_put_arguments(clauses, option, text, bracket, is_elixir, &pattern->arity, error);
}

bool bl_call_patterns_put(GString *terms, const char *text, GError **error) {
  g_auto(GStrv) parts = g_regex_split_simple(WILDCARD, text, 0, 0);
  bool has_wildcard = g_strv_length(parts) > 1 && !strchr(text, '(');
  g_autofree char *plain =
      has_wildcard ? g_strconcat("m:", parts[2] && *parts[2] ? parts[2] : "*", NULL) : g_strdup(text);
  g_auto(BlFunctionPattern) pattern = {0};
  g_autoptr(GString) clauses = g_string_new(NULL);
  if (!read_function("--calls", plain, &pattern, clauses, error))
    return false;
  if (has_wildcard) {
    g_free(pattern.module);
    pattern.module = g_strconcat(bl_is_elixir_alias(parts[1]) ? "Elixir." : "", parts[1], NULL);
  }
  put_function(terms, has_wildcard ? "like," : "", pattern);
  g_string_append_printf(terms, ",%s", clauses->len ? clauses->str : "any");
  return true;
}

bool bl_call_patterns_put_function(GString *terms, GString *gates, const char *option, const char *text,
                                   GError **error) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(text, -1));
  g_auto(BlFunctionPattern) pattern = {0};
  g_autoptr(GString) clauses = g_string_new(NULL);
  if (!read_function(option, valid, &pattern, clauses, error))
    return false;
  if (pattern.arity == BL_ANY_ARITY || strchr(pattern.module, '*'))
    return bl_fail(error, BL_ERROR_USAGE,
                   "%s cannot be “%s”: write a function, such as shop:checkout/1 or Shop.checkout/1.", option,
                   valid);
  put_function(terms, "", pattern);
  put_function(g_string_append(gates, gates->len ? ",{" : "{"), "", pattern);
  g_string_append_printf(gates, ",%s}", clauses->len ? clauses->str : "any");
  return true;
}
