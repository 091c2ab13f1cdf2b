/* The table of libraries: which of an event's metadata names its span, pairs its ends and tells that it
 * failed. No other key is ever read. */
#pragma once

#include "core/record/span-limits.h"
#include "core/record/tracer/state.h"

typedef struct {
  int length;
  Term atoms[BL_LONGEST_KEY_PATH];
} KeyPath;

typedef struct {
  int count;
  KeyPath of[BL_MOST_NAME_PARTS];
} KeyPaths;

typedef struct {
  KeyPaths event; /* what its name starts with */
  KeyPaths when;  /* a key of its metadata, and the atom that that has to be */
  KeyPaths name;
  KeyPaths id;
  KeyPaths status;
  KeyPaths duration; /* among its measurements, if it is one event for a whole span */
  Term role;
  _Atomic unsigned names; /* that it has given */
} Library;

void libraries_read(ErlNifEnv *env, Term rows);

/* The first row that fits, or NULL. */
Library *libraries_find(ErlNifEnv *env, const KeyPath *event, Term metadata, bool is_an_end);

/* False if the list is longer than a path can be, or holds anything but atoms. */
bool key_path_read(ErlNifEnv *env, Term list, KeyPath *path);

/* What is at that path of nested maps, or 0. */
Term key_path_follow(ErlNifEnv *env, Term map, const KeyPath *path);
