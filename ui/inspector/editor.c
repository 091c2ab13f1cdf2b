#include "ui/inspector/editor.h"

#include "core/base/error.h"
#include "core/base/path.h"

static bool is_among(const char *program, const char *names) {
  g_auto(GStrv) all = g_strsplit(names, " ", 0);
  return g_strv_contains((const char *const *)all, program);
}

/* The words that name a line of a file. Most editors take +LINE. */
static char *dup_place(const char *program, const char *file, int line) {
  if (is_among(program, "code code-insiders code-oss codium cursor"))
    return g_strdup_printf("--goto %s:%d", file, line);
  if (is_among(program, "subl sublime_text zed zeditor hx"))
    return g_strdup_printf("%s:%d", file, line);
  if (is_among(program, "idea idea.sh kate kwrite mousepad"))
    return g_strdup_printf("--line %d %s", line, file);
  return g_strdup_printf("+%d %s", line, file);
}

static char *dup_editor(void) {
  const char *const variables[] = {g_getenv("VISUAL"), g_getenv("EDITOR")};
  for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
    if (variables[i] && *variables[i])
      return g_strdup(variables[i]);
  g_autoptr(GAppInfo) application = g_app_info_get_default_for_type("text/plain", FALSE);
  return application ? g_shell_quote(g_app_info_get_executable(application)) : NULL;
}

bool bl_editor_open(const BlSource *source, GError **error) {
  g_autofree char *editor = dup_editor();
  g_auto(GStrv) words = NULL;
  if (!editor)
    return bl_fail(error, BL_ERROR_USAGE, "No editor is known. Name one in the variable VISUAL.");
  if (!g_shell_parse_argv(editor, NULL, &words, error))
    return false;
  g_autofree char *program = g_path_get_basename(words[0]);
  g_autofree char *path = bl_path_dup_absolute(source->path);
  g_autofree char *file = g_shell_quote(path);
  g_autofree char *place = dup_place(program, file, MAX(source->line, 1));
  g_autoptr(GString) command = g_string_new(NULL);
  g_string_printf(command, "%s %s", editor, place);
  g_string_replace(command, "%", "%%", 0);
  bool needs_terminal =
      is_among(program, "vi vim nvim nano pico hx micro kak joe mg editor") || strstr(editor, " -nw");
  g_autoptr(GAppInfo) application = g_app_info_create_from_commandline(
      command->str, NULL, needs_terminal ? G_APP_INFO_CREATE_NEEDS_TERMINAL : 0, error);
  return application && g_app_info_launch(application, NULL, NULL, error);
}
