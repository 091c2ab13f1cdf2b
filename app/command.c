#include "app/command.h"

#include "app/terminal-job.h"
#include "core/analysis/search.h"
#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/export/output.h"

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

static bool parse_range(BlOptions *options, GError **error) {
  options->range = BL_SPAN_ALL;
  if ((options->from && !bl_parse_time(options->from, &options->range.from_ns, error)) ||
      (options->to && !bl_parse_time(options->to, &options->range.to_ns, error)))
    return false;
  return options->range.from_ns <= options->range.to_ns ||
         bl_fail(error, BL_ERROR_USAGE, "--from is later than --to.");
}

/* vmstat's own interval is a bare number of seconds. */
static bool parse_interval(BlOptions *options, GError **error) {
  if (!options->interval)
    return true;
  bool is_bare = !options->interval[strspn(options->interval, "0123456789.")];
  g_autofree char *time = g_strconcat(options->interval, is_bare ? "s" : "", NULL);
  return bl_parse_time(time, &options->interval_ns, error) &&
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
      {"from", 0, 0, G_OPTION_ARG_FILENAME, &options->from, "Start of the range, such as 1.5s, 250ms or 40us",
       "TIME"},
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

typedef struct {
  BlLoadRequest request;
  const char *target;
  BlWorkspace *workspace;
  GError **error;
} Loading;

static void load(gpointer data, BlProgress *progress, GCancellable *cancellable) {
  Loading *loading = data;
  loading->request.progress = progress;
  loading->request.cancellable = cancellable;
  loading->workspace = loading->target ? bl_load_import(&loading->request, loading->target, loading->error)
                                       : bl_load_open(&loading->request, loading->error);
}

BlWorkspace *bl_command_load(const BlOptions *options, char **inputs, const char *target, GError **error) {
  Loading loading = {bl_options_request(options, inputs), target, NULL, error};
  if (!inputs[0]) {
    bl_fail(error, BL_ERROR_USAGE,
            "Name an input: trace files, a folder, a workspace, or - for standard input.");
    return NULL;
  }
  if (options->output && !bl_load_check_output(loading.request.paths, options->output, error))
    return NULL;
  bl_terminal_job_run(load, &loading);
  if (loading.workspace)
    bl_command_print_warnings(loading.workspace);
  return loading.workspace;
}

void bl_command_print_warnings(const BlWorkspace *workspace) {
  const GPtrArray *warnings = bl_workspace_get_recording(workspace)->warnings;
  for (guint i = 0; i < warnings->len; i++)
    bl_command_complain("warning: ", ((const BlWarning *)warnings->pdata[i])->message);
}

bool bl_command_resolve(const BlOptions *options, BlReader *reader, const BlRoster *roster, BlIdSet **chosen,
                        GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (!bl_reader_check(reader, error))
    return false;
  if ((options->from || options->to) && !bl_recording_is_timed(recording))
    return bl_fail(error, BL_ERROR_INPUT, "%s has no time axis for --from and --to: %s.", recording->title,
                   bl_recording_explain_no_clock(recording));
  if (options->processes)
    *chosen = bl_search_exact(roster, recording->title, (const char *const *)options->processes, error);
  return !options->processes || *chosen;
}

bool bl_command_choose_range(const BlOptions *options, const BlRecording *recording, BlSpan *range,
                             GError **error) {
  *range = bl_span_clip(options->range, bl_recording_axis(recording));
  if (bl_span_length(*range) > 0)
    return true;
  return bl_fail(error, BL_ERROR_INPUT, "%s lasts %s, and none of that lies between --from and --to.",
                 recording->title, bl_format_exact(recording->duration_ns).text);
}

static bool find_profile(const BlRecording *recording, const char *name, uint32_t *index, GError **error) {
  g_autoptr(GString) names = g_string_new(NULL);
  for (*index = 0; *index < recording->profiles->len; ++*index) {
    if (g_ascii_strcasecmp(name, bl_recording_profile(recording, *index)->name) == 0)
      return true;
    g_string_append_printf(names, "%s %s", *index ? "," : "; it has",
                           bl_recording_profile(recording, *index)->name);
  }
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  return bl_fail(error, BL_ERROR_INPUT, "%s has no profile “%s”%s.", recording->title, valid, names->str);
}

bool bl_command_choose_profile(const BlOptions *options, const BlRecording *recording, BlCodeNeed need,
                               BlProfileOptions *chosen, GError **error) {
  *chosen = (BlProfileOptions){0, options->hides_suspend, options->hides_gc, options->shows_threads};
  if (options->profile && !find_profile(recording, options->profile, &chosen->index, error))
    return false;
  const BlProfile *profile = bl_recording_profile(recording, chosen->index);
  g_autofree char *obstacle = bl_profile_dup_obstacle(recording, chosen->index, need);
  if (!need || obstacle)
    return true;
  g_autofree char *choice =
      g_strdup_printf("%s has %u profiles, and this is “%s”; --profile chooses another.", recording->title,
                      recording->profiles->len, profile->name);
  if (!options->profile && recording->profiles->len > 1)
    bl_command_complain("note: ", choice);
  if (bl_profile_caveat(recording, profile))
    bl_command_complain("note: ", bl_profile_caveat(recording, profile));
  if (profile->shape == BL_SHAPE_GRAPH && (options->hides_suspend || options->hides_gc))
    bl_command_complain("warning: ",
                        "Nothing can be left out of totals that the file gives, so all time is shown.");
  return true;
}

void bl_command_complain(const char *prefix, const char *message) {
  g_autofree char *printable = bl_dup_printable(message);
  fprintf(stderr, "beamline: %s%s\n", prefix, printable);
}
