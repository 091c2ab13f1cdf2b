#include "core/store/catalog/actor-list.h"

#include "core/model/names.h"
#include "core/store/catalog/catalog.h"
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

static bool read_table(BlReader *reader, BlActorList *actor_list, const char *sql, bool are_ports) {
  sqlite3_stmt *row = bl_database_prepare(reader->database, sql, NULL, 0);
  while (bl_reader_is_ok(reader) && bl_database_step(reader->database, row)) {
    BlActor actor = {.is_port = are_ports};
    bl_catalog_read_actor(reader->database, bl_reader_get_recording(reader), row, actor_list->texts, &actor);
    if (actor.id == 0 || actor_list->actors[actor.id].id != 0)
      return false;
    actor_list->actors[actor.id] = actor;
  }
  return bl_reader_is_ok(reader);
}

/* Many processes share an entry point, which is then one pointer. */
static void finish_actors(BlActorList *actor_list) {
  g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
  for (BlActor *actor = actor_list->actors + 1; actor < actor_list->actors + actor_list->limit; actor++) {
    const BlActor *first = actor->entry ? g_hash_table_lookup(firsts, actor->entry) : NULL;
    bool is_plain = !actor->name && !actor->is_port;
    actor->readable_entry = first ? first->readable_entry : bl_keep_readable(actor_list->texts, actor->entry);
    if (!first && actor->entry && is_plain)
      g_hash_table_insert(firsts, (gpointer)actor->entry, actor);
    bool is_of_the_vm =
        first && is_plain ? bl_id_set_has(actor_list->of_the_vm, first->id) : bl_actor_is_of_the_vm(actor);
    if (is_of_the_vm || (bl_actor_title(actor) == actor->pid && is_plain &&
                         bl_id_set_has(actor_list->of_the_vm, actor->parent)))
      bl_id_set_put(actor_list->of_the_vm, actor->id, true);
  }
}

BlActorList *bl_actor_list_load(BlReader *reader) {
  BlActorList *actor_list = g_atomic_rc_box_new0(BlActorList);
  actor_list->texts = g_string_chunk_new(1 << 16);
  uint32_t count = 0;
  bool is_whole = count_actors(reader, &count);
  actor_list->actors = g_new0(BlActor, is_whole ? count + 1 : 1);
  is_whole = is_whole && read_table(reader, actor_list, "SELECT * FROM processes", false) &&
             read_table(reader, actor_list, "SELECT * FROM ports", true);
  if (!is_whole)
    bl_database_fail(reader->database, "its list of processes is not whole");
  actor_list->limit = is_whole ? count + 1 : 1;
  actor_list->of_the_vm = bl_id_set_new();
  finish_actors(actor_list);
  return actor_list;
}

BlActorList *bl_actor_list_ref(BlActorList *actor_list) {
  return g_atomic_rc_box_acquire(actor_list);
}

static void clear_actor_list(gpointer data) {
  BlActorList *actor_list = data;
  g_free(actor_list->actors);
  bl_id_set_unref(actor_list->of_the_vm);
  g_string_chunk_free(actor_list->texts);
}

void bl_actor_list_unref(BlActorList *actor_list) {
  g_atomic_rc_box_release_full(actor_list, clear_actor_list);
}
