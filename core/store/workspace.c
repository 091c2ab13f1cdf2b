#include "core/store/workspace.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/staged-file.h"
#include "core/store/catalog/bookmarks.h"
#include "core/store/catalog/catalog.h"
#include "core/store/reader-private.h"

#include <glib/gstdio.h>
#include <string.h>

/* All connect at once, so that they keep reading one file even if its name is later given to another. */
enum { READERS = 12 };

/* Left idle by a job that takes several, so that the next frame need not wait. */
enum { KEPT_READERS = 2 };

bool bl_workspace_recognise(const uint8_t *head, size_t size) {
  static const char signature[] = "SQLite format 3";
  return size >= sizeof signature && memcmp(head, signature, sizeof signature) == 0;
}

static void free_reader(gpointer data) {
  BlReader *reader = data;
  g_clear_pointer(&reader->chunks, bl_chunk_reader_free);
  bl_database_free(reader->database);
  g_free(reader);
}

static void clear_workspace(gpointer data) {
  BlWorkspace *workspace = data;
  g_clear_pointer(&workspace->recording, bl_recording_free);
  g_clear_pointer(&workspace->code, bl_code_unref);
  g_mutex_clear(&workspace->code_lock);
  g_async_queue_unref(workspace->idle_readers);
  g_clear_pointer(&workspace->base.database, bl_database_free);
  g_free(workspace->disposable_path);
  g_free(workspace->home);
  g_free(workspace->fingerprint);
}

BlWorkspace *bl_workspace_ref(BlWorkspace *workspace) {
  return g_atomic_rc_box_acquire(workspace);
}

void bl_workspace_unref(BlWorkspace *workspace) {
  g_atomic_rc_box_release_full(workspace, clear_workspace);
}

static int64_t read_pragma(BlDatabase *database, const char *sql) {
  sqlite3_stmt *row = bl_database_prepare(database, sql, NULL, 0);
  return bl_database_step(database, row) ? sqlite3_column_int64(row, 0) : 0;
}

static bool check_format(BlDatabase *database, GError **error) {
  int64_t version = read_pragma(database, "PRAGMA user_version");
  int64_t application = read_pragma(database, "PRAGMA application_id");
  if (!bl_database_check(database, error))
    return false;
  if (application != BL_APPLICATION_ID || version < BL_FORMAT_VERSION)
    return bl_fail(error, BL_ERROR_INPUT, "%s is an SQLite database, but not a Beamline workspace.",
                   database->name);
  if (version > BL_FORMAT_VERSION)
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s was saved by a newer version of Beamline (format %" G_GINT64_FORMAT
                   ", and this version reads up to %d).",
                   database->name, version, BL_FORMAT_VERSION);
  return true;
}

static bool read_recording(BlWorkspace *workspace, GError **error) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  if (!check_format(reader->database, error))
    return false;
  workspace->recording = bl_catalog_read_recording(reader->database);
  workspace->fingerprint = bl_database_dup_fingerprint(reader->database);
  return bl_reader_check(reader, error);
}

/* Only a connection that can write undoes what a kill left of a change to the bookmarks. */
static void roll_back(const char *path) {
  g_autofree char *journal = g_strconcat(path, "-journal", NULL);
  g_autoptr(BlDatabase) database =
      g_file_test(journal, G_FILE_TEST_EXISTS) ? bl_database_open_in_place(path, path) : NULL;
  if (database)
    read_pragma(database, "PRAGMA user_version");
}

int64_t bl_workspace_read_format(const char *path) {
  roll_back(path);
  g_autoptr(BlDatabase) database = bl_database_open(path, path, false);
  return read_pragma(database, "PRAGMA application_id") == BL_APPLICATION_ID
             ? read_pragma(database, "PRAGMA user_version")
             : 0;
}

BlWorkspace *bl_workspace_open(const char *path, GError **error) {
  return bl_workspace_open_copy(path, path, error);
}

BlWorkspace *bl_workspace_open_copy(const char *path, const char *name, GError **error) {
  roll_back(path);
  g_autoptr(BlWorkspace) workspace = g_atomic_rc_box_new0(BlWorkspace);
  workspace->idle_readers = g_async_queue_new_full(free_reader);
  g_mutex_init(&workspace->code_lock);
  for (int i = 0; i < READERS; i++) {
    BlReader *reader = g_new0(BlReader, 1);
    reader->database = bl_database_open(path, name, false);
    g_async_queue_push(workspace->idle_readers, reader);
    if (!bl_database_check(reader->database, error))
      return NULL;
  }
  return read_recording(workspace, error) ? g_steal_pointer(&workspace) : NULL;
}

void bl_workspace_set_base(BlWorkspace *workspace, BlChunkBase base) {
  workspace->base = base;
}

