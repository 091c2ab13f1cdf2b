#include "core/ingest/ingest.h"

#include "core/base/warnings.h"

BlIngest *bl_ingest_new(const char *spill_folder, BlIngestBudget budget, BlProgress *progress,
                        GError **error) {
  BlSorter *sorter = bl_sorter_new(spill_folder, budget.run_events, error);
  if (!sorter)
    return NULL;
  BlIngest *ingest = g_new(BlIngest, 1);
  *ingest = (BlIngest){budget,
                       progress,
                       g_strdup(spill_folder),
                       sorter,
                       bl_input_counts_new(),
                       bl_definitions_new(),
                       .warnings = bl_warnings_new()};
  return ingest;
}

void bl_ingest_free(BlIngest *ingest) {
  g_free(ingest->spill_folder);
  bl_sorter_free(ingest->sorter);
  bl_input_counts_free(ingest->input_counts);
  bl_definitions_free(ingest->definitions);
  g_ptr_array_unref(ingest->warnings);
  g_free(ingest);
}

BlIngest *bl_ingest_copy(BlIngest *ingest, GError **error) {
  if (!bl_sorter_flush(ingest->sorter, error))
    return NULL;
  BlIngest *copy = g_new(BlIngest, 1);
  *copy = (BlIngest){ingest->budget,
                     NULL,
                     g_strdup(ingest->spill_folder),
                     bl_sorter_copy(ingest->sorter),
                     bl_input_counts_copy(ingest->input_counts),
                     bl_definitions_copy(ingest->definitions),
                     bl_warnings_new(),
                     ingest->sorts_nodes};
  bl_warnings_add_all(copy->warnings, ingest->warnings);
  return copy;
}

uint32_t bl_ingest_add_source(BlIngest *ingest, const char *name) {
  return bl_input_counts_add_source(ingest->input_counts, name);
}

bool bl_ingest_push(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error) {
  BlIngest *ingest = sink;
  g_assert(source < ingest->input_counts->sources->len);
  if (count == 0)
    return true;
  bl_input_counts_add(ingest->input_counts, source, events, count);
  bl_progress_count_records(ingest->progress, count);
  return bl_sorter_push(ingest->sorter, source, events, count, error);
}

bool bl_ingest_has_nodes(const BlIngest *ingest) {
  for (uint32_t source = 0; source < ingest->input_counts->sources->len; source++)
    if (bl_definitions_get_vm(ingest->definitions, source))
      return true;
  return ingest->input_counts->records > 0;
}
