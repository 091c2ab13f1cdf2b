/* The recorder's spools. */
#include "core/base/limits.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/spool/format.h"
#include "core/import/spool/reading.h"

/* A block is open only while a thread writes to it. */
enum { MOST_OPEN_BLOCKS = 4096 };

typedef struct {
  BlSpoolReading reading;
  BlBlockReader *blocks;
  GHashTable *open_blocks; /* number → GByteArray */
  int64_t damaged;
} Job;

static bool recognise(const uint8_t *head, size_t size) {
  return size >= sizeof BL_SPOOL_SIGNATURE &&
         memcmp(head, BL_SPOOL_SIGNATURE, sizeof BL_SPOOL_SIGNATURE - 1) == 0;
}

static void take_event(const BlSpooledEvent *event, gpointer data) {
  Job *job = data;
  job->damaged +=
      event->time_ns >= job->reading.episode.since_ns && !bl_spool_read_event(&job->reading, event);
}

static void read_block(gpointer number, gpointer block, gpointer data) {
  Job *job = data;
  job->damaged += !bl_block_reader_read(job->blocks, ((GByteArray *)block)->data, ((GByteArray *)block)->len);
}

static bool read_piece(Job *job, const uint8_t *payload, size_t size) {
  if (size < BL_PIECE_HEADER_BYTES)
    return false;
  gpointer number = GUINT_TO_POINTER(bl_read_u32(payload));
  GByteArray *block = g_hash_table_lookup(job->open_blocks, number);
  if (!block && g_hash_table_size(job->open_blocks) < MOST_OPEN_BLOCKS)
    g_hash_table_insert(job->open_blocks, number, block = g_byte_array_new());
  if (!block || block->len + size - BL_PIECE_HEADER_BYTES > BL_BLOCK_BYTES)
    return false;
  g_byte_array_append(block, payload + BL_PIECE_HEADER_BYTES, (guint)size - BL_PIECE_HEADER_BYTES);
  if (payload[BL_PIECE_HEADER_BYTES - 1]) {
    read_block(number, block, job);
    g_hash_table_remove(job->open_blocks, number);
  }
  return true;
}

static bool read_warning(const BlSpoolReading *reading, const uint8_t *payload, size_t size) {
  g_autofree char *text = g_utf8_make_valid((const char *)payload, (gssize)MIN(size, BL_MAX_NAME_BYTES));
  g_auto(GStrv) parts = g_strsplit(text, "\n", 2);
  if (g_strv_length(parts) == 2 && reading->import->warnings->len < BL_MAX_SITES)
    bl_warn(reading->import->warnings, parts[0], 1, "%s %s", reading->name, parts[1]);
  return g_strv_length(parts) == 2;
}

static void end_episode(Job *job) {
  g_hash_table_foreach(job->open_blocks, read_block, job);
  g_hash_table_remove_all(job->open_blocks);
  bl_spool_end_episode(&job->reading);
}

static bool read_episode(Job *job, const uint8_t *payload, size_t size) {
  if (size != sizeof(int64_t))
    return false;
  end_episode(job);
  bl_spool_interrupt_series(&job->reading, job->reading.attached.to_ns);
  bl_spool_begin_episode(&job->reading, bl_read_i64(payload));
  return true;
}

static bool read_frame(Job *job, const uint8_t *frame, size_t size) {
  BlTerm list;
  if (frame[0] == BL_FRAME_EPISODE)
    return read_episode(job, frame + 1, size - 1);
  if (frame[0] == BL_FRAME_PROBES)
    return bl_spool_read_probes(&job->reading, frame + 1, size - 1);
  if (frame[0] == BL_FRAME_PIECE)
    return read_piece(job, frame + 1, size - 1);
  if (frame[0] == BL_FRAME_WARNING)
    return read_warning(&job->reading, frame + 1, size - 1);
  return frame[0] == BL_FRAME_RECORDS && size > 2 && frame[1] == BL_TERM_VERSION &&
         bl_term_measure(frame + 2, size - 2, &list) == BL_TERM_WHOLE &&
         bl_spool_read_records(&job->reading, list);
}

