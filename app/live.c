#include "app/command.h"

#include "app/record-options.h"
#include "ui/application.h"

bool bl_command_live(char **arguments, GError **error) {
  g_auto(BlRecordOptions) options = {0};
  g_autofree char *folder = NULL;
  const GOptionEntry own[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder,
                               "Where a key or a trigger saves the history (here)", "FOLDER"},
                              {0}};
  const BlRecordSyntax syntax = {
      BL_FOR_LIVE, "(--node NAME@HOST... | --via COMMAND... | --pid PID | --follow FILE)",
      "Shows running nodes in the window as they work, on OTP 25 or later.",
      "Examples:\n"
      "  beamline live --node shop@host --node db@host\n"
      "  beamline live --via 'ssh web1' --connected\n"
      "  beamline live --node shop@host --with migrations,traffic --interval 1s\n"
      "  beamline live --node shop@host --mode trace --last 30s --trigger 'mailbox>1000' -o dumps\n",
      own};
  return bl_record_options_parse(&options, &syntax, arguments, error) &&
         bl_application_watch(&options, folder ? folder : ".", error);
}
