#include "core/record/trigger.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/record/settings.h"
#include "core/term/items.h"

typedef struct {
  const char *shape; /* of its name, as a user types it */
  const char *series;
  BlText (*format)(int64_t amount);
} Kind;

static const Kind kinds[] = {
    {"^mailbox(es)?$", "Mailbox of ", bl_format_count},
    {"^run[ _-]?queues?$", "Run queues", bl_format_count},
    {"^memory$", "Memory: total", bl_format_bytes},
};

typedef struct {
  const Kind *kind;
  int64_t limit;
} Trigger;

typedef struct {
  Trigger trigger;
  char *name;
  bool is_over;
} Watched;

struct BlTripwire {
  GArray *triggers;
  GHashTable *watched; /* by the series' number */
};

static bool read_trigger(const char *text, GArray *triggers, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text, ">", 2);
  for (const Kind *kind = kinds; parts[1] && kind < kinds + G_N_ELEMENTS(kinds); kind++) {
    Trigger trigger = {kind, 0};
    if (g_regex_match_simple(kind->shape, g_strstrip(parts[0]), G_REGEX_CASELESS, 0))
      return bl_settings_read_amount("--trigger", parts[1], 0, &trigger.limit, error) &&
             g_array_append_val(triggers, trigger);
  }
  return bl_fail(error, BL_ERROR_USAGE,
                 "--trigger cannot be “%s”: write mailbox>1000, run-queue>50 or memory>2GB, in quotes.",
                 text);
}

GArray *bl_triggers_read(char **texts, GError **error) {
  g_autoptr(GArray) triggers = g_array_new(FALSE, FALSE, sizeof(Trigger));
  for (; texts && *texts; texts++) {
    g_autofree char *valid = g_utf8_make_valid(*texts, -1);
    g_auto(GStrv) parts = g_regex_split_simple(";|,(?=\\s*[A-Za-z])", valid, 0, 0);
    for (char **part = parts; *part; part++)
      if (*g_strstrip(*part) && !read_trigger(*part, triggers, error))
        return NULL;
  }
  return g_steal_pointer(&triggers);
}

static void free_watched(gpointer watched) {
  g_free(((Watched *)watched)->name);
  g_free(watched);
}

BlTripwire *bl_tripwire_new(GArray *triggers) {
  BlTripwire *wire = g_new(BlTripwire, 1);
  *wire = (BlTripwire){g_array_ref(triggers), g_hash_table_new_full(NULL, NULL, NULL, free_watched)};
  return wire;
}

void bl_tripwire_free(BlTripwire *wire) {
  g_array_unref(wire->triggers);
  g_hash_table_unref(wire->watched);
  g_free(wire);
}

void bl_tripwire_add_series(BlTripwire *wire, int64_t number, BlTerm name) {
  g_autofree char *text = bl_term_dup_text(name, BL_MAX_NAME_BYTES);
  const Trigger *lowest = NULL;
  for (guint i = 0; i < wire->triggers->len; i++) {
    const Trigger *trigger = &g_array_index(wire->triggers, Trigger, i);
    if (g_str_has_prefix(text, trigger->kind->series) && (!lowest || trigger->limit < lowest->limit))
      lowest = trigger;
  }
  if (lowest)
    g_hash_table_insert(wire->watched, GSIZE_TO_POINTER(number),
                        g_memdup2(&(Watched){*lowest, g_steal_pointer(&text), false}, sizeof(Watched)));
}

void bl_tripwire_remove_series(BlTripwire *wire, int64_t number) {
  g_hash_table_remove(wire->watched, GSIZE_TO_POINTER(number));
}

char *bl_tripwire_check(BlTripwire *wire, BlTerm values) {
  char *sentence = NULL;
  BlTerm pair[2];
  for (BlItems items = bl_items_of(values);
       wire->triggers->len > 0 && bl_items_next_tuple(&items, pair, 2);) {
    int64_t number = 0;
    int64_t value = 0;
    Watched *watched = bl_term_integer(pair[0], &number) && bl_term_integer(pair[1], &value)
                           ? g_hash_table_lookup(wire->watched, GSIZE_TO_POINTER(number))
                           : NULL;
    if (!watched)
      continue;
    const Trigger *trigger = &watched->trigger;
    if (value > trigger->limit && !watched->is_over && !sentence)
      sentence =
          g_strdup_printf("set off a trigger: “%s” reached %s, over the limit of %s.", watched->name,
                          trigger->kind->format(value).text, trigger->kind->format(trigger->limit).text);
    watched->is_over = value > trigger->limit;
  }
  return sentence;
}
