/* Finding processes and functions by what a user types. */
#pragma once

#include "core/base/id-set.h"
#include "core/store/catalog/actor-list.h"
#include "core/store/catalog/code.h"

/* For a search box: NULL for empty text, which matches everything. */
GRegex *bl_search_new(const char *text);

/* Whether the text is part of the actor's pid, name, label or entry point, in any letter case. */
bool bl_search_matches(const GRegex *search, const BlActor *actor);

/* By its exact name or its title. `search` is not NULL. */
bool bl_search_matches_function(const GRegex *search, const BlCodeFunction *function);

/* The functions in whose name the text stands. */
BlIdSet *bl_search_functions(const GRegex *search, const BlCode *code);

/* For --process: everyone whose pid, name, label or entry point is one of `words`. A word that names
 * nobody is an error. */
BlIdSet *bl_search_exact(const BlActorList *actor_list, const char *recording_title, const char *const *words,
                         GError **error);
