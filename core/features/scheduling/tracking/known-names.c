#include "core/features/scheduling/tracking/known-names.h"

BlKnownNames *bl_known_names_new(void) {
  BlKnownNames *names = g_new(BlKnownNames, 1);
  *names = (BlKnownNames){bl_id_set_new(), bl_id_set_new(), bl_id_set_new()};
  return names;
}

void bl_known_names_free(BlKnownNames *names) {
  bl_id_set_unref(names->sleeps);
  bl_id_set_unref(names->sends);
  bl_id_set_unref(names->port_results);
  g_free(names);
}

static bool has_any_prefix(const char *name, const char *const *prefixes) {
  while (*prefixes && !g_str_has_prefix(name, *prefixes))
    prefixes++;
  return *prefixes != NULL;
}

void bl_known_names_see_function(BlKnownNames *names, uint32_t id, const char *name) {
  if (has_any_prefix(name, (const char *[]){"timer:sleep/", "Process.sleep/", NULL}))
    bl_id_set_put(names->sleeps, id, true);
  if (has_any_prefix(name, (const char *[]){"erlang:bif_return_trap/", "erlang:send/", "erlang:!/",
                                            "erlang:dsend", "erts_internal:dsend", NULL}))
    bl_id_set_put(names->sends, id, true);
}

void bl_known_names_see_label(BlKnownNames *names, uint32_t id, const char *label) {
  if (g_str_equal(label, "{_,{control,_}}") || g_str_equal(label, "{_,{call,_}}"))
    bl_id_set_put(names->port_results, id, true);
}
