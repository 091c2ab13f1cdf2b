/* The recorder's spool files. Their blocks of events are decoded in parallel, and all else in order. */
#include "core/base/parallel.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/spool/decoder-private.h"
#include "core/import/spool/format.h"
#include "core/import/spool/open-blocks.h"

enum { BYTES_READ_AT_ONCE = 4 * BL_BLOCK_BYTES };

typedef struct {
  BlSpoolDecoder *decoder;
  /* The rest is the reading thread's. */
  BlInput *input;
  GHashTable *open_blocks;
  int64_t offset;
  bool is_at_end;
  bool is_cut;
} Job;

/* Whole blocks, and then at most one frame of another kind. */
typedef struct {
  BlInterner *interner;
  BlBlockReader *reader;
  GPtrArray *blocks; /* GByteArray */
  GArray *events;
  GByteArray *frame;
  int64_t damaged;
  guint count; /* of the events that are filled in */
} Worker;

static bool recognise(const uint8_t *head, size_t size) {
  return size >= strlen(BL_SPOOL_SIGNATURE) &&
         memcmp(head, BL_SPOOL_SIGNATURE, strlen(BL_SPOOL_SIGNATURE)) == 0;
}

static void decode_event(const BlSpooledEvent *spooled, gpointer data) {
  Worker *worker = data;
  if (worker->count == worker->events->len)
    g_array_set_size(worker->events, 2 * worker->count + 1);
  if (bl_spool_decode_event(worker->interner, spooled,
                            &g_array_index(worker->events, BlEvent, worker->count)))
    worker->count++;
  else
    worker->damaged++;
}

static gpointer new_worker(gpointer job) {
  const BlImport *import = &((Job *)job)->decoder->import;
  Worker *worker = g_new(Worker, 1);
  *worker = (Worker){bl_interner_new(import->definitions, import->source),
                     bl_block_reader_new(decode_event, worker),
                     g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref),
                     g_array_new(FALSE, FALSE, sizeof(BlEvent)),
                     g_byte_array_new(),
                     .damaged = 0};
  return worker;
}

static void free_worker(gpointer data) {
  Worker *worker = data;
  bl_interner_free(worker->interner);
  bl_block_reader_free(worker->reader);
  g_ptr_array_unref(worker->blocks);
  g_array_unref(worker->events);
  g_byte_array_unref(worker->frame);
  g_free(worker);
}

static bool read_frame(Job *job, GByteArray *frame) {
  uint8_t header[sizeof(uint32_t)];
  size_t count = bl_input_read(job->input, header, sizeof header);
  uint32_t size = count == sizeof header ? bl_read_u32(header) : 0;
  job->is_at_end =
      size == 0 || size > BL_SPOOL_MAX_FRAME_BYTES || !bl_input_read_array(job->input, frame, size);
  job->is_cut = job->is_at_end && count > 0;
  job->offset += job->is_at_end ? 0 : (int64_t)sizeof header + size;
  return !job->is_at_end;
}

static void take_open_block(gpointer number, gpointer block, gpointer blocks) {
  g_ptr_array_add(blocks, g_byte_array_ref(((BlOpenBlock *)block)->bytes));
}

static bool read_frames(gpointer job_data, gpointer worker_data) {
  Job *job = job_data;
  Worker *worker = worker_data;
  GByteArray *frame = worker->frame;
  if (job->is_at_end)
    return false;
  g_ptr_array_set_size(worker->blocks, 0);
  worker->damaged = 0;
  for (size_t bytes = 0; bytes < BYTES_READ_AT_ONCE && read_frame(job, frame);) {
    if (frame->data[0] != BL_FRAME_PIECE)
      return true;
    BlOpenBlock whole;
    worker->damaged +=
        !bl_open_blocks_add(job->open_blocks, (BlTerm){frame->data + 1, frame->len - 1}, &whole);
    if (whole.bytes)
      g_ptr_array_add(worker->blocks, whole.bytes);
    bytes += frame->len;
  }
  if (job->is_at_end)
    g_hash_table_foreach(job->open_blocks, take_open_block, worker->blocks);
  g_byte_array_set_size(frame, 0);
  return true;
}

static void decode_blocks(gpointer data) {
  Worker *worker = data;
  worker->count = 0;
  for (guint i = 0; i < worker->blocks->len; i++) {
    const GByteArray *block = worker->blocks->pdata[i];
    worker->damaged += !bl_block_reader_read(worker->reader, block->data, block->len);
  }
}

static bool hand_on(gpointer job, gpointer worker_data) {
  BlSpoolDecoder *decoder = ((Job *)job)->decoder;
  const Worker *worker = worker_data;
  decoder->damaged += worker->damaged;
  if (worker->count > 0)
    decoder->damaged +=
        (int64_t)bl_spool_accept_events(decoder, (BlEvent *)worker->events->data, worker->count);
  if (worker->frame->len > 0)
    bl_spool_decoder_take(decoder, (BlTerm){worker->frame->data, worker->frame->len});
  return !decoder->batch.error;
}

static bool import_spool(const BlImport *import, GError **error) {
  const char *name = bl_input_name(import->input);
  g_autoptr(GHashTable) open_blocks = bl_open_blocks_new();
  Job job = {bl_spool_decoder_new(import, name), import->input, open_blocks, .offset = 0};
  uint8_t signature[sizeof BL_SPOOL_SIGNATURE - 1];
  job.is_cut = !recognise(signature, bl_input_read(import->input, signature, sizeof signature));
  if (!job.is_cut) {
    job.offset = sizeof signature;
    bl_decode_in_parallel(&(BlDecoding){new_worker, free_worker, read_frames, decode_blocks, hand_on}, &job);
  }
  bool is_read = bl_spool_decoder_end(job.decoder, error);
  const BlVm *vm = bl_spool_decoder_get_vm(job.decoder);
  if (vm)
    bl_definitions_add_vm(import->definitions, *vm);
  bl_spool_decoder_find_unwanted(job.decoder, import->definitions);
  if (job.is_cut)
    bl_warn(import->warnings, "truncated", 1, "%s cannot be read beyond byte %s.", name,
            bl_format_count(job.offset).text);
  bl_spool_decoder_warn(job.decoder, import->warnings);
  bl_spool_decoder_free(job.decoder);
  return is_read;
}

const BlImporter bl_spool_importer = {"spool", "recorded node", recognise, import_spool,
                                      .kind = BL_INPUT_EVENTS};