bool bl_workspace_is_snapshot(const BlWorkspace *workspace) {
  return workspace->base.database != NULL;
}

void bl_workspace_set_disposable(BlWorkspace *workspace, const char *path) {
  workspace->disposable_path = g_strdup(path);
}

const char *bl_workspace_get_home(const BlWorkspace *workspace) {
  return workspace->home;
}

void bl_workspace_set_home(BlWorkspace *workspace, const char *path) {
  workspace->home = path ? bl_path_dup_absolute(path) : NULL;
}

const char *bl_workspace_get_name(const BlWorkspace *workspace) {
  g_autofree char *name = workspace->home ? g_filename_display_basename(workspace->home) : NULL;
  return name ? g_intern_string(name) : workspace->recording->title;
}

const BlRecording *bl_workspace_get_recording(const BlWorkspace *workspace) {
  return workspace->recording;
}

static bool copy_pages(BlReader *reader, const BlStagedFile *file, GError **error) {
  g_assert(!bl_workspace_is_snapshot(reader->workspace));
  g_autoptr(BlDatabase) copy = bl_database_open(file->path, file->target, true);
  return bl_database_copy(reader->database, copy, reader->cancellable, error);
}

BlRecording *bl_workspace_copy(BlWorkspace *workspace, const BlStagedFile *file, GCancellable *cancellable,
                               GError **error) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, cancellable);
  g_autoptr(BlRecording) recording = bl_catalog_read_recording(reader->database);
  return copy_pages(reader, file, error) && bl_bookmarks_copy(workspace, file->path, file->target, error)
             ? g_steal_pointer(&recording)
             : NULL;
}

bool bl_workspace_save_as(BlWorkspace *workspace, const char *path, GCancellable *cancellable,
                          GError **error) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, cancellable);
  g_autoptr(BlStagedFile) file = bl_staged_file_new(path, error);
  if (!file)
    return false;
  file->is_database = true;
  return copy_pages(reader, file, error) && bl_bookmarks_copy(workspace, file->path, path, error) &&
         bl_staged_file_commit(file, error);
}

static BlReader *lend(BlWorkspace *workspace, BlReader *reader, GCancellable *cancellable) {
  if (!reader->chunks && workspace->recording)
    reader->chunks = bl_chunk_reader_new(reader->database, workspace->base);
  reader->workspace = bl_workspace_ref(workspace);
  reader->cancellable = cancellable;
  reader->texts = g_string_chunk_new(1024);
  reader->actors = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  reader->function_names = g_hash_table_new(NULL, NULL);
  reader->labels = g_hash_table_new(NULL, NULL);
  return reader;
}

BlReader *bl_workspace_borrow(BlWorkspace *workspace, GCancellable *cancellable) {
  return lend(workspace, g_async_queue_pop(workspace->idle_readers), cancellable);
}

BlReader *bl_reader_borrow_another(BlReader *reader) {
  GAsyncQueue *idle = reader->workspace->idle_readers;
  BlReader *another = g_async_queue_length(idle) > KEPT_READERS ? g_async_queue_try_pop(idle) : NULL;
  return another ? lend(reader->workspace, another, reader->cancellable) : NULL;
}

void bl_reader_give_back_another(BlReader *reader, BlReader *another) {
  if (another->database->error && !reader->database->error)
    reader->database->error = g_error_copy(another->database->error);
  bl_reader_give_back(another);
}

void bl_reader_give_back(BlReader *reader) {
  g_autoptr(BlWorkspace) workspace = g_steal_pointer(&reader->workspace);
  /* A statement that was left half read would keep its lock on the file. */
  for (sqlite3_stmt *open = NULL; (open = sqlite3_next_stmt(reader->database->handle, open));)
    sqlite3_reset(open);
  if (workspace->disposable_path && g_error_matches(reader->database->error, BL_ERROR, BL_ERROR_INPUT))
    g_unlink(workspace->disposable_path);
  g_clear_error(&reader->database->error);
  g_string_chunk_free(reader->texts);
  g_hash_table_unref(reader->actors);
  g_hash_table_unref(reader->function_names);
  g_hash_table_unref(reader->labels);
  /* To the front, where its warm caches are used again. */
  g_async_queue_push_front(workspace->idle_readers, reader);
}

const BlRecording *bl_reader_get_recording(const BlReader *reader) {
  return reader->workspace->recording;
}

bool bl_reader_is_ok(BlReader *reader) {
  GError **error = &reader->database->error;
  return !*error && !g_cancellable_set_error_if_cancelled(reader->cancellable, error);
}

bool bl_reader_check(BlReader *reader, GError **error) {
  return bl_reader_is_ok(reader) || bl_database_check(reader->database, error);
}

GCancellable *bl_reader_get_cancellable(const BlReader *reader) {
  return reader->cancellable;
}
