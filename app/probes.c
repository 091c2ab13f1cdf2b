#include "app/command.h"

#include "app/record-options.h"
#include "core/base/error.h"
#include "core/base/input.h"
#include "core/export/output.h"
#include "core/record/options/probe-script.h"
#include "core/record/options/settings.h"

bool bl_command_probes(char **arguments, GError **error) {
  g_auto(BlRecordOptions) options = {0};
  g_autofree char *path = NULL;
  g_autofree char *node = NULL;
  const GOptionEntry own[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The script to write (standard output)", "FILE"},
      {"node", 0, 0, G_OPTION_ARG_FILENAME, &node, "The name that the log gives its node", "NAME@HOST"},
      {0}};
  const BlRecordSyntax syntax = {
      BL_FOR_PROBES, "bpftrace|systemtap|dtrace",
      "Writes a script that logs the probes of a VM built with --with-dynamic-trace. Beamline opens its log.",
      "Tools:\n"
      "  bpftrace   on Linux\n"
      "  systemtap  on Linux, with the kernel's headers\n"
      "  dtrace     on FreeBSD, illumos and macOS\n"
      "\nExample:\n"
      "  beamline probes bpftrace --without gc -o run.bt\n"
      "  sudo BPFTRACE_STRLEN=104 bpftrace -p PID run.bt > run.log\n"
      "  beamline run.log\n",
      own};
  if (!bl_record_options_parse(&options, &syntax, arguments, error))
    return false;
  if (g_strv_length(options.command) != 1)
    return bl_fail(error, BL_ERROR_USAGE, "Name one tool: bpftrace, systemtap or dtrace.");
  const char *tool = bl_settings_choose("The tool", options.command[0], bl_probe_tools, error);
  g_autofree char *script = tool ? bl_probe_script_new(tool, &options, node, error) : NULL;
  g_autoptr(BlOutput) output = script ? bl_output_open(path ? path : BL_STANDARD_STREAM, error) : NULL;
  if (output)
    fputs(script, output->stream);
  return output && bl_output_commit(output, error);
}
