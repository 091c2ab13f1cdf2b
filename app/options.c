#include "app/options.h"

#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/times.h"
#include "core/base/units.h"
#include "core/export/output.h"
#include "core/model/origin.h"

void bl_options_clear(BlOptions *options) {
  g_strfreev(options->words);
  g_free(options->format);
  g_free(options->output);
  g_free(options->from);
  g_free(options->to);
  g_strfreev(options->processes);
  g_free(options->profile);
  g_free(options->interval);
  g_strfreev(options->offsets);
}

static bool check_order(const BlOptions *options, GError **error) {
  return options->range.from_ns <= options->range.to_ns ||
         bl_fail(error, BL_ERROR_USAGE, "--from is later than --to.");
}

static bool parse_end(const char *text, int64_t *time_ns, GError **error) {
  return !text || bl_is_time_of_day(text) || bl_parse_time(text, time_ns, error);
}

static bool parse_range(BlOptions *options, GError **error) {
  options->range = BL_SPAN_ALL;
  return parse_end(options->from, &options->range.from_ns, error) &&
         parse_end(options->to, &options->range.to_ns, error) && check_order(options, error);
}

bool bl_options_place_range(BlOptions *options, const BlRecording *recording, GError **error) {
  BlSpan *range = &options->range;
  if (!bl_is_time_of_day(options->from) && !bl_is_time_of_day(options->to))
    return true;
  if ((bl_is_time_of_day(options->from) &&
       !bl_recording_place_time_of_day(recording, options->from, &range->from_ns, error)) ||
      (bl_is_time_of_day(options->to) &&
       !bl_recording_place_time_of_day(recording, options->to, &range->to_ns, error)))
    return false;
  g_autofree char *start = bl_dup_date_time(bl_recording_find_start(recording));
  if (range->from_ns > recording->duration_ns || range->to_ns <= 0)
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s began at %s and lasts %s, and none of that lies between --from and --to.",
                   recording->title, start, bl_format_duration(recording->duration_ns).text);
  range->from_ns = MAX(range->from_ns, 0);
  return check_order(options, error);
}

static bool parse_interval(BlOptions *options, GError **error) {
  if (!options->interval)
    return true;
  return bl_parse_duration(options->interval, &options->interval_ns, error) &&
         (options->interval_ns > 0 || bl_fail(error, BL_ERROR_USAGE, "--interval must be more than 0."));
}

bool bl_options_choose_format(const BlOptions *options, BlTableFormat *format, GError **error) {
  const char *output = bl_options_output(options);
  if (options->as_json || (!options->as_csv && bl_path_has_extension(output, "json")))
    *format = BL_TABLE_JSON;
  else
    *format = options->as_csv || bl_path_has_extension(output, "csv") ? BL_TABLE_CSV : BL_TABLE_TEXT;
  return !options->as_json || !options->as_csv ||
         bl_fail(error, BL_ERROR_USAGE, "Choose one of --json and --csv.");
}

const char *bl_options_output(const BlOptions *options) {
  return options->output ? options->output : BL_STANDARD_STREAM;
}

BlLoadRequest bl_options_request(const BlOptions *options, char **inputs) {
  return (BlLoadRequest){.paths = (const char *const *)inputs,
                         .format = options->format,
                         .interval_ns = options->interval_ns,
                         .offsets = (const char *const *)options->offsets};
}

bool bl_options_parse(BlOptions *options, const BlSyntax *syntax, char **arguments, GError **error) {
  /* As file names, the values keep their bytes whatever the locale. */
  const GOptionEntry common[] = {
      {"format", 0, 0, G_OPTION_ARG_FILENAME, &options->format,
       "Read the inputs as FORMAT, whatever they look like", "FORMAT"},
      {"interval", 0, 0, G_OPTION_ARG_FILENAME, &options->interval,
       "The time between the rows of a log that has none (1s)", "TIME"},
      {"clock-offset", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->offsets,
       "Add TIME, or the estimate for auto, to a node's or a log's clock; repeatable", "NAME=TIME"},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->words, NULL, NULL},
      {0},
  };
  const GOptionEntry output[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, syntax->output, "FILE"}, {0}};
  const GOptionEntry formats[] = {
      {"json", 0, 0, G_OPTION_ARG_NONE, &options->as_json, "Print JSON", NULL},
      {"csv", 0, 0, G_OPTION_ARG_NONE, &options->as_csv, "Print CSV", NULL},
      {0},
  };
  const GOptionEntry range[] = {
      {"from", 0, 0, G_OPTION_ARG_FILENAME, &options->from,
       "Start of the range, such as 1.5s, 250ms or 14:03:05", "TIME"},
      {"to", 0, 0, G_OPTION_ARG_FILENAME, &options->to, "End of the range, which is left out", "TIME"},
      {"process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->processes,
       "Only this pid, name or entry point; repeatable", "PROCESS"},
      {0},
  };
  const GOptionEntry profile[] = {
      {"profile", 0, 0, G_OPTION_ARG_FILENAME, &options->profile,
       "Functions: the kind of event, such as cycles (the first)", "NAME"},
      {"on-scheduler", 0, 0, G_OPTION_ARG_NONE, &options->hides_suspend,
       "Functions: leave out time scheduled out", NULL},
      {"hide-gc", 0, 0, G_OPTION_ARG_NONE, &options->hides_gc, "Functions: leave out garbage collection",
       NULL},
      {"threads", 0, 0, G_OPTION_ARG_NONE, &options->shows_threads,
       "Functions: start each sampled stack with its thread", NULL},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(syntax->usage);
  g_option_context_set_summary(context, syntax->summary);
  g_option_context_set_description(context, syntax->details);
  if (syntax->prints_table)
    g_option_context_add_main_entries(context, formats, NULL);
  g_option_context_add_main_entries(context, syntax->own_options, NULL);
  if (syntax->more_options)
    g_option_context_add_main_entries(context, syntax->more_options, NULL);
  if (syntax->output)
    g_option_context_add_main_entries(context, output, NULL);
  if (syntax->takes_range)
    g_option_context_add_main_entries(context, range, NULL);
  if (syntax->takes_profile)
    g_option_context_add_main_entries(context, profile, NULL);
  g_option_context_add_main_entries(context, common, NULL);
  g_auto(GStrv) copy = g_strdupv(arguments);
  g_autoptr(GError) failure = NULL;
  if (!g_option_context_parse_strv(context, &copy, &failure))
    return bl_fail(error, BL_ERROR_USAGE, "%s.", failure->message);
  if (!options->words)
    options->words = g_new0(char *, 1);
  return parse_range(options, error) && parse_interval(options, error);
}
