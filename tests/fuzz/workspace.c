/* A workspace's chunks are compressed and have checksums, so changing its bytes at random would only ever
 * meet those checks. An input is a list of changes to what is inside. */
#include "tests/fuzz/targets.h"

#include "core/export/convert.h"
#include "core/features/registry.h"
#include "tests/support/looks.h"

#include <sqlite3.h>
#include <zstd.h>

typedef struct {
  uint8_t kind;
  uint8_t place;
  uint8_t offset[2];
  uint8_t value;
} Change;

static sqlite3_stmt *ask(sqlite3 *database, char *sql) {
  g_autofree char *owned = sql;
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(database, owned, -1, &statement, NULL);
  return statement;
}

static void change_pack(sqlite3 *database, const Change *change) {
  sqlite3_stmt *row =
      ask(database,
          g_strdup_printf("SELECT id, data FROM packs LIMIT 1 OFFSET %u %% (SELECT count(*) FROM packs)",
                          change->place));
  size_t size =
      sqlite3_step(row) == SQLITE_ROW
          ? ZSTD_getFrameContentSize(sqlite3_column_blob(row, 1), (size_t)sqlite3_column_bytes(row, 1))
          : 0;
  if (size > 0 && size < ZSTD_CONTENTSIZE_ERROR) {
    g_autofree uint8_t *bytes = g_malloc0(size);
    g_autofree uint8_t *packed = g_malloc(ZSTD_compressBound(size));
    ZSTD_decompress(bytes, size, sqlite3_column_blob(row, 1), (size_t)sqlite3_column_bytes(row, 1));
    bytes[(size_t)(change->offset[0] << 8 | change->offset[1]) % size] = change->value;
    sqlite3_stmt *update =
        ask(database, g_strdup_printf("UPDATE packs SET data = ? WHERE id = %d", sqlite3_column_int(row, 0)));
    sqlite3_bind_blob(update, 1, packed, (int)ZSTD_compress(packed, ZSTD_compressBound(size), bytes, size, 1),
                      SQLITE_STATIC);
    sqlite3_step(update);
    sqlite3_finalize(update);
  }
  sqlite3_finalize(row);
}

/* In every row that has the same value there as one of them. */
static void change_cell(sqlite3 *database, const Change *change) {
  static const char *const values[] = {"NULL",
                                       "-1",
                                       "0",
                                       "1",
                                       "2",
                                       "3",
                                       "17",
                                       "300",
                                       "5000",
                                       "2147483647",
                                       "4294967295",
                                       "4611686018427387904",
                                       "9223372036854775807",
                                       "-9223372036854775807",
                                       "1e300",
                                       "''",
                                       "'text'",
                                       "x'ff00'"};
  sqlite3_stmt *column =
      ask(database,
          g_strdup_printf("WITH all_columns AS (SELECT t.name, c.name FROM sqlite_schema t, "
                          "pragma_table_info(t.name) c WHERE t.type = 'table') "
                          "SELECT * FROM all_columns LIMIT 1 OFFSET %u %% (SELECT count(*) FROM all_columns)",
                          change->place));
  g_assert_cmpint(sqlite3_step(column), ==, SQLITE_ROW);
  g_autofree char *sql =
      g_strdup_printf("UPDATE OR REPLACE %1$s SET \"%2$s\" = %3$s WHERE \"%2$s\" IS (SELECT \"%2$s\" FROM "
                      "%1$s LIMIT 1 OFFSET %4$u %% max((SELECT count(*) FROM %1$s), 1))",
                      sqlite3_column_text(column, 0), sqlite3_column_text(column, 1),
                      values[change->value % G_N_ELEMENTS(values)], change->offset[1]);
  sqlite3_finalize(column);
  sqlite3_exec(database, sql, NULL, NULL, NULL);
}

bool fuzz_workspace(GBytes *input, const char *folder) {
  enum { MOST_CHANGES = 24 };
  g_autofree char *fixture =
      g_build_filename(g_getenv("BEAMLINE_SOURCE"), "tests/fixtures/workspaces/format-3.beamline", NULL);
  g_autofree char *path = g_build_filename(folder, "changed.beamline", NULL);
  g_autoptr(GMappedFile) original = g_mapped_file_new(fixture, FALSE, NULL);
  g_assert_true(g_file_set_contents_full(path, g_mapped_file_get_contents(original),
                                         (gssize)g_mapped_file_get_length(original), G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL));
  gsize size = 0;
  const uint8_t *bytes = g_bytes_get_data(input, &size);
  sqlite3 *database = NULL;
  sqlite3_open(path, &database);
  sqlite3_exec(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", NULL, NULL, NULL);
  for (gsize at = 1, count = 0; at + sizeof(Change) <= size && count < MOST_CHANGES;
       at += sizeof(Change), count++)
    (bytes[at] % 4 == 0 ? change_cell : change_pack)(database, (const Change *)(bytes + at));
  sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
  sqlite3_close(database);
  fuzz_look_at(path, size > 0 ? bytes[0] : 0, folder);
  return true;
}

static gconstpointer choose(gconstpointer list, unsigned choice) {
  return ((const gconstpointer *)list)[choice % g_strv_length((char **)list)];
}

void fuzz_look_at(const char *path, unsigned choice, const char *folder) {
  g_autoptr(BlWorkspace) workspace = bl_workspace_open(path, NULL);
  if (!workspace)
    return;
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  test_look_at_report(workspace, reader, choose(bl_all_reports(), choice), folder);
  test_look_at_format(workspace, reader, choose(bl_formats, choice), folder);
  test_look_at_view(workspace, reader, choose(bl_all_views(), choice), folder);
}
