#include "core/analysis/search.h"

#include "core/base/error.h"
#include "core/model/definitions.h"

GRegex *bl_search_new(const char *text) {
  g_autofree char *trimmed = g_strstrip(g_utf8_make_valid(text ? text : "", -1));
  g_autofree char *pattern = g_regex_escape_string(trimmed, -1);
  return *trimmed ? g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL) : NULL;
}

bool bl_search_matches(const GRegex *search, const BlActor *actor) {
  const char *const texts[] = {actor->name, actor->entry, actor->label, actor->pid,
                               actor->readable_entry == actor->entry ? NULL : actor->readable_entry};
  for (size_t i = 0; search && i < G_N_ELEMENTS(texts); i++)
    if (texts[i] && g_regex_match(search, texts[i], 0, NULL))
      return true;
  return !search;
}

static bool is_called(const BlActor *actor, const char *word, const char *as_shown) {
  const char *const texts[] = {actor->pid, actor->name ? bl_atom_as_shown(actor->name) : NULL, actor->label,
                               actor->entry, actor->readable_entry};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    if (g_strcmp0(texts[i], word) == 0 || g_strcmp0(texts[i], as_shown) == 0)
      return true;
  return false;
}

bool bl_search_matches_function(const GRegex *search, const BlCodeFunction *function) {
  return g_regex_match(search, function->name, 0, NULL) ||
         (function->title != function->name && g_regex_match(search, function->title, 0, NULL));
}

BlIdSet *bl_search_functions(const GRegex *search, const BlCode *code) {
  BlIdSet *matches = bl_id_set_new();
  for (uint32_t id = 1; id < code->function_limit; id++)
    bl_id_set_put(matches, id, !search || bl_search_matches_function(search, &code->functions[id]));
  return matches;
}

BlIdSet *bl_search_exact(const BlActorList *actor_list, const char *recording_title, const char *const *words,
                         GError **error) {
  g_autoptr(BlIdSet) found = bl_id_set_new();
  for (; *words; words++) {
    g_autofree char *as_shown = bl_name_dup_as_shown(*words);
    bool is_found = false;
    for (uint32_t id = 1; id < actor_list->limit; id++) {
      if (is_called(&actor_list->actors[id], *words, as_shown)) {
        bl_id_set_put(found, id, true);
        is_found = true;
      }
    }
    if (!is_found) {
      bl_fail(error, BL_ERROR_INPUT, "%s has no process “%s”.", recording_title, *words);
      return NULL;
    }
  }
  return g_steal_pointer(&found);
}
