#include "core/record/options/filter.h"

#include "core/base/error.h"
#include "core/record/options/match.h"
#include "core/record/options/settings.h"

#include <inttypes.h>

enum { MOST_LABELS = 64 };

static const char *const kinds[] = {"run",     "spawn", "exit", "link",      "register", "send",
                                    "receive", "gc",    "call", "seq_trace", NULL};

void bl_filter_clear(BlFilter *filter) {
  g_strfreev(filter->labels);
  if (filter->messages)
    g_string_free(filter->messages, TRUE);
  g_strfreev(filter->processes);
  g_strfreev(filter->other_processes);
}

static void add_all(GStrv *list, char **more) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)*list);
  g_strv_builder_addv(builder, (const char **)more);
  g_strfreev(*list);
  *list = g_strv_builder_end(builder);
}

static bool read_kinds(BlFilter *filter, char **names, bool keeps, GError **error) {
  guint named = 0;
  for (; *names; names++) {
    guint kind = 0;
    while (kinds[kind] && g_ascii_strcasecmp(kinds[kind], *names) != 0)
      kind++;
    g_autofree char *all = g_strjoinv(", ", (char **)kinds);
    if (!kinds[kind])
      return bl_fail(error, BL_ERROR_USAGE, "There is no kind of event “%s”; there are: %s.", *names, all);
    named |= 1U << kind;
  }
  filter->dropped_kinds |= keeps ? ~named : named;
  return true;
}

static bool read_size(BlFilter *filter, const char *sign, const char *text, GError **error) {
  int64_t bytes = 0;
  if (!bl_settings_read_amount("A filter's size", text, 1, &bytes, error))
    return false;
  if (*sign == '>')
    filter->min_bytes = MAX(filter->min_bytes, bytes + !sign[1]);
  else
    filter->max_bytes = MIN(filter->max_bytes, bytes - !sign[1]);
  return true;
}

static bool read_labels(BlFilter *filter, char **labels, bool keeps, GError **error) {
  if (filter->labels[0] && keeps != filter->keeps_labels)
    return bl_fail(error, BL_ERROR_USAGE, "Filter labels either with = or with !=, not with both.");
  filter->keeps_labels = keeps;
  add_all(&filter->labels, labels);
  return g_strv_length(filter->labels) <= MOST_LABELS / 2 ||
         bl_fail(error, BL_ERROR_USAGE, "A filter can name %d labels at most.", MOST_LABELS / 2);
}

static bool read_condition(BlFilter *filter, const char *condition, GError **error) {
  g_autofree char *valid = g_utf8_make_valid(condition, -1);
  g_auto(GStrv) parts =
      g_regex_split_simple("^\\s*(?|(kind|label|message|process)\\s*(!?=)=?|(size)\\s*([<>]=?))\\s*(?=\\S)",
                           valid, G_REGEX_CASELESS, 0);
  if (g_strv_length(parts) != 4)
    return bl_fail(
        error, BL_ERROR_USAGE,
        "“%s” is not a filter: write kind, label, message or process with = or !=, or size with < or >.",
        valid);
  g_auto(GStrv) values = bl_settings_split((char *[]){parts[3], NULL});
  bool keeps = *parts[2] == '=';
  switch (g_ascii_tolower(*parts[1])) {
  case 'k':
    return read_kinds(filter, values, keeps, error);
  case 's':
    return read_size(filter, parts[2], parts[3], error);
  case 'm':
    g_string_append_printf(filter->messages, "%s{%s,", filter->messages->len ? "," : "",
                           keeps ? "true" : "false");
    return bl_match_put_message(filter->messages, valid, valid + strlen(valid) - strlen(parts[3]), error) &&
           g_string_append_c(filter->messages, '}');
  case 'l':
    return read_labels(filter, values, keeps, error);
  default:
    add_all(keeps ? &filter->processes : &filter->other_processes, values);
    return true;
  }
}

bool bl_filter_read(BlFilter *filter, char **conditions, GError **error) {
  *filter = (BlFilter){.labels = g_new0(char *, 1),
                       .messages = g_string_new(NULL),
                       .processes = g_new0(char *, 1),
                       .other_processes = g_new0(char *, 1),
                       .max_bytes = BL_TIME_MAX};
  for (; conditions && *conditions; conditions++)
    if (!read_condition(filter, *conditions, error))
      return false;
  return true;
}

bool bl_filter_drops(const BlFilter *filter, const char *kind) {
  for (guint i = 0; kinds[i]; i++)
    if (g_str_equal(kinds[i], kind))
      return filter->dropped_kinds & 1U << i;
  return false;
}

void bl_filter_put(const BlFilter *filter, GString *terms) {
  g_string_append(terms, "dropped_kinds => [none");
  for (guint kind = 0; kinds[kind]; kind++)
    if (bl_filter_drops(filter, kinds[kind]))
      g_string_append_printf(terms, ",'%s'", kinds[kind]);
  g_string_append_printf(terms, "], message_filters => [%s], labels => ", filter->messages->str);
  bl_settings_put_names(terms, filter->labels);
  g_string_append_printf(terms,
                         ", keeps_labels => %s, min_message => %" PRId64 ", max_message => %" PRId64 ",\n",
                         filter->keeps_labels ? "true" : "false", filter->min_bytes, filter->max_bytes);
}
