#include "core/load/pipeline.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/importer.h"
#include "core/import/unread.h"
#include "core/ingest/sort/wrap-set.h"
#include "core/load/amend.h"
#include "core/load/file-list.h"
#include "core/store/workspace.h"

enum { PREVIEW_GROWTH = 8 };

/* Further into the input, a preview would hold up the whole for too long. */
#define LARGEST_PREVIEW_SHARE 0.25

typedef struct {
  const BlLoadRequest *request;
  const BlImporter *forced;
  BlIngest *ingest;
  bool must_be_usable; /* of the file being visited */
  bool may_be_empty;
  bool is_command_output; /* of the recorder's --log */
  GPtrArray *skipped;     /* names */
  GPtrArray *logs;        /* BlLog */
  GPtrArray *loose_logs;  /* that were not named */
  GPtrArray *loose_warnings;
  const char *title;
  int64_t shown_events;     /* that the last preview had */
  const BlImporter *latest; /* NULL until a file is recognised */
} Run;

static bool refuse_or_skip(Run *run, BlInput *input, const char *cause, GError **error) {
  if (run->is_command_output)
    return bl_fail(error, BL_ERROR_INPUT, "“%s” printed no table of numbers, so it is left out.",
                   bl_input_name(input));
  if (run->must_be_usable && !bl_input_is_member(input))
    return bl_fail(error, BL_ERROR_INPUT, "%s %s.", bl_input_name(input), cause);
  g_ptr_array_add(run->skipped, g_strdup(bl_input_name(input)));
  return true;
}

static bool import_log(Run *run, const BlImporter *importer, BlInput *input, GError **error) {
  bool is_named = run->must_be_usable && !bl_input_is_member(input);
  bool is_loose = importer->kind == BL_INPUT_LOOSE_LOG && !is_named && !run->is_command_output;
  g_autoptr(BlLog) log = bl_log_new(bl_input_name(input));
  BlImport import = {.input = input,
                     .warnings = is_loose ? run->loose_warnings : run->ingest->warnings,
                     .cancellable = run->request->cancellable,
                     .log = log,
                     .interval_ns = run->request->interval_ns ? run->request->interval_ns : BL_SECOND_NS};
  bl_input_limit_as_log(input);
  if (!importer->import(&import, error))
    return false;
  g_autofree char *lack = g_strconcat("holds no ", importer->content, NULL);
  if (log->records == 0)
    return refuse_or_skip(run, input, lack, error);
  g_ptr_array_add(is_loose ? run->loose_logs : run->logs, g_steal_pointer(&log));
  return true;
}

static void settle_loose_logs(Run *run) {
  bool has_trace = bl_ingest_has_nodes(run->ingest);
  for (guint i = 0; has_trace && i < run->loose_logs->len; i++)
    g_ptr_array_add(run->skipped, g_strdup(((BlLog *)run->loose_logs->pdata[i])->source.name));
  if (has_trace)
    return;
  g_ptr_array_extend_and_steal(run->logs, g_ptr_array_ref(run->loose_logs));
  g_ptr_array_extend_and_steal(run->ingest->warnings, g_ptr_array_ref(run->loose_warnings));
}

/* The trackers need the counts of the whole input. So until it has been read, a listener is shown a workspace
 * of its beginning, each time that it has grown eightfold. */
static void show_beginning(Run *run) {
  const BlLoadRequest *request = run->request;
  int64_t events = run->ingest->input_counts->records;
  if (!request->listener.show ||
      events < MAX((int64_t)run->ingest->budget.snapshot_events, PREVIEW_GROWTH * run->shown_events) ||
      bl_progress_get_share(request->progress) > LARGEST_PREVIEW_SHARE)
    return;
  run->shown_events = events;
  g_autoptr(BlIngest) copy = bl_ingest_copy(run->ingest, NULL);
  g_autoptr(BlBuilder) builder =
      copy ? bl_builder_new(copy, run->title, NULL, request->cancellable, NULL) : NULL;
  g_autoptr(BlWorkspace) preview = builder ? bl_builder_finish(builder, (BlAmendment){0}, NULL) : NULL;
  if (preview)
    request->listener.show(preview, request->listener.data);
}

static bool push(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error) {
  Run *run = sink;
  if (!bl_ingest_push(run->ingest, source, events, count, error))
    return false;
  show_beginning(run);
  return true;
}

