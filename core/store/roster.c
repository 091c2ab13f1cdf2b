#include "core/store/roster.h"

#include "core/store/catalog.h"
#include "core/store/reader-private.h"

/* Counts the rows themselves, since the stated number could claim any amount of memory. */
static bool count_actors(BlReader *reader, uint32_t *count) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  sqlite3_stmt *row = bl_database_prepare(
      reader->database, "SELECT (SELECT count(*) FROM processes), (SELECT count(*) FROM ports)", NULL, 0);
  *count = (uint32_t)(recording->processes + recording->ports);
  return bl_database_step(reader->database, row) && sqlite3_column_int64(row, 0) == recording->processes &&
         sqlite3_column_int64(row, 1) == recording->ports;
}

static bool read_table(BlReader *reader, BlRoster *roster, const char *sql, bool are_ports) {
  sqlite3_stmt *row = bl_database_prepare(reader->database, sql, NULL, 0);
  while (bl_reader_is_ok(reader) && bl_database_step(reader->database, row)) {
    BlActor actor = {.is_port = are_ports};
    bl_catalog_read_actor(reader->database, bl_reader_get_recording(reader), row, roster->texts, &actor);
    if (actor.id == 0 || roster->actors[actor.id].id != 0)
      return false;
    roster->actors[actor.id] = actor;
  }
  return bl_reader_is_ok(reader);
}

BlRoster *bl_roster_load(BlReader *reader) {
  BlRoster *roster = g_atomic_rc_box_new0(BlRoster);
  roster->texts = g_string_chunk_new(1 << 16);
  uint32_t count = 0;
  bool is_whole = count_actors(reader, &count);
  roster->actors = g_new0(BlActor, is_whole ? count + 1 : 1);
  is_whole = is_whole && read_table(reader, roster, "SELECT * FROM processes", false) &&
             read_table(reader, roster, "SELECT * FROM ports", true);
  if (!is_whole)
    bl_database_fail(reader->database, "its list of processes is not whole");
  roster->limit = is_whole ? count + 1 : 1;
  return roster;
}

BlRoster *bl_roster_ref(BlRoster *roster) {
  return g_atomic_rc_box_acquire(roster);
}

static void clear_roster(gpointer data) {
  BlRoster *roster = data;
  g_free(roster->actors);
  g_string_chunk_free(roster->texts);
}

void bl_roster_unref(BlRoster *roster) {
  g_atomic_rc_box_release_full(roster, clear_roster);
}
