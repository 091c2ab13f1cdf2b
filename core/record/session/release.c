#include "core/record/session/release.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define IS_ONE_OF(word, ...) g_strv_contains((const char *[]){__VA_ARGS__, NULL}, word)

static char *dup_in_folder(const char *folder, const char *path) {
  return folder && !g_path_is_absolute(path) ? g_build_filename(folder, path, NULL) : g_strdup(path);
}

static BlRelease *new_release(BlReleaseKind kind, guint place, char *folder, char *boot) {
  return g_memdup2(&(BlRelease){kind, place, folder, boot}, sizeof(BlRelease));
}

static BlRelease *find_boot_flag(char *const *command, guint program, const char *folder) {
  g_autofree char *name = g_path_get_basename(command[program]);
  if (!IS_ONE_OF(name, "erl", "elixir", "iex") || g_strv_contains((const char *const *)command, "-detached"))
    return NULL;
  for (guint i = program + 1; command[i] && command[i + 1]; i++)
    if (IS_ONE_OF(command[i], "-boot", "--boot"))
      return new_release(BL_RELEASE_ERL, i + 1, NULL, dup_in_folder(folder, command[i + 1]));
  return NULL;
}

static BlRelease *find_mix(const char *releases, const char *text, guint place) {
  g_autofree char *data = g_build_filename(releases, "start_erl.data", NULL);
  g_autofree char *versions = NULL;
  if (!strstr(text, BL_MIX_BOOT_VARIABLE) || !g_file_get_contents(data, &versions, NULL, NULL) ||
      !strchr(versions, ' '))
    return NULL;
  const char *version = g_getenv("RELEASE_VSN");
  const char *chosen = g_getenv(BL_MIX_BOOT_VARIABLE);
  g_autofree char *path =
      g_build_filename(releases, version ? version : g_strstrip(strchr(versions, ' ')), NULL);
  char *folder = realpath(path, NULL);
  return folder ? new_release(BL_RELEASE_MIX, place, folder,
                              g_build_filename(folder, chosen ? chosen : "start", NULL))
                : NULL;
}

/* relx writes the release's name and version into the start script. */
static BlRelease *find_relx(const char *releases, const char *text, guint place) {
  g_autoptr(GRegex) pattern = g_regex_new("^(?:export )?REL_NAME=\"(.+)\"\\nREL_VSN=\"(.+)\"$",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!strstr(text, "console_boot)") || !g_regex_match(pattern, text, 0, &match))
    return NULL;
  g_autofree char *name = g_match_info_fetch(match, 1);
  g_autofree char *version = g_match_info_fetch(match, 2);
  char *folder = g_build_filename(releases, version, NULL);
  g_autofree char *named = g_strconcat(folder, "/", name, ".boot", NULL);
  return new_release(BL_RELEASE_RELX, place, folder,
                     g_build_filename(folder, g_file_test(named, G_FILE_TEST_EXISTS) ? name : "start", NULL));
}

/* ROOT/bin/NAME, with a subcommand that keeps the VM in the foreground. */
static BlRelease *find_start_script(char *const *command, guint program, const char *folder) {
  const char *word = command[program];
  const char *subcommand = command[program + 1];
  bool is_mix = subcommand && IS_ONE_OF(subcommand, "start", "start_iex");
  if (!is_mix && !(subcommand && IS_ONE_OF(subcommand, "foreground", "console")))
    return NULL;
  g_autofree char *named = strchr(word, '/') ? dup_in_folder(folder, word) : g_find_program_in_path(word);
  g_autofree char *script = named ? realpath(named, NULL) : NULL;
  g_autofree char *bin = script ? g_path_get_dirname(script) : NULL;
  g_autofree char *releases = bin ? g_build_filename(bin, "../releases", NULL) : NULL;
  g_autofree char *text = NULL;
  if (!releases || !g_file_test(releases, G_FILE_TEST_IS_DIR) ||
      !g_file_get_contents(script, &text, NULL, NULL))
    return NULL;
  return (is_mix ? find_mix : find_relx)(releases, text, program + 1);
}

/* These run the rest of their words on this machine, with our files in sight. */
static bool is_prefix(const char *word) {
  g_autofree char *name = g_path_get_basename(word);
  return IS_ONE_OF(name, "env", "nice", "ionice", "chrt", "taskset", "numactl", "nohup", "stdbuf", "time",
                   "timeout");
}

/* With these, `env` changes the folder or the variables that choose the script. */
static bool changes_choice(const char *word) {
  return g_regex_match_simple("^(RELEASE_VSN=|" BL_MIX_BOOT_VARIABLE "=|PATH=|-[Ci]|--chdir|--ignore-env|-$)",
                              word, G_REGEX_RAW, 0);
}

BlRelease *bl_release_find(char *const *command, const char *folder) {
  BlRelease *release = NULL;
  guint candidates = is_prefix(command[0]) ? g_strv_length((char **)command) : 1;
  for (guint i = 0; !release && i < candidates && !changes_choice(command[i]); i++)
    if (!(release = find_boot_flag(command, i, folder)))
      release = find_start_script(command, i, folder);
  return release;
}

void bl_release_free(BlRelease *release) {
  g_free(release->folder);
  g_free(release->boot);
  g_free(release);
}

/* Mix takes the name as relative to the release's folder. */
static char *dup_relative_path(const char *from, const char *absolute) {
  GString *path = g_string_new(NULL);
  for (const char *slash = from; (slash = strchr(slash, '/')); slash++)
    g_string_append(path, "../");
  return g_string_free(g_string_append(path, absolute + 1), FALSE);
}

GStrv bl_release_dup_command(const BlRelease *release, char *const *command, const char *boot,
                             char **mix_variable) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (guint i = 0; command[i]; i++) {
    bool is_place = i == release->place;
    /* The subcommand stays among the VM's plain arguments, as it does without us. */
    if (is_place && release->kind == BL_RELEASE_RELX) {
      g_strv_builder_add_many(words, "console_boot", boot, NULL);
      if (g_str_equal(command[i], "foreground"))
        g_strv_builder_add_many(words, "-noinput", "+Bd", "--", NULL);
    }
    g_strv_builder_add(words, is_place && release->kind == BL_RELEASE_ERL ? boot : command[i]);
  }
  *mix_variable = release->kind == BL_RELEASE_MIX ? dup_relative_path(release->folder, boot) : NULL;
  return g_strv_builder_end(words);
}
