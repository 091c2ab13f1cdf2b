#include "core/views/flags.h"

#include "core/base/error.h"
#include "core/base/times.h"

typedef struct {
  const BlFlag *flag;
  GString *help; /* of each view that declares it */
  char **texts;
  gboolean is_set;
} Given;

struct BlFlags {
  GPtrArray *given;
  GArray *entries;
};

bool bl_flag_check_count(const char *name, const char *text, GError **error) {
  return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, NULL, NULL) ||
         bl_fail(error, BL_ERROR_USAGE, "--%s must be a whole number, and not negative.", name);
}

bool bl_flag_check_percent(const char *name, const char *text, GError **error) {
  char *end = NULL;
  double percent = g_strtod(text, &end);
  return (*text && !*end && percent >= 0 && percent <= 100) ||
         bl_fail(error, BL_ERROR_USAGE, "--%s must be from 0 to 100.", name);
}

bool bl_flag_check_time(const char *name, const char *text, GError **error) {
  return bl_parse_time(text, &(int64_t){0}, error);
}

static void free_given(gpointer data) {
  Given *given = data;
  g_string_free(given->help, TRUE);
  g_strfreev(given->texts);
  g_free(given);
}

BlFlags *bl_flags_new(void) {
  return g_memdup2(
      &(BlFlags){g_ptr_array_new_with_free_func(free_given), g_array_new(TRUE, TRUE, sizeof(GOptionEntry))},
      sizeof(BlFlags));
}

void bl_flags_free(BlFlags *flags) {
  g_ptr_array_unref(flags->given);
  g_array_unref(flags->entries);
  g_free(flags);
}

static Given *find(const BlFlags *flags, const char *name) {
  for (guint i = 0; i < flags->given->len; i++)
    if (g_str_equal(((Given *)flags->given->pdata[i])->flag->name, name))
      return flags->given->pdata[i];
  return NULL;
}

void bl_flags_declare(BlFlags *flags, const char *view, const BlFlag *declared) {
  g_assert(flags->entries->len == 0);
  for (const BlFlag *flag = declared; flag && flag->name; flag++) {
    Given *given = find(flags, flag->name);
    if (!given) {
      given = g_memdup2(&(Given){.flag = flag, .help = g_string_new(NULL)}, sizeof *given);
      g_ptr_array_add(flags->given, given);
    }
    g_assert(g_strcmp0(given->flag->value, flag->value) == 0 && given->flag->check == flag->check);
    g_autofree char *shared = g_strconcat(": ", flag->help, NULL);
    if (g_str_has_suffix(given->help->str, shared))
      g_string_append_printf(g_string_truncate(given->help, given->help->len - strlen(shared)), ", %s%s",
                             view, shared);
    else
      g_string_append_printf(given->help, "%s%s%s", given->help->len ? "; " : "", view, shared);
  }
}

const GOptionEntry *bl_flags_get_entries(BlFlags *flags) {
  for (guint i = flags->entries->len; i < flags->given->len; i++) {
    Given *given = flags->given->pdata[i];
    const BlFlag *flag = given->flag;
    GOptionEntry entry = {flag->name, .arg = flag->value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
                          .arg_data = flag->value ? (gpointer)&given->texts : (gpointer)&given->is_set,
                          .description = given->help->str, .arg_description = flag->value};
    g_array_append_val(flags->entries, entry);
  }
  return (const GOptionEntry *)flags->entries->data;
}

bool bl_flags_check(const BlFlags *flags, GError **error) {
  for (guint i = 0; i < flags->given->len; i++) {
    const Given *given = flags->given->pdata[i];
    for (char **text = given->texts; given->flag->check && text && *text; text++)
      if (!given->flag->check(given->flag->name, *text, error))
        return false;
  }
  return true;
}

const char *const *bl_flags_get_all(const BlFlags *flags, const char *name) {
  static const char *const none[] = {NULL};
  const Given *given = flags ? find(flags, name) : NULL;
  g_assert(given || !flags);
  return given && given->texts ? (const char *const *)given->texts : none;
}

const char *bl_flags_get(const BlFlags *flags, const char *name) {
  const char *const *text = bl_flags_get_all(flags, name);
  while (text[0] && text[1])
    text++;
  return *text;
}

bool bl_flags_has(const BlFlags *flags, const char *name) {
  return bl_flags_get(flags, name) || (flags && find(flags, name)->is_set);
}

int64_t bl_flags_get_count(const BlFlags *flags, const char *name) {
  return bl_flags_has(flags, name) ? g_ascii_strtoll(bl_flags_get(flags, name), NULL, 10) : 0;
}