static bool import_input(BlInput *input, gpointer data, GError **error) {
  Run *run = data;
  size_t size = 0;
  const uint8_t *head = bl_input_head(input, &size);
  /* A --log command that printed nothing of use does not spoil its recording. */
  run->is_command_output =
      size >= strlen(BL_LOG_TIME_MARK) && memcmp(head, BL_LOG_TIME_MARK, strlen(BL_LOG_TIME_MARK)) == 0;
  run->must_be_usable &= !run->is_command_output;
  if (size == 0 && bl_input_failure(input) && run->must_be_usable && !bl_input_is_member(input))
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", bl_input_name(input),
                   bl_input_failure(input));
  if (size == 0) {
    /* The newest file of a wrap set can be empty, and its number still counts. */
    bl_ingest_add_source(run->ingest, bl_input_name(input));
    return run->may_be_empty || bl_input_is_member(input) || refuse_or_skip(run, input, "is empty", error);
  }
  if (bl_workspace_recognise(head, size))
    return refuse_or_skip(run, input,
                          "is a database: a workspace opens only as a plain file, and named first", error);
  const BlImporter *importer = run->forced ? run->forced : bl_importer_for_content(head, size);
  bool may_be_misread = !run->forced && (!importer || importer->kind != BL_INPUT_EVENTS);
  const char *unread = may_be_misread ? bl_unread_format_name(head, size) : NULL;
  if (unread) {
    g_autofree char *cause = g_strconcat("is ", unread, "; Beamline does not read that", NULL);
    return refuse_or_skip(run, input, cause, error);
  }
  if (!importer) {
    g_autofree char *cause = bl_unread_describe(head, size);
    return refuse_or_skip(run, input, cause, error);
  }
  if (importer->kind != BL_INPUT_EVENTS)
    return import_log(run, importer, input, error);
  if (run->request->base)
    return refuse_or_skip(run, input,
                          "is a trace or a profile, and only logs can be added to a workspace; open it "
                          "together with the other traces",
                          error);
  run->latest = importer;
  g_autoptr(BlLog) log = bl_log_new(bl_input_name(input));
  BlImport import = {.input = input,
                     .source = bl_ingest_add_source(run->ingest, bl_input_name(input)),
                     .definitions = run->ingest->definitions,
                     .warnings = run->ingest->warnings,
                     .cancellable = run->request->cancellable,
                     .emit = push,
                     .sink = run,
                     .log = log};
  bl_input_counts_source(run->ingest->input_counts, import.source)->never_wraps = importer->never_wraps;
  bool ok = importer->import(&import, error);
  if (log->records > 0 || log->series->len > 0)
    g_ptr_array_add(run->logs, g_steal_pointer(&log));
  return ok;
}

static bool *find_wrap_files(const GArray *files) {
  g_autofree const char **names = g_new(const char *, files->len + 1);
  for (guint i = 0; i < files->len; i++)
    names[i] = g_array_index(files, BlListedFile, i).path;
  g_autoptr(GArray) sets = bl_wrap_sets_find(names, files->len);
  bool *is_in_set = g_new0(bool, files->len + 1);
  for (guint i = 0; i < sets->len; i++) {
    const GArray *members = g_array_index(sets, BlWrapSet, i).members;
    for (guint member = 0; member < members->len; member++)
      is_in_set[g_array_index(members, uint32_t, member)] = true;
  }
  return is_in_set;
}

static uint64_t total_size(const GArray *files) {
  uint64_t total = 0;
  for (guint i = 0; i < files->len; i++) {
    if (g_array_index(files, BlListedFile, i).size < 0)
      return 0;
    total += (uint64_t)g_array_index(files, BlListedFile, i).size;
  }
  return total;
}

static bool import_files(Run *run, const GArray *files, GError **error) {
  const BlLoadRequest *request = run->request;
  BlInputVisitor visitor = {import_input,         run, run->ingest->warnings, request->progress,
                            request->cancellable, NULL};
  g_autofree bool *is_in_set = find_wrap_files(files);
  bl_progress_begin(request->progress, BL_PHASE_READING, total_size(files));
  for (guint i = 0; i < files->len; i++) {
    const BlListedFile *file = &g_array_index(files, BlListedFile, i);
    visitor.name = request->names ? request->names[i] : NULL;
    run->must_be_usable = file->is_named;
    run->may_be_empty = is_in_set[i] || !file->is_named;
    g_autoptr(GError) failure = NULL;
    bool is_visited = bl_input_visit(file->path, &visitor, &failure);
    if (is_visited && bl_listed_file_has_changed(file))
      bl_warn(visitor.warnings, "changed", 1,
              "%s changed while it was being read, so this may not be what it holds now.", file->path);
    if (is_visited)
      continue;
    if (run->must_be_usable || !g_error_matches(failure, BL_ERROR, BL_ERROR_INPUT)) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return false;
    }
    bl_warn(visitor.warnings, "damaged", 1, "%s", failure->message);
  }
  return true;
}

/* That they change, and end within a frame, is to be expected. */
static void warn_of_growth(GPtrArray *warnings, const char *title) {
  for (guint i = warnings->len; i-- > 0;)
    if (g_strv_contains((const char *[]){"changed", "truncated", NULL},
                        ((const BlWarning *)warnings->pdata[i])->code))
      g_ptr_array_remove_index(warnings, i);
  bl_warn(warnings, "growing", 1, "%s is still being recorded, and this is what it has so far.", title);
}

