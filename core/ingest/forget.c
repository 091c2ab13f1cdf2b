#include "core/ingest/forget.h"
#include "core/base/hash.h"

enum { EVENTS_AT_ONCE = 2048 };

/* Who is there after the events that have been read. */
typedef struct {
  BlDefinitions *definitions;
  GHashTable *present; /* address → the BL_EVENT_PRESENT that would say so */
  GHashTable *links;   /* of uint64_t, both addresses */
  bool has_runs;
  BlEvent pauses[2]; /* the budget's last word on events, and on spans */
} Population;

static void see(Population *population, const BlEvent *event) {
  gpointer key = GUINT_TO_POINTER(event->subject);
  BlHint hint = bl_hint_from_event(event);
  if (hint.address)
    bl_definitions_add_hint(population->definitions, hint);
  population->has_runs |=
      event->kind == BL_EVENT_IN || (event->kind == BL_EVENT_PRESENT && event->run.is_traced);
  if (bl_event_is(event, BL_KIND(PRESENT) | BL_KIND(SPAWNED) | BL_KIND(OPEN))) {
    BlEvent present = {.subject = event->subject, .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_PRESENT};
    g_hash_table_insert(population->present, key, g_memdup2(&present, sizeof present));
  } else if (event->kind == BL_EVENT_EXIT) {
    g_hash_table_remove(population->present, key);
  } else if (bl_event_is(event, BL_PAUSE_KINDS) && event->pause.is_for_budget) {
    population->pauses[bl_event_is(event, BL_KIND(SPANS_PAUSE) | BL_KIND(SPANS_RESUME))] = *event;
  } else if (event->kind == BL_EVENT_PAUSE) {
    g_hash_table_remove_all(population->present);
  } else if (event->kind == BL_EVENT_LINKED) {
    uint64_t ends = (uint64_t)event->subject << 32 | event->peer;
    g_hash_table_add(population->links, g_memdup2(&ends, sizeof ends));
  }
  BlEvent *present = bl_event_is(event, BL_KIND(PRESENT) | BL_KIND(IN) | BL_KIND(OUT))
                         ? g_hash_table_lookup(population->present, key)
                         : NULL;
  if (present) {
    present->function = event->function;
    present->run.out_state = event->run.out_state;
  }
}

static bool is_present(const Population *population, uint32_t address) {
  return g_hash_table_contains(population->present, GUINT_TO_POINTER(address));
}

/* The events with which a recording that began at this time would start. */
static GArray *describe(const Population *population, int64_t time_ns) {
  GArray *events = g_array_new(FALSE, FALSE, sizeof(BlEvent));
  GHashTableIter entries;
  g_hash_table_iter_init(&entries, population->present);
  for (BlEvent *present = NULL; g_hash_table_iter_next(&entries, NULL, (gpointer *)&present);) {
    present->time_ns = time_ns;
    present->run.is_traced = population->has_runs;
    g_array_append_vals(events, present, 1);
  }
  g_hash_table_iter_init(&entries, population->links);
  for (const uint64_t *ends = NULL; g_hash_table_iter_next(&entries, (gpointer *)&ends, NULL);) {
    BlEvent link = {time_ns, (uint32_t)(*ends >> 32), (uint32_t)*ends, .scheduler = BL_NO_SCHEDULER,
                    .kind = BL_EVENT_LINKED};
    if (is_present(population, link.subject) && is_present(population, link.peer))
      g_array_append_val(events, link);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(population->pauses); i++) {
    BlEvent pause = population->pauses[i];
    pause.time_ns = time_ns;
    if (bl_event_is(&pause, BL_KIND(PAUSE) | BL_KIND(SPANS_PAUSE)))
      g_array_append_val(events, pause);
  }
  return events;
}

static guint hash_link(gconstpointer ends) {
  return (guint)(bl_hash_with(0, *(const uint64_t *)ends) >> 32);
}

/* Where stacks are only sampled no exit is seen, so nobody is known to be there still. */
static bool follows_lives(const BlVm *vm, int64_t time_ns) {
  return vm && vm->extent.to_ns > time_ns && !g_str_equal(vm->facts.recorder, "sample") &&
         !g_str_equal(vm->facts.recorder, "counters");
}

static bool forget_source(BlIngest *ingest, uint32_t source, int64_t until_ns, GError **error) {
  g_autoptr(GHashTable) present = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) links = g_hash_table_new_full(hash_link, g_int64_equal, g_free, NULL);
  Population population = {ingest->definitions, present, links, .has_runs = false};
  g_autoptr(BlMerge) merge =
      bl_sorter_merge_source(ingest->sorter, source, BL_CLOCK_WALL, (BlSpan){INT64_MIN, until_ns + 1});
  bool is_followed = follows_lives(bl_definitions_get_vm(ingest->definitions, source), until_ns);
  GError *failure = NULL;
  for (const BlEvent *event; (event = bl_merge_next(merge, &failure));)
    if (is_followed || bl_event_is(event, BL_PAUSE_KINDS))
      see(&population, event);
  if (failure) {
    g_propagate_error(error, failure);
    return false;
  }
  bl_sorter_forget(ingest->sorter, source, until_ns);
  g_autoptr(GArray) events = describe(&population, until_ns);
  return (events->len == 0 ||
          bl_sorter_push(ingest->sorter, source, (const BlEvent *)events->data, events->len, error)) &&
         bl_sorter_flush(ingest->sorter, error);
}

static bool count_source(const BlIngest *ingest, BlInputCounts *input_counts, uint32_t source,
                         BlIdSet *addresses, GError **error) {
  g_autofree BlEvent *events = g_new(BlEvent, EVENTS_AT_ONCE);
  g_autoptr(BlMerge) merge = bl_sorter_merge_source(ingest->sorter, source, BL_CLOCK_WALL, BL_ANY_TIME);
  for (size_t count = 0; bl_merge_read(merge, events, EVENTS_AT_ONCE, &count, error);) {
    if (count == 0)
      return true;
    bl_input_counts_add(input_counts, source, events, count);
    for (size_t i = 0; i < count; i++) {
      bl_id_set_put(addresses, events[i].subject, events[i].subject != 0);
      bl_id_set_put(addresses, events[i].peer, events[i].peer != 0);
    }
  }
  return false;
}

bool bl_ingest_forget(BlIngest *ingest, const int64_t *until_ns, BlIdSet *addresses, GError **error) {
  BlInputCounts *before = ingest->input_counts;
  BlInputCounts *input_counts = ingest->input_counts = bl_input_counts_new();
  for (uint32_t source = 0; source < before->sources->len; source++)
    bl_input_counts_add_source(input_counts, bl_input_counts_source(before, source)->name);
  bl_input_counts_free(before);
  for (uint32_t source = 0; source < input_counts->sources->len; source++)
    if (!bl_sorter_flush(ingest->sorter, error) || !forget_source(ingest, source, until_ns[source], error) ||
        !count_source(ingest, input_counts, source, addresses, error))
      return false;
  const GArray *profiles = bl_definitions_get_profiles(ingest->definitions);
  for (guint i = 0; i < profiles->len; i++) {
    const BlProfile *profile = &g_array_index(profiles, BlProfile, i);
    bl_definitions_count_samples(ingest->definitions, profile->id,
                                 (double)input_counts->profiles[profile->id].figures[BL_CLOCK_WALL] -
                                     profile->samples);
  }
  bl_definitions_keep_addresses(ingest->definitions, addresses);
  return true;
}
