/* Runs a subcommand, or else opens the window. Only the window starts GTK. */
#include "app/command.h"

#include "core/base/error.h"
#include "ui/application.h"

#include <locale.h>
#include <stdio.h>

static const struct {
  const char *name;
  bool (*run)(char **arguments, GError **error);
} commands[] = {
    {"import", bl_command_import},
    {"report", bl_command_report},
    {"export", bl_command_export},
};

static const char usage[] =
    "Beamline shows where an Erlang or Elixir system loses concurrency.\n"
    "\n"
    "Usage:\n"
    "  beamline [INPUT...]                        open the window\n"
    "  beamline import INPUT... -o FILE.beamline  keep traces as a workspace\n"
    "  beamline report TABLE INPUT...             print figures as text, JSON or CSV\n"
    "  beamline export VIEW INPUT... -o FILE      draw a PNG, SVG or PDF\n"
    "  beamline COMMAND --help\n"
    "  beamline --version\n"
    "\n"
    "INPUT is a workspace, trace files, a folder or archive of them, or - for standard input.\n"
    "\n"
    "Examples:\n"
    "  beamline run.trc\n"
    "  beamline report processes run.trc --json\n"
    "  beamline export timeline run.trc -o run.png\n";

static int report_failure(const GError *error) {
  bool is_usage = g_error_matches(error, BL_ERROR, BL_ERROR_USAGE);
  g_autofree char *hint = is_usage ? g_strdup_printf(" See “%s --help”.", g_get_prgname()) : NULL;
  g_autofree char *message = g_strconcat(error->message, hint, NULL);
  bl_command_complain("", message);
  return is_usage ? BL_EXIT_USAGE : BL_EXIT_UNUSABLE;
}

/* A bare word that names no file is more likely a mistyped command. */
static bool check_inputs(char **inputs, GError **error) {
  if (inputs[0] && g_regex_match_simple("^[a-z]+$", inputs[0], G_REGEX_RAW, 0) &&
      !g_file_test(inputs[0], G_FILE_TEST_EXISTS))
    return bl_fail(error, BL_ERROR_USAGE, "“%s” is neither a command nor a file.", inputs[0]);
  for (char **input = inputs; *input; input++)
    if (input[0][0] == '-' && input[0][1])
      return bl_fail(error, BL_ERROR_USAGE, "Unknown option %s.", *input);
  return true;
}

int main(int argc, char **argv) {
  setlocale(LC_ALL, "");
  g_autoptr(GError) error = NULL;
  const char *first = argc > 1 ? argv[1] : "";
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    if (g_str_equal(first, commands[i].name)) {
      g_autofree char *name = g_strconcat("beamline ", first, NULL);
      g_set_prgname(name);
      return commands[i].run(argv + 1, &error) ? BL_EXIT_DONE : report_failure(error);
    }
  }
  g_set_prgname("beamline");
  if (g_strv_contains((const char *const *)argv, "--help") || g_str_equal(first, "-h")) {
    fputs(usage, stdout);
    return BL_EXIT_DONE;
  }
  if (g_str_equal(first, "--version")) {
    puts("beamline " BL_VERSION);
    return BL_EXIT_DONE;
  }
  bool ok = check_inputs(argv + 1, &error) && bl_application_run((const char *const *)argv + 1, &error);
  return ok ? BL_EXIT_DONE : report_failure(error);
}
