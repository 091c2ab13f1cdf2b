/* Trace-port files, as dbg, ttb, fprof, Percept and Percept2 write them. Each thread takes the next
 * block, decodes it on its own, and waits for its turn to hand the events on in file order. */
#include "core/import/importer.h"

#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/trace-port/framer.h"
#include "core/import/trace-port/record.h"

enum { MAX_THREADS = 6, PLACES_NAMED = 5 };

typedef struct {
  const BlImport *import;
  GMutex reading; /* guards the next two */
  BlFramer *framer;
  uint64_t blocks_read;
  GMutex handing; /* guards the rest */
  GCond turn_changed;
  uint64_t blocks_handed;
  GError *error;
  int64_t dropped;
  int64_t damaged_places;
  int64_t damaged_bytes;
  int64_t damage_end; /* so that stretches which touch count as one place */
  GString *damaged_offsets;
} Job;

static int compare_stretches(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlStretch *)a)->offset, ((const BlStretch *)b)->offset);
}

static void decode_block(BlInterner *interner, BlBlock *block, GArray *events) {
  g_array_set_size(events, block->frame_count);
  guint count = 0;
  for (guint i = 0; i < block->frame_count; i++) {
    BlFramedRecord frame = g_array_index(block->frames, BlFramedRecord, i);
    BlEvent *event = &g_array_index(events, BlEvent, count);
    BlRecordKind kind = bl_record_decode(interner, block->bytes + frame.start, frame.size, event);
    if (kind == BL_RECORD_EVENT) {
      count++;
    } else if (kind == BL_RECORD_DROP_NOTICE) {
      block->dropped += event->size;
    } else {
      BlStretch stretch = {block->offset + frame.start - BL_RECORD_HEADER_BYTES,
                           frame.size + BL_RECORD_HEADER_BYTES};
      g_array_append_val(block->damage, stretch);
    }
  }
  g_array_set_size(events, count);
  g_array_sort(block->damage, compare_stretches);
}

static void note_losses(Job *job, const BlBlock *block) {
  job->dropped += block->dropped;
  for (guint i = 0; i < block->damage->len; i++) {
    BlStretch stretch = g_array_index(block->damage, BlStretch, i);
    if (stretch.offset != job->damage_end && ++job->damaged_places <= PLACES_NAMED)
      g_string_append_printf(job->damaged_offsets, "%s%s", job->damaged_places > 1 ? "; " : "",
                             bl_format_count(stretch.offset).text);
    job->damaged_bytes += stretch.size;
    job->damage_end = stretch.offset + stretch.size;
  }
}

static bool take_block(Job *job, BlBlock *block, uint64_t *turn) {
  g_mutex_lock(&job->reading);
  bool has_block = bl_framer_next(job->framer, block);
  if (has_block)
    *turn = job->blocks_read++;
  g_mutex_unlock(&job->reading);
  return has_block;
}

static bool hand_on(Job *job, uint64_t turn, const BlBlock *block, const GArray *events) {
  const BlImport *import = job->import;
  g_mutex_lock(&job->handing);
  while (job->blocks_handed != turn)
    g_cond_wait(&job->turn_changed, &job->handing);
  note_losses(job, block);
  bool ok =
      !job->error && !g_cancellable_set_error_if_cancelled(import->cancellable, &job->error) &&
      import->emit(import->sink, import->source, (const BlEvent *)events->data, events->len, &job->error);
  job->blocks_handed++;
  g_cond_broadcast(&job->turn_changed);
  g_mutex_unlock(&job->handing);
  return ok;
}

static gpointer decode_blocks(gpointer data) {
  Job *job = data;
  g_autoptr(BlInterner) interner = bl_interner_new(job->import->definitions, job->import->source);
  g_autoptr(BlBlock) block = bl_block_new();
  g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(BlEvent));
  uint64_t turn = 0;
  while (take_block(job, block, &turn)) {
    decode_block(interner, block, events);
    if (!hand_on(job, turn, block, events))
      break;
  }
  return NULL;
}

static void warn_of_losses(const Job *job) {
  GPtrArray *warnings = job->import->warnings;
  const char *name = bl_input_name(job->import->input);
  BlStretch tail = bl_framer_cut_tail(job->framer);
  if (tail.size > 0)
    bl_warn(warnings, "truncated", 1, "%s is cut short: it ends %s into a record that starts at byte %s.",
            name, bl_format_plural(tail.size, "byte", "bytes").text, bl_format_count(tail.offset).text);
  if (job->damaged_places > 0)
    bl_warn(warnings, "damaged", job->damaged_places, "%s is damaged: %s skipped in %s, at byte %s%s.", name,
            bl_format_plural(job->damaged_bytes, "byte was", "bytes were").text,
            bl_format_plural(job->damaged_places, "place", "places").text, job->damaged_offsets->str,
            job->damaged_places > PLACES_NAMED ? " and later" : "");
  if (job->dropped > 0)
    bl_warn(warnings, "dropped", job->dropped,
            "%s lacks %s that the VM dropped because its trace queue was full.", name,
            bl_format_plural(job->dropped, "record", "records").text);
}

static bool import_trace(const BlImport *import, GError **error) {
  Job job = {.import = import,
             .framer = bl_framer_new(import->input),
             .damage_end = -1,
             .damaged_offsets = g_string_new(NULL)};
  g_mutex_init(&job.reading);
  g_mutex_init(&job.handing);
  g_cond_init(&job.turn_changed);
  GThread *helpers[MAX_THREADS];
  /* One more than there are cores, since one is nearly always waiting for its turn. */
  guint n_helpers = MIN(g_get_num_processors(), MAX_THREADS);
  for (guint i = 0; i < n_helpers; i++)
    helpers[i] = g_thread_new("decode", decode_blocks, &job);
  decode_blocks(&job);
  for (guint i = 0; i < n_helpers; i++)
    g_thread_join(helpers[i]);
  warn_of_losses(&job);
  g_cond_clear(&job.turn_changed);
  g_mutex_clear(&job.handing);
  g_mutex_clear(&job.reading);
  g_string_free(job.damaged_offsets, TRUE);
  bl_framer_free(job.framer);
  if (job.error)
    g_propagate_error(error, job.error);
  return !job.error;
}

const BlImporter bl_trace_port_importer = {"trace", "whole trace record", bl_framer_recognise, import_trace,
                                           BL_INPUT_EVENTS};
