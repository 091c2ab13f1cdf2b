/* Trace-port files, as dbg, ttb, fprof, Percept and Percept2 write them. */
#include "core/import/importer.h"

#include "core/base/parallel.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/trace-port/framer.h"
#include "core/import/trace-port/record.h"

enum { PLACES_NAMED = 5 };

typedef struct {
  const BlImport *import;
  BlFramer *framer;
  GError *error;
  int64_t dropped;
  int64_t damaged_places;
  int64_t damaged_bytes;
  int64_t damage_end; /* so that stretches which touch count as one place */
  GString *damaged_offsets;
} Job;

typedef struct {
  BlInterner *interner;
  BlBlock *block;
  GArray *events;
  BlRecordMemos *memos;
} Worker;

static int compare_stretches(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlStretch *)a)->offset, ((const BlStretch *)b)->offset);
}

static void decode_block(gpointer data) {
  const Worker *worker = data;
  BlBlock *block = worker->block;
  GArray *events = worker->events;
  g_array_set_size(events, block->frame_count);
  guint count = 0;
  for (guint i = 0; i < block->frame_count; i++) {
    BlFramedRecord frame = g_array_index(block->frames, BlFramedRecord, i);
    BlEvent *event = &g_array_index(events, BlEvent, count);
    BlRecordKind kind =
        bl_record_recall(worker->memos, worker->interner, block->bytes + frame.start, frame.size, event);
    if (kind == BL_RECORD_EVENT) {
      count++;
    } else if (kind == BL_RECORD_DROP_NOTICE) {
      block->dropped += event->count;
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

static gpointer new_worker(gpointer data) {
  const BlImport *import = ((Job *)data)->import;
  return g_memdup2(&(Worker){bl_interner_new(import->definitions, import->source), bl_block_new(),
                             g_array_new(FALSE, FALSE, sizeof(BlEvent)), g_new0(BlRecordMemos, 1)},
                   sizeof(Worker));
}

static void free_worker(gpointer data) {
  Worker *worker = data;
  bl_interner_free(worker->interner);
  bl_block_free(worker->block);
  g_array_unref(worker->events);
  g_free(worker->memos);
  g_free(worker);
}

static bool read_block(gpointer job, gpointer worker) {
  return bl_framer_next(((Job *)job)->framer, ((Worker *)worker)->block);
}

static bool hand_on(gpointer job_data, gpointer worker_data) {
  Job *job = job_data;
  const Worker *worker = worker_data;
  const BlImport *import = job->import;
  note_losses(job, worker->block);
  return !job->error && !g_cancellable_set_error_if_cancelled(import->cancellable, &job->error) &&
         import->emit(import->sink, import->source, (const BlEvent *)worker->events->data,
                      worker->events->len, &job->error);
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
  bl_decode_in_parallel(&(BlDecoding){new_worker, free_worker, read_block, decode_block, hand_on}, &job);
  warn_of_losses(&job);
  g_string_free(job.damaged_offsets, TRUE);
  bl_framer_free(job.framer);
  if (job.error)
    g_propagate_error(error, job.error);
  return !job.error;
}

const BlImporter bl_trace_port_importer = {"trace", "whole trace record", bl_framer_recognise, import_trace,
                                           .kind = BL_INPUT_EVENTS};
