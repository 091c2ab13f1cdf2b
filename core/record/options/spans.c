#include "core/record/options/spans.h"

#include "core/base/error.h"
#include "core/record/options/call-patterns.h"
#include "core/record/options/settings.h"
#include "core/record/span-limits.h"
#include "resources/schema-resource.h"

/* Which of a row's keys there are, and how many words each takes. */
typedef struct {
  const char *name;
  guint most_words;
} Key;

static const Key keys[] = {
    {"event", 1},  {"when", 2},     {"role", 1}, {"name", BL_MOST_NAME_PARTS}, {"id", BL_MOST_NAME_PARTS},
    {"status", 1}, {"duration", 1}, {0}};

/* Each word is a list of atoms, between dots in the file. */
static bool put_words(GString *terms, const char *text, const Key *key) {
  g_autofree char *plain = g_strdup(text ? text : "");
  g_auto(GStrv) words = g_strsplit(g_strdelimit(plain, "\t,;", ' '), " ", -1);
  guint count = 0;
  bool fits = true;
  g_string_append_printf(terms, "%s%s => [", g_str_equal(key->name, "when") ? "only_" : "", key->name);
  for (char **word = words; *word; word++) {
    g_auto(GStrv) atoms = g_strsplit(*word, ".", -1);
    if (!atoms[0])
      continue;
    g_string_append(terms, count++ ? ",[" : "[");
    for (char **atom = atoms; *atom; atom++) {
      fits &= **atom && strlen(*atom) < 256 && atom - atoms < BL_LONGEST_KEY_PATH;
      bl_settings_put_quoted(g_string_append(terms, atom == atoms ? "" : ","), '\'', *atom + (**atom == ':'));
    }
    g_string_append_c(terms, ']');
  }
  g_string_append(terms, "],");
  return fits && count <= key->most_words;
}

static bool put_library(GString *terms, GKeyFile *table, const char *library, GError **error) {
  g_auto(GStrv) given = g_key_file_get_keys(table, library, NULL, NULL);
  for (char **name = given; *name; name++) {
    const Key *key = keys;
    while (key->name && !g_str_equal(key->name, *name))
      key++;
    if (!key->name)
      return bl_fail(error, BL_ERROR_INPUT,
                     "[%s] has the key “%s”; there are event, when, role, name, id, status and duration.",
                     library, *name);
  }
  g_autofree char *role = g_key_file_get_string(table, library, "role", NULL);
  const char *known = bl_settings_choose("role", role ? g_strstrip(role) : NULL,
                                         (const char *[]){"span", "request", "route", "none", NULL}, error);
  if (!known)
    return false;
  g_string_append(terms, "#{");
  for (const Key *key = keys; key->name; key++) {
    g_autofree char *text = g_key_file_get_string(table, library, key->name, NULL);
    if (!g_str_equal(key->name, "role") && !put_words(terms, text, key))
      return bl_fail(error, BL_ERROR_INPUT, "the %s of [%s] takes %s, of up to %d atoms between dots.",
                     key->name, library, bl_format_plural(key->most_words, "word", "words at most").text,
                     BL_LONGEST_KEY_PATH);
  }
  g_string_append_printf(terms, "role => %s},\n", known);
  return g_key_file_has_key(table, library, "event", NULL) ||
         g_key_file_has_key(table, library, "when", NULL) ||
         bl_fail(error, BL_ERROR_INPUT, "[%s] has no event.", library);
}

static bool put_table(GString *terms, GKeyFile *table, GError **error) {
  gsize count = 0;
  g_auto(GStrv) libraries = g_key_file_get_groups(table, &count);
  for (char **library = libraries; *library; library++)
    if (!put_library(terms, table, *library, error))
      return false;
  return count <= BL_MOST_LIBRARIES / 2 ||
         bl_fail(error, BL_ERROR_INPUT, "it has more than %d rows.", BL_MOST_LIBRARIES / 2);
}

static bool put_own_table(GString *terms, const char *given, GError **error) {
  g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "beamline", "libraries.ini", NULL);
  const char *path = given ? given : usual;
  g_autoptr(GKeyFile) table = g_key_file_new();
  g_autoptr(GError) failure = NULL;
  return (!given && !g_file_test(usual, G_FILE_TEST_EXISTS)) ||
         (g_key_file_load_from_file(table, path, G_KEY_FILE_NONE, &failure) &&
          put_table(terms, table, &failure)) ||
         bl_fail(error, BL_ERROR_INPUT, "%s is no table of libraries: %s", path, failure->message);
}

/* The last row takes every other pair of events. */
static bool put_libraries(GString *terms, const BlRecordOptions *options, GError **error) {
  g_autoptr(GBytes) text =
      g_resource_lookup_data(bl_schema_get_resource(), "/org/beamline/Beamline/libraries.ini", 0, NULL);
  g_autoptr(GKeyFile) table = g_key_file_new();
  g_string_append(terms, "libraries => [");
  if (!put_own_table(terms, options->libraries, error) ||
      !g_key_file_load_from_bytes(table, text, G_KEY_FILE_NONE, error) || !put_table(terms, table, error))
    return false;
  g_string_append(terms, "#{event => [], only_when => [], name => [], id => [], status => [], duration => "
                         "[], role => span}],\n");
  return true;
}

GStrv bl_spans_read_probes(const BlRecordOptions *options, GError **error) {
  g_auto(GStrv) marks = bl_settings_split(options->span_probes);
  guint count = g_strv_length(marks);
  bool is_sound = count % 2 == 0 && count <= 2 * BL_MOST_SPAN_SOURCES;
  for (guint i = 0; is_sound && i < count; i++)
    is_sound = strlen(marks[i]) < BL_LONGEST_PROBE_MARK && !g_str_equal(marks[i], marks[i ^ 1]);
  if (!is_sound)
    bl_fail(error, BL_ERROR_USAGE,
            "--span-probes takes START,STOP: two different first arguments, such as 1,2.");
  return is_sound ? g_steal_pointer(&marks) : NULL;
}

bool bl_spans_put(GString *terms, const BlRecordOptions *options, GError **error) {
  g_auto(GStrv) functions = bl_call_patterns_split(options->spans);
  g_autoptr(GString) gates = g_string_new(NULL);
  g_auto(GStrv) marks = bl_spans_read_probes(options, error);
  if (!marks)
    return false;
  if (g_strv_length(functions) > BL_MOST_SPAN_SOURCES)
    return bl_fail(error, BL_ERROR_USAGE, "--span can name %d functions at most.", BL_MOST_SPAN_SOURCES);
  g_string_append(terms, "span_functions => [");
  for (char **function = functions; *function; function++)
    if (!bl_call_patterns_put_function(g_string_append(terms, function == functions ? "" : ","), gates,
                                       "--span", *function, error))
      return false;
  g_string_append_printf(terms, "], span_gates => [%s], span_probes => [", gates->str);
  for (char **mark = marks; *mark; mark++)
    bl_settings_put_binary(g_string_append(terms, mark == marks ? "" : ","), *mark);
  g_string_append(terms, "],\n");
  return put_libraries(terms, options, error);
}
