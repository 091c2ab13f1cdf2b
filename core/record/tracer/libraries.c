#include "core/record/tracer/libraries.h"

static Library libraries[BL_MOST_LIBRARIES];
static int n_libraries;

bool key_path_read(ErlNifEnv *env, Term list, KeyPath *path) {
  path->length = 0;
  for (Term atom = 0; enif_get_list_cell(env, list, &atom, &list); path->atoms[path->length++] = atom)
    if (path->length == BL_LONGEST_KEY_PATH || !enif_is_atom(env, atom))
      return false;
  return path->length > 0;
}

Term key_path_follow(ErlNifEnv *env, Term map, const KeyPath *path) {
  for (int i = 0; i < path->length; i++)
    if (!enif_get_map_value(env, map, path->atoms[i], &map))
      return 0;
  return map;
}

static KeyPaths read_paths(ErlNifEnv *env, Term row, const char *key) {
  KeyPaths paths = {0};
  for (Term list = setting(env, row, key), path = 0;
       paths.count < BL_MOST_NAME_PARTS && enif_get_list_cell(env, list, &path, &list);)
    paths.count += key_path_read(env, path, &paths.of[paths.count]);
  return paths;
}

void libraries_read(ErlNifEnv *env, Term rows) {
  n_libraries = 0;
  for (Term row = 0; n_libraries < BL_MOST_LIBRARIES && enif_get_list_cell(env, rows, &row, &rows);)
    libraries[n_libraries++] = (Library){read_paths(env, row, "event"),  read_paths(env, row, "only_when"),
                                         read_paths(env, row, "name"),   read_paths(env, row, "id"),
                                         read_paths(env, row, "status"), read_paths(env, row, "duration"),
                                         setting(env, row, "role"),      0};
}

static bool fits(ErlNifEnv *env, const Library *library, const KeyPath *event, Term metadata) {
  const KeyPath *start = &library->event.of[0];
  for (int i = 0; i < start->length; i++)
    if (i == event->length || start->atoms[i] != event->atoms[i])
      return false;
  return library->when.count == 0 ||
         key_path_follow(env, metadata, &library->when.of[0]) == library->when.of[1].atoms[0];
}

Library *libraries_find(ErlNifEnv *env, const KeyPath *event, Term metadata, bool is_an_end) {
  for (Library *library = libraries; library < libraries + n_libraries; library++)
    if (is_an_end == (library->duration.count == 0) && fits(env, library, event, metadata))
      return library;
  return NULL;
}
