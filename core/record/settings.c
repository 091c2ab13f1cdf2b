#include "core/record/settings.h"

#include "core/base/error.h"

#include <string.h>

enum { LONGEST_ATOM = 255 };

GStrv bl_settings_split(char **lists) {
  g_autoptr(GStrvBuilder) items = g_strv_builder_new();
  for (; lists && *lists; lists++) {
    g_autofree char *valid = g_utf8_make_valid(*lists, -1);
    g_auto(GStrv) parts = g_strsplit_set(valid, ",; \t\n", -1);
    for (char **part = parts; *part; part++)
      if (**part)
        g_strv_builder_add(items, *part);
  }
  return g_strv_builder_end(items);
}

const char *bl_settings_choose(const char *option, const char *wish, const char *const *choices,
                               GError **error) {
  for (const char *const *choice = choices; *choice; choice++)
    if (!wish || g_ascii_strcasecmp(wish, *choice) == 0)
      return *choice;
  g_autofree char *all = g_strjoinv(", ", (char **)choices);
  g_autofree char *valid = g_utf8_make_valid(wish, -1);
  bl_fail(error, BL_ERROR_USAGE, "%s cannot be “%s”; there are: %s.", option, valid, all);
  return NULL;
}

bool bl_settings_check_node(const char *name, GError **error) {
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  return g_regex_match_simple("^[\\w-]+(@[\\w.:-]+)?\\z", valid, 0, 0) ||
         bl_fail(error, BL_ERROR_USAGE, "“%s” is not a node's name: write NAME@HOST.", valid);
}

void bl_settings_put_quoted(GString *terms, char quote, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_string_append_c(terms, quote);
  int count = 0;
  for (const char *at = valid; *at && (quote == '"' || count++ < LONGEST_ATOM); at = g_utf8_next_char(at))
    g_string_append_printf(terms, g_ascii_isalnum(*at) ? "%c" : "\\x{%x}", g_utf8_get_char(at));
  g_string_append_c(terms, quote);
}

typedef struct {
  const char *suffix;
  double factor;
} Unit;

/* Negative unless it is a number followed by one of the units. */
static double read_with_unit(const char *text, const Unit *units) {
  g_autofree char *number = g_strdelimit(g_strstrip(g_ascii_strdown(text, -1)), ",", '.');
  char *suffix = number + strspn(number, "0123456789.");
  char *end = NULL;
  double value = g_ascii_strtod(number, &end);
  /* In "1,000" the comma could also group thousands. */
  if (end == number || end != suffix || g_regex_match_simple(",\\d{3}(\\D|$)", text, G_REGEX_RAW, 0))
    return -1;
  for (g_strchug(suffix); units->suffix; units++)
    if (g_str_equal(suffix, units->suffix))
      return MIN(value * units->factor, (double)BL_TIME_MAX);
  return -1;
}

static bool refuse(GError **error, const char *option, const char *text, const char *advice) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return bl_fail(error, BL_ERROR_USAGE, "%s cannot be “%s”: %s.", option, valid, advice);
}

