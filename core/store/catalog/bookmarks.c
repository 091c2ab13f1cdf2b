#include "core/store/catalog/bookmarks.h"

#include "core/base/error.h"
#include "core/store/reader-private.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

/* A reader keeps a writer out for as long as its job lasts. */
enum { WAIT_US = 20000, MOST_WAITS = 250 };

void bl_bookmark_clear(BlBookmark *bookmark) {
  g_free(bookmark->node);
  g_free(bookmark->pid);
  g_free(bookmark->note);
}

/* It is named by what was recorded, so it follows traces that are moved or read from a pipe. */
static char *dup_side_path(const BlWorkspace *workspace) {
  g_autofree char *key = g_strconcat(workspace->fingerprint, "\n", workspace->home, NULL);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
  return g_strdup_printf("%s/beamline/bookmarks/%.32s.sqlite", g_get_user_data_dir(), digest);
}

/* The file may have been removed, or replaced by another recording. */
static bool has_home(const BlWorkspace *workspace) {
  g_autoptr(BlDatabase) database =
      workspace->home ? bl_database_open(workspace->home, workspace->home, false) : NULL;
  g_autofree char *fingerprint = database ? bl_database_dup_fingerprint(database) : NULL;
  return database && !database->error && g_str_equal(fingerprint, workspace->fingerprint);
}

static char *dup_column(BlDatabase *database, sqlite3_stmt *row, int column) {
  const char *text = bl_column_text(database, row, column);
  return text ? g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), BL_LONGEST_NOTE)) : NULL;
}

static void forget(GArray *bookmarks, int64_t id) {
  for (guint i = bookmarks->len; i-- > 0;)
    if (g_array_index(bookmarks, BlBookmark, i).id == id)
      g_array_remove_index(bookmarks, i);
}

/* A row with no note stands for one that was removed from a file that could not be written. */
static bool read_file(const char *path, GArray *bookmarks, GError **error) {
  g_autoptr(BlDatabase) database = bl_database_open(path, path, false);
  sqlite3_stmt *row =
      bl_database_has_table(database, "bookmarks")
          ? BL_QUERY(database, "SELECT id, from_ns, to_ns, node, pid, note FROM bookmarks LIMIT ?",
                     INT64_C(4) * BL_MOST_BOOKMARKS)
          : NULL;
  while (row && bl_database_step(database, row)) {
    BlBookmark bookmark = {sqlite3_column_int64(row, 0),
                           {bl_column_figure(database, row, 1), bl_column_figure(database, row, 2)},
                           dup_column(database, row, 3),
                           dup_column(database, row, 4),
                           dup_column(database, row, 5)};
    bookmark.span.to_ns = MAX(bookmark.span.from_ns, bookmark.span.to_ns);
    forget(bookmarks, bookmark.id);
    if (bookmark.note)
      g_array_append_val(bookmarks, bookmark);
    else
      bl_bookmark_clear(&bookmark);
  }
  return bl_database_check(database, error);
}

static int compare_bookmarks(gconstpointer first, gconstpointer second) {
  const BlBookmark *a = first;
  const BlBookmark *b = second;
  return a->span.from_ns != b->span.from_ns ? BL_COMPARE(a->span.from_ns, b->span.from_ns)
                                            : BL_COMPARE(a->id, b->id);
}

GArray *bl_bookmarks_read(BlWorkspace *workspace, GError **error) {
  g_autoptr(GArray) bookmarks = g_array_new(FALSE, FALSE, sizeof(BlBookmark));
  g_array_set_clear_func(bookmarks, (GDestroyNotify)bl_bookmark_clear);
  g_autofree char *side = dup_side_path(workspace);
  if ((has_home(workspace) && !read_file(workspace->home, bookmarks, error)) ||
      (g_file_test(side, G_FILE_TEST_EXISTS) && !read_file(side, bookmarks, error)))
    return NULL;
  g_array_sort(bookmarks, compare_bookmarks);
  return g_steal_pointer(&bookmarks);
}

/* A writer that waited inside SQLite would keep new readers out meanwhile, and so stall the window. */
static void begin(BlDatabase *database) {
  for (int waits = 0; !database->error; waits++) {
    int status = sqlite3_exec(database->handle, "BEGIN EXCLUSIVE", NULL, NULL, NULL);
    if (status == SQLITE_OK)
      break;
    if (status != SQLITE_BUSY || waits == MOST_WAITS)
      bl_database_fail(database, sqlite3_errstr(status));
    g_usleep(WAIT_US);
  }
  bl_database_execute(database,
                      "CREATE TABLE IF NOT EXISTS bookmarks (id INTEGER PRIMARY KEY, from_ns INTEGER, "
                      "to_ns INTEGER, node TEXT, pid TEXT, note TEXT)");
}