static const char *explain_lack(const BlWarning *warning) {
  if (g_str_equal(warning->code, "skipped_lines"))
    return ": its lines cannot be read in that format";
  return g_str_equal(warning->code, "truncated") ? ": it is cut short" : ": it is damaged";
}

static bool check_for_records(const Run *run, GError **error) {
  const char *const *paths = run->request->paths;
  const GPtrArray *warnings = run->ingest->warnings;
  if (bl_ingest_has_nodes(run->ingest) || run->logs->len > 0 || !paths[0])
    return true;
  const char *name = g_str_equal(paths[0], BL_STANDARD_STREAM) ? "Standard input" : paths[0];
  const char *lack = run->latest ? run->latest->content : "Erlang trace file or profile, and no log";
  const char *detail = warnings->len > 0 && run->latest ? explain_lack(warnings->pdata[0]) : "";
  return bl_fail(error, BL_ERROR_INPUT, "%s%s no %s%s.", name,
                 paths[1] ? " and the other inputs hold" : " holds", lack, detail);
}

static BlWorkspace *write_on_base(const Run *run, const char *target, GError **error) {
  const BlLoadRequest *request = run->request;
  g_autoptr(BlStagedFile) file = bl_staged_file_new(target, error);
  g_autoptr(BlRecording) recording =
      file ? bl_workspace_copy(request->base, file, request->cancellable, error) : NULL;
  if (!recording)
    return NULL;
  file->is_database = true;
  bl_warnings_add_all(recording->warnings, run->ingest->warnings);
  g_autoptr(BlDatabase) database = bl_database_open(file->path, file->target, true);
  return bl_amend(database, recording, (BlAmendment){run->logs, request->offsets}, request->cancellable,
                  error) &&
                 bl_staged_file_commit(file, error)
             ? bl_workspace_open(target, error)
             : NULL;
}

static BlWorkspace *write_anew(const Run *run, const char *target, GError **error) {
  const BlLoadRequest *request = run->request;
  g_autoptr(BlBuilder) builder = bl_builder_new(run->ingest, run->title, target, request->cancellable, error);
  if (!builder)
    return NULL;
  bl_builder_listen(builder, request->listener,
                    MAX(run->shown_events, (int64_t)run->ingest->budget.snapshot_events));
  return bl_builder_finish(builder, (BlAmendment){run->logs, request->offsets}, error);
}

BlWorkspace *bl_pipeline_run(const BlLoadRequest *request, const GArray *files, const char *target,
                             GError **error) {
  g_autofree char *title =
      request->title || request->base ? g_strdup(request->title) : bl_file_list_dup_title(request->paths);
  g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func((GDestroyNotify)bl_log_free);
  g_autoptr(GPtrArray) loose_logs = g_ptr_array_new_with_free_func((GDestroyNotify)bl_log_free);
  g_autoptr(GPtrArray) loose_warnings = bl_warnings_new();
  Run run = {.request = request,
             .title = title,
             .skipped = skipped,
             .logs = logs,
             .loose_logs = loose_logs,
             .loose_warnings = loose_warnings};
  if (request->format && !(run.forced = bl_importer_named(request->format))) {
    g_autofree char *names = bl_importer_dup_names();
    bl_fail(error, BL_ERROR_USAGE, "There is no format “%s”; there are: %s.", request->format, names);
    return NULL;
  }
  /* Better to find a target that cannot be written before a long import than after it. */
  g_autoptr(BlStagedFile) trial = bl_staged_file_new(target, error);
  if (!trial)
    return NULL;
  g_autofree char *folder = g_path_get_dirname(target);
  g_autoptr(BlIngest) ingest = run.ingest = bl_ingest_new(
      folder, request->budget.run_events ? request->budget : BL_INGEST_BUDGET, request->progress, error);
  if (!ingest || !import_files(&run, files, error))
    return NULL;
  g_clear_pointer(&trial, bl_staged_file_free);
  settle_loose_logs(&run);
  if (!check_for_records(&run, error))
    return NULL;
  if (request->is_growing)
    warn_of_growth(ingest->warnings, title);
  if (request->limit)
    bl_warn(ingest->warnings, "limit", 1, "%s", request->limit);
  if (skipped->len > 0)
    bl_warn(ingest->warnings, "skipped_files", skipped->len, "%s left out as not being a trace: %s%s.",
            bl_format_plural(skipped->len, "file was", "files were").text, (char *)skipped->pdata[0],
            skipped->len > 1 ? " and others" : "");
  return (request->base ? write_on_base : write_anew)(&run, target, error);
}
