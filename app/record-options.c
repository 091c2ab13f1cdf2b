#include "app/record-options.h"

#include "core/base/error.h"

static void add_entries(GOptionContext *context, BlRecordOptions *options, BlRecordCommand command) {
  for (const BlRecordOption *option = bl_record_option_table; option->name; option++) {
    /* As file names, the values keep their bytes whatever the locale. */
    GOptionArg type = option->type == BL_OPTION_SWITCH ? G_OPTION_ARG_NONE
                      : option->type == BL_OPTION_TEXT ? G_OPTION_ARG_FILENAME
                                                       : G_OPTION_ARG_FILENAME_ARRAY;
    GOptionEntry entry = {
        option->name, 0, 0, type, bl_record_options_member(options, option), option->help[command],
        option->value};
    if (entry.description)
      g_option_context_add_main_entries(context, (GOptionEntry[]){entry, {0}}, NULL);
  }
}

bool bl_record_options_parse(BlRecordOptions *options, const BlRecordSyntax *syntax, char **arguments,
                             GError **error) {
  g_autoptr(GOptionContext) context = g_option_context_new(syntax->usage);
  g_option_context_set_summary(context, syntax->summary);
  g_option_context_set_description(context, syntax->details);
  g_option_context_set_strict_posix(context, syntax->command == BL_FOR_RECORD);
  g_option_context_add_main_entries(context, syntax->own_options, NULL);
  add_entries(context, options, syntax->command);
  g_auto(GStrv) rest = g_strdupv(arguments);
  g_autoptr(GError) failure = NULL;
  if (!g_option_context_parse_strv(context, &rest, &failure))
    return bl_fail(error, BL_ERROR_USAGE, "%s.", failure->message);
  options->command = g_strdupv(rest + 1 + (g_strcmp0(rest[1], "--") == 0));
  return true;
}
