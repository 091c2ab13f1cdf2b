#include "app/command.h"

#include "app/terminal-job.h"
#include "core/analysis/search.h"
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/base/warnings.h"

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

BlWorkspace *bl_command_load(BlOptions *options, char **inputs, const char *target, GError **error) {
  Loading loading = {bl_options_request(options, inputs), target, NULL, error};
  if (!inputs[0]) {
    bl_fail(error, BL_ERROR_USAGE,
            "Name an input: trace files, a folder, a workspace, or - for standard input.");
    return NULL;
  }
  if (options->output && !bl_load_check_output(loading.request.paths, options->output, error))
    return NULL;
  bl_terminal_job_run(load, &loading);
  if (loading.workspace &&
      !bl_options_place_range(options, bl_workspace_get_recording(loading.workspace), error))
    g_clear_pointer(&loading.workspace, bl_workspace_unref);
  if (loading.workspace)
    bl_command_print_warnings(loading.workspace);
  return loading.workspace;
}

void bl_command_print_warnings(const BlWorkspace *workspace) {
  const GPtrArray *warnings = bl_workspace_get_recording(workspace)->warnings;
  for (guint i = 0; i < warnings->len; i++)
    bl_command_complain("warning: ", ((const BlWarning *)warnings->pdata[i])->message);
}

bool bl_command_resolve(const BlOptions *options, BlReader *reader, const BlActorList *actor_list,
                        BlIdSet **chosen, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (!bl_reader_check(reader, error))
    return false;
  if ((options->from || options->to) && !bl_recording_is_timed(recording))
    return bl_fail(error, BL_ERROR_INPUT, "%s has no time axis for --from and --to: %s.", recording->title,
                   bl_recording_explain_no_clock(recording));
  if (options->processes)
    *chosen = bl_search_exact(actor_list, recording->title, (const char *const *)options->processes, error);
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
  return bl_fail(error, BL_ERROR_INPUT, "%s has no profile “%s”%s.", recording->title, name, names->str);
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
  if (!options->profile && recording->profiles->len > 1 && !bl_profile_is_sampled_time(profile))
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
