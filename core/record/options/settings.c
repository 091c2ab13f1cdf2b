#include "core/record/options/settings.h"

#include "core/base/error.h"
#include "core/base/times.h"
#include "core/model/names.h"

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

const char *bl_settings_choose(const char *option, const char *asked, const char *const *choices,
                               GError **error) {
  for (const char *const *choice = choices; *choice; choice++)
    if (!asked || g_ascii_strcasecmp(asked, *choice) == 0)
      return *choice;
  g_autofree char *all = g_strjoinv(", ", (char **)choices);
  g_autofree char *valid = g_utf8_make_valid(asked, -1);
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
  if (!text || bl_parse_duration(text, time_ns, error))
    return true;
  g_prefix_error(error, "%s: ", option);
  return false;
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

bool bl_settings_read_percent(const char *option, const char *text, double *percent, GError **error) {
  static const Unit units[] = {{"", 1}, {"%", 1}, {"percent", 1}, {0}};
  if (!text)
    return true;
  bool is_off = g_regex_match_simple("^\\s*off\\s*$", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
  *percent = is_off ? 0 : read_with_unit(text, units);
  return is_off || (*percent >= 1 && *percent <= 100) ||
         refuse(error, option, text, "write a percentage from 1 to 100, or off");
}

/* Shop.Cache may be an alias, or an atom that starts with a capital, so both are looked for. */
void bl_settings_put_names(GString *terms, char **names) {
  g_string_append_c(terms, '[');
  for (char **name = names; *name; name++) {
    g_autofree char *shown = bl_name_dup_as_shown(*name);
    g_autofree char *alias = g_strconcat("Elixir.", shown, NULL);
    g_string_append(terms, name == names ? "" : ",");
    bl_settings_put_quoted(terms, *shown == '<' ? '"' : '\'', shown);
    if (bl_is_elixir_alias(shown))
      bl_settings_put_quoted(g_string_append_c(terms, ','), '\'', alias);
  }
  g_string_append_c(terms, ']');
}

void bl_settings_put_binary(GString *terms, const char *text) {
  bl_settings_put_quoted(g_string_append(terms, "<<"), '"', text);
  g_string_append(terms, "/utf8>>");
}