bool bl_settings_read_time(const char *option, const char *text, int64_t *time_ns, GError **error) {
  static const Unit units[] = {{"ms", 1e6}, {"", 1e9},     {"s", 1e9},    {"sec", 1e9},
                               {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {0}};
  double value = text ? read_with_unit(text, units) : (double)*time_ns;
  *time_ns = (int64_t)value;
  return value >= 0 || refuse(error, option, text, "write a time such as 250ms, 10s or 2min");
}

bool bl_settings_read_amount(const char *option, const char *text, int64_t least, int64_t *amount,
                             GError **error) {
  static const Unit units[] = {{"", 1},          {"b", 1},    {"k", 1e3},       {"kb", 1e3},
                               {"kib", 1 << 10}, {"m", 1e6},  {"mb", 1e6},      {"mib", 1 << 20},
                               {"g", 1e9},       {"gb", 1e9}, {"gib", 1 << 30}, {0}};
  if (!text)
    return true;
  *amount = (int64_t)read_with_unit(text, units);
  g_autofree char *advice =
      g_strdup_printf("write %" G_GINT64_FORMAT " or more, perhaps with k, M or G", least);
  return *amount >= least || refuse(error, option, text, advice);
}

static void put_part(GString *terms, const char *prefix, char *name) {
  size_t length = strlen(name);
  if (length >= 2 && name[0] == '\'' && name[length - 1] == '\'') {
    name++ [length - 1] = '\0';
    prefix = "";
  }
  bool is_any = !*name || g_str_equal(name, "*") || g_str_equal(name, "_");
  g_autofree char *atom = is_any ? g_strdup("_") : g_strconcat(prefix, name, NULL);
  bl_settings_put_quoted(terms, '\'', atom);
}

static bool is_elixir_alias(const char *name) {
  return g_ascii_isupper(*name) && !g_str_has_prefix(name, "Elixir.");
}

bool bl_settings_put_pattern(GString *terms, const char *text, bool must_be_one_function, GError **error) {
  g_autoptr(GRegex) shape = g_regex_new(
      "^&?(?|([A-Z]\\w*(?:\\.[A-Z]\\w*)*)(?:[.:]([^:/]+))?|:([^:./]+)(?:\\.([^:/]+))?|([^:/]+)(?::([^:/]+))?)"
      "(?:/(\\d{1,3}|[_*]))?$",
      0, 0, NULL);
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(text, -1));
  g_autoptr(GMatchInfo) match = NULL;
  bool is_read = g_regex_match(shape, valid, 0, &match);
  g_autofree char *module = is_read ? g_match_info_fetch(match, 1) : NULL;
  g_autofree char *function =
      is_read && g_match_info_get_match_count(match) > 2 ? g_match_info_fetch(match, 2) : g_strdup("");
  g_autofree char *arity =
      is_read && g_match_info_get_match_count(match) > 3 ? g_match_info_fetch(match, 3) : g_strdup("");
  bool has_function = !strchr("*", *function) && !g_str_equal(function, "_");
  bool has_arity = g_ascii_isdigit(*arity);
  if (!is_read || (has_arity && (!has_function || g_ascii_strtoull(arity, NULL, 10) > UINT8_MAX)) ||
      (has_function && (g_str_equal(module, "*") || g_str_equal(module, "_"))) ||
      (must_be_one_function && !has_arity))
    return refuse(error, must_be_one_function ? "--around" : "--calls", text,
                  must_be_one_function
                      ? "write a function, such as shop:checkout/1 or Shop.checkout/1"
                      : "write app:NAME, a module, or a function such as shop:total/1 or Shop.total");
  bool is_app = g_str_equal(module, "app") && has_function && !has_arity;
  g_string_append_c(terms, '{');
  put_part(terms, is_elixir_alias(module) ? "Elixir." : "", module);
  g_string_append_c(terms, ',');
  put_part(terms, "", function);
  g_string_append_printf(terms, "%s%s}", is_app ? "" : ",", is_app ? "" : has_arity ? arity : "'_'");
  return true;
}

void bl_settings_put_names(GString *terms, char **names) {
  g_string_append_c(terms, '[');
  for (char **name = names; *name; name++) {
    const char *bare = *name + (g_str_has_prefix(*name, "#PID<") ? strlen("#PID") : **name == ':');
    g_autofree char *alias = g_strconcat("Elixir.", bare, NULL);
    g_string_append(terms, name == names ? "" : ",");
    bl_settings_put_quoted(terms, *bare == '<' ? '"' : '\'', bare);
    if (is_elixir_alias(bare))
      bl_settings_put_quoted(g_string_append_c(terms, ','), '\'', alias);
  }
  g_string_append_c(terms, ']');
}

void bl_settings_put_binary(GString *terms, const char *text) {
  bl_settings_put_quoted(g_string_append(terms, "<<"), '"', text);
  g_string_append(terms, "/utf8>>");
}
