#include "core/import/batch.h"

BlBatch bl_batch_begin(const BlImport *import) {
  return (BlBatch){import, .events = g_new(BlEvent, BL_BATCH_EVENTS)};
}

void bl_batch_flush(BlBatch *batch) {
  const BlImport *import = batch->import;
  if (!batch->error && !g_cancellable_set_error_if_cancelled(import->cancellable, &batch->error))
    import->emit(import->sink, import->source, batch->events, batch->count, &batch->error);
  batch->count = 0;
}

bool bl_batch_end(BlBatch *batch, GError **error) {
  bl_batch_flush(batch);
  g_free(batch->events);
  if (batch->error)
    g_propagate_error(error, batch->error);
  return !batch->error;
}
