#include "app/command.h"

#include "core/base/error.h"
#include "core/features/cluster/ring.h"
#include "ui/application.h"

#include <stdio.h>

bool bl_command_window(char **arguments, GError **error) {
  gboolean shows_version = FALSE;
  g_autofree char *topology = NULL;
  g_autofree char *page = NULL;
  const GOptionEntry own[] = {
      {"page", 0, 0, G_OPTION_ARG_STRING, &page, "Open on this page, such as timeline or flame", "NAME"},
      {"topology", 0, 0, G_OPTION_ARG_FILENAME, &topology,
       "Processors, cores and threads, for the Schedulers page", "2x6x2"},
      {"version", 0, 0, G_OPTION_ARG_NONE, &shows_version, "Print the version", NULL},
      {0}};
  const BlSyntax syntax = {
      .usage = "[INPUT...]",
      .summary =
          "Opens the window, which says why an Erlang or Elixir system is slow, grows or does not scale.\n"
          "INPUT is a workspace, traces or logs, a folder or archive of them, or - for standard input.",
      .details =
          "Commands, each with its own --help. Only live needs a display.\n"
          "  beamline live --node NAME@HOST...          watch running nodes\n"
          "  beamline top --node NAME@HOST...           watch them in the terminal\n"
          "  beamline record -o FILE.beamline ...       record a command or running nodes\n"
          "  beamline import INPUT... -o FILE.beamline  keep traces as a workspace\n"
          "  beamline report TABLE INPUT...             print findings or figures as text, JSON or CSV\n"
          "  beamline export VIEW INPUT... -o FILE      draw a PNG, SVG or PDF, or write an HTML report\n"
          "  beamline diff BEFORE AFTER                 compare two recordings\n"
          "  beamline query INPUT... SQL                ask in SQL\n"
          "  beamline bookmark INPUT... --note TEXT     keep a note on a range or a process\n"
          "  beamline convert FORMAT INPUT... -o FILE   write for another tool\n"
          "  beamline probes TOOL                       write a script for bpftrace, SystemTap or DTrace\n"
          "  beamline migrate --adapter FILE SOURCE     move Erlang code from one API to another\n"
          "\nExamples:\n"
          "  beamline run.trc\n"
          "  beamline report findings run.trc\n"
          "  beamline export timeline run.trc -o run.png\n",
      .own_options = own,
  };
  g_auto(BlOptions) options = {0};
  if (!bl_options_parse(&options, &syntax, arguments, error))
    return false;
  if (shows_version)
    return puts("beamline " BL_VERSION) >= 0;
  /* A bare word that names no file is more likely a mistyped command. */
  const char *first = options.words[0];
  if (first && g_regex_match_simple("^[a-z]+$", first, G_REGEX_RAW, 0) &&
      !g_file_test(first, G_FILE_TEST_EXISTS))
    return bl_fail(error, BL_ERROR_USAGE, "“%s” is neither a command nor a file.", first);
  BlLoadRequest request = bl_options_request(&options, options.words);
  return (!topology || bl_topology_parse(topology, &(BlTopology){0}, error)) &&
         bl_application_run(&request, topology, page, error);
}