static void insert(BlDatabase *database, const BlBookmark *bookmark) {
  sqlite3_stmt *row =
      BL_QUERY(database, "INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?)", bookmark->id);
  bl_bind_figure(row, 2, bookmark->span.from_ns);
  bl_bind_figure(row, 3, bookmark->span.from_ns == BL_UNKNOWN ? BL_UNKNOWN : bookmark->span.to_ns);
  bl_bind_text(row, 4, bookmark->node);
  bl_bind_text(row, 5, bookmark->pid);
  bl_bind_text(row, 6, bookmark->note);
  bl_database_step(database, row);
}

static bool write_one(const char *path, const BlBookmark *bookmark, bool deletes, GError **error) {
  g_autoptr(BlDatabase) database = bl_database_open_in_place(path, path);
  begin(database);
  if (deletes)
    bl_database_step(database, BL_QUERY(database, "DELETE FROM bookmarks WHERE id = ?", bookmark->id));
  else
    insert(database, bookmark);
  bl_database_commit(database);
  return bl_database_check(database, error);
}

static bool create(const char *path, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);
  int descriptor =
      g_mkdir_with_parents(folder, 0700) == 0 ? g_open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600) : -1;
  return descriptor >= 0 ? g_close(descriptor, error) : bl_fail_to_write(error, path, g_strerror(errno));
}

static bool change(BlWorkspace *workspace, const BlBookmark *bookmark, GError **error) {
  g_autofree char *side = dup_side_path(workspace);
  if (has_home(workspace) && write_one(workspace->home, bookmark, !bookmark->note, NULL))
    return !g_file_test(side, G_FILE_TEST_EXISTS) || write_one(side, bookmark, true, error);
  return create(side, error) && write_one(side, bookmark, !bookmark->note && !workspace->home, error);
}

bool bl_bookmarks_put(BlWorkspace *workspace, const BlBookmark *bookmark, GError **error) {
  if (!g_utf8_validate(bookmark->note, -1, NULL) || g_utf8_strlen(bookmark->note, -1) > BL_LONGEST_NOTE)
    return bl_fail(error, BL_ERROR_USAGE, "A note is UTF-8 text of up to %d characters.", BL_LONGEST_NOTE);
  g_autoptr(GArray) all = bl_bookmarks_read(workspace, error);
  if (all && all->len >= BL_MOST_BOOKMARKS && !bookmark->id)
    return bl_fail(error, BL_ERROR_OUTPUT, "%s already has %d bookmarks, which is the most.",
                   bl_workspace_get_name(workspace), BL_MOST_BOOKMARKS);
  BlBookmark stamped = *bookmark;
  stamped.id = bookmark->id ? bookmark->id : g_get_real_time();
  return all && change(workspace, &stamped, error);
}

bool bl_bookmarks_remove(BlWorkspace *workspace, int64_t id, GError **error) {
  return change(workspace, &(BlBookmark){.id = id}, error);
}

bool bl_bookmarks_copy(BlWorkspace *workspace, const char *path, const char *name, GError **error) {
  g_autoptr(GArray) bookmarks = bl_bookmarks_read(workspace, error);
  g_autoptr(BlDatabase) database = bookmarks ? bl_database_open_in_place(path, name) : NULL;
  if (!database)
    return false;
  /* With its home gone, what the copy holds is all that is left of those. */
  bool is_whole = !workspace->home || has_home(workspace);
  if (bookmarks->len > 0 || (is_whole && bl_database_has_table(database, "bookmarks"))) {
    g_hash_table_remove_all(database->statements);
    begin(database);
    if (is_whole)
      bl_database_execute(database, "DELETE FROM bookmarks");
    for (guint i = 0; i < bookmarks->len; i++)
      insert(database, &g_array_index(bookmarks, BlBookmark, i));
    bl_database_commit(database);
  }
  return bl_database_check(database, error);
}

uint32_t bl_bookmark_find_process(BlReader *reader, const BlBookmark *bookmark) {
  sqlite3_stmt *row = bl_database_prepare(
      reader->database,
      "SELECT id FROM (SELECT id, node, pid FROM processes UNION ALL SELECT id, node, port FROM ports) "
      "WHERE pid = ?1 AND node IN (SELECT id FROM nodes WHERE name = ?2)",
      NULL, 0);
  bl_bind_text(row, 1, bookmark->pid);
  bl_bind_text(row, 2, bookmark->node);
  return bookmark->pid && bl_database_step(reader->database, row)
             ? (uint32_t)bl_column_bounded(reader->database, row, 0, UINT32_MAX)
             : 0;
}
