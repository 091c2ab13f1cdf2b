#include "app/command.h"

#include "app/migrate/folder.h"
#include "core/base/error.h"

#include <sys/stat.h>

/* Prints them as a compiler does, so that an editor can go to each. */
static bool tell_notes(const BlMigration *migration, char *notes, const char *adapter, const char *seen,
                       GError **error) {
  for (char *text; (text = strsep(&notes, "\n")) && *text;) {
    guint64 number = g_ascii_strtoull(text, &text, 10), line = g_ascii_strtoull(text, &text, 10);
    if (number == 0 && line > 0)
      return bl_fail(error, BL_ERROR_INPUT, "%s:%" G_GUINT64_FORMAT ": the adapter is refused:%s.", adapter,
                     line, text);
    if (number == 0 || number > migration->sources->len)
      g_printerr("%s:%s\n", seen, text);
    else
      g_printerr("%s:%" G_GUINT64_FORMAT ":%s\n", (char *)migration->sources->pdata[number - 1], line, text);
  }
  return true;
}

static bool print_diff(const char *source, const char *before, const char *after, GError **error) {
  const char *words[] = {"diff",    "--text", "--unified", "--label", source,
                         "--label", source,   before,      after,     NULL};
  return g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, error);
}

/* The file keeps its permissions. One that has been edited meanwhile is not overwritten. */
static bool write_source(const char *source, const char *before, const char *after, GError **error) {
  g_autoptr(GMappedFile) read = g_mapped_file_new(before, FALSE, error);
  g_autoptr(GMappedFile) migrated = read ? g_mapped_file_new(after, FALSE, error) : NULL;
  g_autofree char *now = NULL;
  g_autofree char *real = realpath(source, NULL);
  gsize size = 0;
  struct stat status;
  if (!migrated || !g_file_get_contents(source, &now, &size, error))
    return false;
  if (!real || stat(real, &status) != 0 || size != g_mapped_file_get_length(read) ||
      memcmp(now, g_mapped_file_get_contents(read), size) != 0)
    return bl_fail(error, BL_ERROR_INPUT, "%s changed while it was being migrated, so it is left alone.",
                   source);
  return g_file_set_contents_full(real, g_mapped_file_get_contents(migrated),
                                  (gssize)g_mapped_file_get_length(migrated),
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  (int)(status.st_mode & ACCESSPERMS), error) &&
         (chmod(real, status.st_mode & ACCESSPERMS), true);
}

static bool take_changes(const BlMigration *migration, bool writes, GError **error) {
  int64_t changed = 0;
  for (guint number = 1; number <= migration->sources->len; number++) {
    g_autofree char *before = bl_migration_dup_path(migration, number, false);
    g_autofree char *after = bl_migration_dup_path(migration, number, true);
    if (!g_file_test(after, G_FILE_TEST_EXISTS))
      continue;
    if (!(writes ? write_source : print_diff)(migration->sources->pdata[number - 1], before, after, error))
      return false;
    changed++;
  }
  g_autofree char *summary = g_strdup_printf("%s of %s %s.", bl_format_count(changed).text,
                                             bl_format_plural(migration->sources->len, "file", "files").text,
                                             writes ? "changed" : "would change; --write changes them");
  bl_command_complain("", summary);
  return true;
}

bool bl_command_migrate(char **arguments, GError **error) {
  g_autofree char *adapter = NULL;
  g_autofree char *seen = NULL;
  gboolean writes = FALSE;
  g_auto(BlOptions) options = {0};
  const GOptionEntry entries[] = {
      {"adapter", 0, 0, G_OPTION_ARG_FILENAME, &adapter,
       "The module that defines each old function by the new ones", "FILE|NAME"},
      {"write", 0, 0, G_OPTION_ARG_NONE, &writes, "Change the files, in place of printing a diff", NULL},
      {"seen", 0, 0, G_OPTION_ARG_FILENAME, &seen, "Also list the callers that only this recording shows",
       "RECORDING"},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.words, NULL, NULL},
      {0}};
  g_autoptr(GOptionContext) context = g_option_context_new("--adapter FILE|NAME SOURCE...");
  g_autofree char *names = bl_migration_dup_adapters();
  g_autofree char *details = g_strdup_printf("Beamline's own adapters are %s.\n\nExamples:\n"
                                             "  beamline migrate --adapter dict_to_maps src/ include/\n"
                                             "  beamline migrate --adapter my_adapter.erl --write src/\n",
                                             names);
  g_option_context_set_summary(context,
                               "Moves Erlang code from one API to another, and lists what it has to leave.");
  g_option_context_set_description(context, details);
  g_option_context_add_main_entries(context, entries, NULL);
  g_auto(GStrv) copy = g_strdupv(arguments);
  g_autoptr(GError) failure = NULL;
  if (!g_option_context_parse_strv(context, &copy, &failure))
    return bl_fail(error, BL_ERROR_USAGE, "%s.", failure->message);
  if (!adapter || !options.words)
    return bl_fail(error, BL_ERROR_USAGE,
                   "Name an adapter with --adapter, and the files or folders to migrate.");
  g_autoptr(BlWorkspace) recording =
      seen ? bl_command_load(&options, (char *[]){seen, NULL}, NULL, error) : NULL;
  g_auto(BlMigration) migration = {0};
  g_autofree char *notes =
      (!seen || recording) && bl_migration_prepare(&migration, adapter, options.words, error)
          ? bl_migration_run(&migration, recording, error)
          : NULL;
  return notes && tell_notes(&migration, notes, adapter, seen, error) &&
         take_changes(&migration, writes, error);
}
