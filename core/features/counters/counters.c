#include "core/features/counters/counters.h"

#include "core/base/error.h"
#include "core/features/scheduling/run-queues.h"
#include "core/features/scheduling/streams.h"

enum { MOST_HEAPS = 32 };

#define HAS_SCHEDULERS (BL_HAS_SCHEDULER_RUNS | BL_HAS_SCHEDULER_PROFILE)

/* Ids from here on are the heaps of processes. */
#define FIRST_HEAP_ID (1U << 24)

static bool has_counters(const BlNode *node) {
  return node->duration_ns > 0 && node->contents & BL_HAS_TRACE;
}

bool bl_counters_exist(const BlRecording *recording) {
  for (uint32_t id = 0; id < recording->nodes->len; id++)
    if (has_counters(bl_recording_node(recording, id)))
      return true;
  return recording->series->len > 0;
}

static void add(GArray *list, BlSeries series, const char *unit, char *name) {
  series.name = name;
  series.unit = g_strdup(unit);
  series.id = series.id ? series.id : list->len + 1;
  g_array_append_val(list, series);
}

static void add_copy(GArray *list, BlSeries series) {
  series.subject = g_strdup(series.subject);
  add(list, series, series.unit, g_strdup(series.name));
}

static void add_node(GArray *list, const BlNode *node, uint32_t id) {
  static const struct {
    const char *name;
    unsigned column;
    BlContents needs;
  } loads[] = {{"Processes alive", BL_LOAD_ALIVE, BL_HAS_TRACE},
               {"Processes running", BL_LOAD_RUNNING, BL_HAS_RUNS},
               {"Processes runnable", BL_LOAD_RUNNABLE, BL_HAS_RUNS},
               {"Processes active", BL_LOAD_ACTIVE, BL_HAS_UNSPLIT_ACTIVE},
               {"Active schedulers", BL_LOAD_SCHEDULERS, HAS_SCHEDULERS}};
  for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
    if (node->contents & loads[i].needs &&
        (loads[i].column != BL_LOAD_RUNNABLE ||
         node->contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE)))
      add(list, (BlSeries){.kind = BL_SERIES_LOAD, .source = id, .owner = loads[i].column}, "",
          g_strdup(loads[i].name));
  if (node->contents & BL_HAS_HEAP_SIZES)
    add(list, (BlSeries){.kind = BL_SERIES_HEAP, .source = id}, "words", g_strdup("Heaps of all processes"));
  for (uint32_t number = 1; bl_run_queues_can_be_derived(node) && number <= node->schedulers; number++)
    add(list,
        (BlSeries){.kind = BL_SERIES_RUN_QUEUE,
                   .source = id,
                   .owner = number,
                   .metric = BL_METRIC_RUN_QUEUE,
                   .subject = g_strdup_printf("%u", number)},
        "", g_strdup_printf("Run queue %u (derived)", number));
  for (uint32_t number = 1; node->contents & HAS_SCHEDULERS && number <= node->schedulers; number++)
    add(list, (BlSeries){.kind = BL_SERIES_SCHEDULER, .source = id, .owner = number}, "",
        g_strdup_printf("Scheduler %u utilisation", number));
}

static bool add_heap(GArray *list, BlReader *reader, uint32_t id) {
  const BlActor *actor = bl_reader_get_actor(reader, id);
  if (!actor || actor->is_port ||
      !(bl_recording_source(bl_reader_get_recording(reader), actor->node)->contents & BL_HAS_HEAP_SIZES))
    return false;
  const char *name = bl_actor_exact_title(actor);
  g_autofree char *title = g_strconcat(name, name == actor->pid ? NULL : " ", actor->pid, NULL);
  add(list, (BlSeries){.kind = BL_SERIES_HEAP, .source = actor->node, .owner = id, .id = FIRST_HEAP_ID + id},
      "words", g_strconcat("Heap of ", title, NULL));
  return true;
}

GArray *bl_counters_list(BlReader *reader, const BlIdSet *processes) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  GArray *list = bl_series_array_new();
  for (guint i = 0; i < recording->series->len; i++)
    add_copy(list, g_array_index(recording->series, BlSeries, i));
  for (uint32_t id = 0; id < recording->nodes->len; id++)
    if (has_counters(bl_recording_node(recording, id)))
      add_node(list, bl_recording_node(recording, id), id);
  uint32_t id = 0;
  for (int i = 0; i < MOST_HEAPS && (id = bl_id_set_next(processes, id)); i++)
    add_heap(list, reader, id);
  return list;
}

GArray *bl_counters_find(BlReader *reader, uint32_t id) {
  g_autoptr(GArray) all = id < FIRST_HEAP_ID ? bl_counters_list(reader, NULL) : NULL;
  GArray *one = bl_series_array_new();
  const BlSeries *series = all && id - 1 < all->len ? &g_array_index(all, BlSeries, id - 1) : NULL;
  if (series)
    add_copy(one, *series);
  else if (!all)
    add_heap(one, reader, id - FIRST_HEAP_ID);
  return one;
}

bool bl_counters_match(BlReader *reader, const BlIdSet *processes, const char *pattern, BlIdSet *found,
                       GError **error) {
  g_autoptr(GArray) all = bl_counters_list(reader, processes);
  g_autofree char *valid = g_utf8_make_valid(pattern, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  bool is_found = false;
  for (guint i = 0; i < all->len; i++) {
    g_autofree char *name = g_utf8_casefold(g_array_index(all, BlSeries, i).name, -1);
    if (g_pattern_match_simple(folded, name))
      bl_id_set_put(found, g_array_index(all, BlSeries, i).id, is_found = true);
  }
  return is_found || bl_fail(error, BL_ERROR_INPUT, "%s has no series “%s”; report counters lists them.",
                             bl_reader_get_recording(reader)->title, valid);
}
