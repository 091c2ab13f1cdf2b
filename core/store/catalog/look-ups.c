/* What a reader fetches by id from the catalog. */
#include "core/store/workspace.h"

#include "core/model/names.h"
#include "core/store/catalog/catalog.h"
#include "core/store/reader-private.h"

const BlActor *bl_reader_get_actor(BlReader *reader, uint64_t id) {
  static const char *const selects[] = {"SELECT * FROM processes WHERE id = ?",
                                        "SELECT * FROM ports WHERE id = ?"};
  if (id == 0 || id > UINT32_MAX)
    return NULL;
  BlActor *actor = g_hash_table_lookup(reader->actors, GUINT_TO_POINTER(id));
  for (size_t table = 0; !actor && table < G_N_ELEMENTS(selects); table++) {
    sqlite3_stmt *row = BL_QUERY(reader->database, selects[table], (int64_t)id);
    if (!bl_database_step(reader->database, row))
      continue;
    actor = g_new0(BlActor, 1);
    actor->is_port = table == 1;
    bl_catalog_read_actor(reader->database, bl_reader_get_recording(reader), row, reader->texts, actor);
    actor->readable_entry = bl_keep_readable(reader->texts, actor->entry);
    g_hash_table_insert(reader->actors, GUINT_TO_POINTER(id), actor);
  }
  return actor;
}

static const char *look_up_text(BlReader *reader, GHashTable *known, const char *sql, uint64_t id) {
  if (id == 0 || id > UINT32_MAX)
    return NULL;
  char *text = g_hash_table_lookup(known, GUINT_TO_POINTER(id));
  if (text)
    return text;
  sqlite3_stmt *row = BL_QUERY(reader->database, sql, (int64_t)id);
  const char *found =
      bl_database_step(reader->database, row) ? bl_column_text(reader->database, row, 0) : NULL;
  if (found) {
    text = g_string_chunk_insert(reader->texts, found);
    g_hash_table_insert(known, GUINT_TO_POINTER(id), text);
  }
  return text;
}

const char *bl_reader_get_function_name(BlReader *reader, uint64_t id) {
  return look_up_text(reader, reader->function_names, "SELECT name FROM functions WHERE id = ?", id);
}

const char *bl_reader_get_label(BlReader *reader, uint64_t id) {
  return look_up_text(reader, reader->labels, "SELECT text FROM labels WHERE id = ?", id);
}

GArray *bl_reader_dup_busiest(BlReader *reader) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  sqlite3_stmt *row =
      BL_QUERY(reader->database, "SELECT process FROM busiest ORDER BY rank LIMIT ?", BL_BUSIEST_KEPT);
  while (bl_database_step(reader->database, row)) {
    uint32_t id = (uint32_t)bl_column_bounded(reader->database, row, 0, UINT32_MAX);
    g_array_append_val(ids, id);
  }
  return ids;
}

GArray *bl_reader_dup_links(BlReader *reader) {
  GArray *links = g_array_new(FALSE, FALSE, sizeof(BlLink));
  sqlite3_stmt *row = bl_database_prepare(reader->database, "SELECT one, other FROM links", NULL, 0);
  while (bl_database_step(reader->database, row)) {
    BlLink link = {(uint32_t)sqlite3_column_int64(row, 0), (uint32_t)sqlite3_column_int64(row, 1)};
    g_array_append_val(links, link);
  }
  return links;
}

BlChart bl_reader_get_chart(BlReader *reader, uint32_t id) {
  sqlite3_stmt *row = BL_QUERY(reader->database, "SELECT node, title FROM charts WHERE id = ?", id);
  const char *title =
      bl_database_step(reader->database, row) ? bl_column_text(reader->database, row, 1) : NULL;
  if (!title)
    return (BlChart){.title = "No such chart"};
  return (BlChart){id, (uint32_t)sqlite3_column_int64(row, 0), g_string_chunk_insert(reader->texts, title)};
}
