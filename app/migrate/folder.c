#include "app/migrate/folder.h"

#include "app/migrate/migrate-resource.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/features/code/call-graph.h"
#include "core/record/options/settings.h"

#include <glib/gstdio.h>

#define RESOURCES "/org/beamline/Beamline/migrate/"

enum { DEEPEST_FOLDER = 64 };

static int compare_texts(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool put_file(const BlMigration *migration, const char *name, GBytes *bytes, GError **error) {
  g_autofree char *path = g_build_filename(migration->path, name, NULL);
  return bytes &&
         g_file_set_contents_full(path, g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "",
                                  (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static GBytes *read_file(const char *path, GError **error) {
  GStatBuf status;
  char *text = NULL;
  gsize size = 0;
  if (g_stat(path, &status) == 0 &&
      (!S_ISREG(status.st_mode) || (size_t)status.st_size > BL_MAX_LINE_BYTES)) {
    bl_fail(error, BL_ERROR_INPUT, "%s is no Erlang source: it is not a plain file of 64 MB or less.", path);
    return NULL;
  }
  return g_file_get_contents(path, &text, &size, error) ? g_bytes_new_take(text, size) : NULL;
}

static GBytes *read_resource(const char *name) {
  g_autofree char *path = g_strconcat(RESOURCES, name, NULL);
  return g_resource_lookup_data(bl_migrate_get_resource(), path, 0, NULL);
}

char *bl_migration_dup_adapters(void) {
  g_auto(GStrv) names =
      g_resource_enumerate_children(bl_migrate_get_resource(), RESOURCES "adapters", 0, NULL);
  for (char **name = names; *name; name++)
    *strrchr(*name, '.') = '\0';
  qsort(names, g_strv_length(names), sizeof *names, compare_texts);
  return g_strjoinv(", ", names);
}

static GBytes *read_adapter(const char *adapter, GError **error) {
  g_autofree char *name =
      g_strconcat("adapters/", adapter, g_str_has_suffix(adapter, ".erl") ? "" : ".erl", NULL);
  if (g_file_test(adapter, G_FILE_TEST_EXISTS))
    return read_file(adapter, error);
  GBytes *shipped = read_resource(name);
  g_autofree char *names = bl_migration_dup_adapters();
  if (!shipped)
    bl_fail(error, BL_ERROR_INPUT, "There is no file %s, and Beamline's own adapters are %s.", adapter,
            names);
  return shipped;
}

/* `known` has the real paths so far, so a file that is reached twice is migrated once. */
static bool add_sources(BlMigration *migration, const char *path, int depth, GHashTable *known,
                        GError **error) {
  char *real = realpath(path, NULL);
  if (real && !g_hash_table_add(known, real))
    return true;
  if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
    if (depth > 0 && (!real || (!g_str_has_suffix(path, ".erl") && !g_str_has_suffix(path, ".hrl"))))
      return true;
    g_ptr_array_add(migration->sources, g_strdup(path));
    g_autofree char *copy = bl_migration_dup_path(migration, migration->sources->len, false);
    g_autoptr(GBytes) bytes = read_file(path, error);
    return put_file(migration, strrchr(copy, '/') + 1, bytes, error);
  }
  g_autoptr(GDir) folder = g_dir_open(path, 0, error);
  g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; folder && depth < DEEPEST_FOLDER && (name = g_dir_read_name(folder));)
    if (*name != '.' && !g_str_equal(name, "_build"))
      g_ptr_array_add(entries, g_build_filename(path, name, NULL));
  g_ptr_array_sort(entries, compare_texts);
  for (guint i = 0; i < entries->len; i++)
    if (!g_file_test(entries->pdata[i], G_FILE_TEST_IS_SYMLINK) &&
        !add_sources(migration, entries->pdata[i], depth + 1, known, error))
      return false;
  return folder != NULL;
}

bool bl_migration_prepare(BlMigration *migration, const char *adapter, char **inputs, GError **error) {
  *migration =
      (BlMigration){g_dir_make_tmp("beamline-migrate-XXXXXX", error), g_ptr_array_new_with_free_func(g_free)};
  g_autoptr(GBytes) text = migration->path ? read_adapter(adapter, error) : NULL;
  g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
  g_auto(GStrv) modules = g_resource_enumerate_children(bl_migrate_get_resource(), RESOURCES, 0, NULL);
  bool is_ready = text && put_file(migration, "adapter", text, error);
  for (char **module = modules; is_ready && *module; module++) {
    g_autoptr(GBytes) beam = g_str_has_suffix(*module, ".beam") ? read_resource(*module) : NULL;
    is_ready = !beam || put_file(migration, *module, beam, error);
  }
  for (char **input = inputs; is_ready && *input; input++)
    is_ready = add_sources(migration, *input, 0, known, error);
  return is_ready && (migration->sources->len > 0 ||
                      bl_fail(error, BL_ERROR_INPUT, "%s holds no .erl or .hrl file.", *inputs));
}

void bl_migration_clear(BlMigration *migration) {
  g_autoptr(GDir) folder = migration->path ? g_dir_open(migration->path, 0, NULL) : NULL;
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *path = g_build_filename(migration->path, name, NULL);
    g_unlink(path);
  }
  if (folder)
    g_rmdir(migration->path);
  g_free(migration->path);
  g_clear_pointer(&migration->sources, g_ptr_array_unref);
}

char *bl_migration_dup_path(const BlMigration *migration, guint number, bool is_new) {
  const char *extension = is_new                                                            ? "new"
                          : g_str_has_suffix(migration->sources->pdata[number - 1], ".hrl") ? "hrl"
                                                                                            : "erl";
  return g_strdup_printf("%s/%u.%s", migration->path, number, extension);
}

static void put_function(GString *terms, const BlCodeFunction *function) {
  bl_settings_put_quoted(g_string_append_c(terms, '{'), '\'', function->module);
  bl_settings_put_quoted(g_string_append_c(terms, ','), '\'', function->function);
  g_string_append_printf(terms, ",%d}", (int)function->arity);
}

static GBytes *list_calls(BlWorkspace *seen, GError **error) {
  g_autoptr(GString) terms = g_string_new(NULL);
  g_autoptr(BlReader) reader = seen ? bl_workspace_borrow(seen, NULL) : NULL;
  for (guint index = 0; seen && index < bl_workspace_get_recording(seen)->profiles->len; index++) {
    g_autoptr(BlCallGraph) graph =
        bl_call_graph_find(reader, &(BlProfileQuery){.range = BL_SPAN_ALL, .options.index = index});
    for (guint i = 0; i < graph->calls->len; i++) {
      const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
      put_function(g_string_append_c(terms, '{'), &graph->code->functions[call->caller]);
      put_function(g_string_append_c(terms, ','), &graph->code->functions[call->function]);
      g_string_append(terms, "}.\n");
    }
  }
  if (seen && bl_reader_check(reader, error) && terms->len == 0)
    bl_fail(error, BL_ERROR_INPUT, "%s has no callers. Record it with --calls and the old module.",
            bl_workspace_get_name(seen));
  return seen && (!bl_reader_is_ok(reader) || terms->len == 0) ? NULL : g_bytes_new(terms->str, terms->len);
}

char *bl_migration_run(const BlMigration *migration, BlWorkspace *seen, GError **error) {
  const char *words[] = {"erl",  "-noinput", "-boot", "no_dot_erlang", "-pa", ".", "-s", "beamline_migrate",
                         "main", NULL};
  g_autoptr(GBytes) calls = list_calls(seen, error);
  g_autoptr(GError) failure = NULL;
  g_autofree char *printed = NULL;
  g_autofree char *path = g_build_filename(migration->path, "notes", NULL);
  char *notes = NULL;
  if (!put_file(migration, "calls", calls, error))
    return NULL;
  if (!g_spawn_sync(migration->path, (char **)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                    NULL, NULL, &printed, NULL, NULL, &failure))
    bl_fail(error, BL_ERROR_INPUT, "Migrating needs erl on this machine. %s.", failure->message);
  else if (!g_file_get_contents(path, &notes, NULL, NULL))
    bl_fail(error, BL_ERROR_INPUT,
            "The helper VM, which has to be of OTP 25 or later, failed and changed nothing: %.600s", printed);
  return notes;
}