/* Gives where it could not go on, or -1 at the end. */
static int64_t read_frames(Job *job) {
  BlInput *input = job->reading.import->input;
  g_autoptr(GByteArray) frame = g_byte_array_new();
  uint8_t header[sizeof BL_SPOOL_SIGNATURE];
  if (bl_input_read(input, header, sizeof header) < sizeof header || !recognise(header, sizeof header))
    return 0;
  job->reading.ignores_digests = header[sizeof header - 1] & BL_SPOOL_IGNORES_DIGESTS;
  for (int64_t offset = sizeof header; !job->reading.batch.error;
       offset += (int64_t)sizeof(uint32_t) + frame->len) {
    size_t count = bl_input_read(input, header, sizeof(uint32_t));
    uint32_t size = count == sizeof(uint32_t) ? bl_read_u32(header) : 0;
    if (size == 0 || size > BL_SPOOL_MAX_FRAME_BYTES || !bl_input_read_array(input, frame, size))
      return count > 0 ? offset : -1;
    job->damaged += !read_frame(job, frame->data, size);
  }
  return -1;
}

static BlSpoolReading begin_reading(const BlImport *import) {
  return (BlSpoolReading){.import = import,
                          .interner = bl_interner_new(import->definitions, import->source),
                          .batch = bl_batch_begin(import),
                          .vm = {.source = import->source, .clock_error_ns = BL_UNKNOWN},
                          .name = g_strdup(bl_input_name(import->input)),
                          .traced = {INT64_MAX, INT64_MIN},
                          .attached = {INT64_MAX, INT64_MIN},
                          .sampled_from_ns = INT64_MAX,
                          .own = bl_id_set_new(),
                          .unseen = bl_id_set_new(),
                          .named_series = g_hash_table_new(g_str_hash, g_str_equal),
                          .numbered_series = g_hash_table_new(NULL, NULL),
                          .patterns = g_ptr_array_new_with_free_func(g_free),
                          .wanted = g_array_new(FALSE, FALSE, sizeof(BlWanted)),
                          .matched = bl_id_set_new(),
                          .called = bl_id_set_new(),
                          .names = g_ptr_array_new_with_free_func(g_free),
                          .spellings = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                          .registered = bl_id_set_new()};
}

static void end_reading(BlSpoolReading *reading) {
  BlIdSet *sets[] = {reading->own, reading->unseen, reading->matched, reading->called, reading->registered};
  g_array_unref(reading->wanted);
  g_array_unref(reading->spellings);
  g_hash_table_unref(reading->named_series);
  g_hash_table_unref(reading->numbered_series);
  for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
    bl_id_set_unref(sets[i]);
  g_ptr_array_unref(reading->patterns);
  g_ptr_array_unref(reading->names);
  bl_interner_free(reading->interner);
  g_free(reading->name);
  g_free(reading->around);
}

static bool import_spool(const BlImport *import, GError **error) {
  g_autoptr(GHashTable) open_blocks =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
  Job job = {.reading = begin_reading(import), .open_blocks = open_blocks};
  job.blocks = bl_block_reader_new(take_event, &job);
  bl_spool_begin_episode(&job.reading, INT64_MIN);
  int64_t stop = read_frames(&job);
  end_episode(&job);
  bl_spool_conclude(&job.reading);
  const char *name = bl_input_name(import->input);
  if (stop >= 0)
    bl_warn(import->warnings, "truncated", 1, "%s cannot be read beyond byte %s.", name,
            bl_format_count(stop).text);
  if (job.damaged > 0)
    bl_warn(import->warnings, "damaged", job.damaged, "%s is damaged in %s.", name,
            bl_format_plural(job.damaged, "place", "places").text);
  bl_block_reader_free(job.blocks);
  end_reading(&job.reading);
  return bl_batch_end(&job.reading.batch, error);
}

const BlImporter bl_spool_importer = {"spool", "recorded node", recognise, import_spool, BL_INPUT_EVENTS};
