/* Runs a subcommand, or else opens the window. It is the start of both programs. */
#include "app/command.h"

#include "core/base/error.h"
#include "core/graph/layout.h"

#include <locale.h>

char **bl_program_arguments;

static const struct {
  const char *name;
  bool (*run)(char **arguments, GError **error);
} commands[] = {
    {"import", bl_command_import},
    {"report", bl_command_report},
    {"export", bl_command_export},
    {"convert", bl_command_convert},
    {"record", bl_command_record},
    {"live", bl_command_live},
    {"top", bl_command_top},
    {"probes", bl_command_probes},
    {"query", bl_command_query},
    {"diff", bl_command_diff},
    {"bookmark", bl_command_bookmark},
    {"migrate", bl_command_migrate},
    {BL_LAYOUT_COMMAND, bl_command_lay_out},
};

static int report_failure(const GError *error) {
  bool is_usage = g_error_matches(error, BL_ERROR, BL_ERROR_USAGE);
  g_autofree char *hint = is_usage ? g_strdup_printf(" See “%s --help”.", g_get_prgname()) : NULL;
  g_autofree char *message = g_strconcat(error->message, hint, NULL);
  bl_command_complain("", message);
  if (g_error_matches(error, BL_ERROR, BL_ERROR_GATE))
    return BL_EXIT_GATE;
  return is_usage ? BL_EXIT_USAGE : BL_EXIT_UNUSABLE;
}

int main(int argc, char **argv) {
  bl_program_arguments = argv;
  setlocale(LC_ALL, "");
  bl_staged_files_sweep();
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
  return bl_command_window(argv, &error) ? BL_EXIT_DONE : report_failure(error);
}
