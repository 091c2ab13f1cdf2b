#include "core/import/batch.h"

enum { EVENTS_EMITTED_AT_ONCE = 8192 };

BlBatch bl_batch_begin(const BlImport *import) {
  return (BlBatch){import, g_array_new(FALSE, FALSE, sizeof(BlEvent)), NULL};
}

void bl_batch_flush(BlBatch *batch) {
  const BlImport *import = batch->import;
  if (!batch->error && !g_cancellable_set_error_if_cancelled(import->cancellable, &batch->error))
    import->emit(import->sink, import->source, (const BlEvent *)batch->events->data, batch->events->len,
                 &batch->error);
  g_array_set_size(batch->events, 0);
}

void bl_batch_add(BlBatch *batch, BlEvent event) {
  if (g_array_append_val(batch->events, event)->len == EVENTS_EMITTED_AT_ONCE)
    bl_batch_flush(batch);
}

bool bl_batch_end(BlBatch *batch, GError **error) {
  bl_batch_flush(batch);
  g_array_unref(batch->events);
  if (batch->error)
    g_propagate_error(error, batch->error);
  return !batch->error;
}
