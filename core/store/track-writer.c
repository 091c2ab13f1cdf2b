#include "core/store/track-writer.h"

#include "core/base/stage.h"
#include "core/store/pyramid.h"

enum {
  BATCH_BYTES = 256 * 1024,
  FIRST_CAPACITY = 256,
  FULL_CAPACITY = 10 * BL_CHUNK_ROWS,
  MAX_ROW_BYTES = (BL_MAX_COLUMNS + 1) * BL_VARINT_MAX_BYTES
};

/* Rows that are not yet a chunk, one after the other as varints. */
typedef struct {
  uint8_t *bytes;
  uint32_t size;
  uint32_t capacity;
  uint32_t rows;
  uint32_t chunks; /* cut so far */
  bool was_full;
  BlSpan span;
  BlTrack track;
} OpenTrack;

typedef struct {
  GArray *cuts; /* OpenTrack, owning its bytes */
  size_t size;
} Batch;

struct BlTrackWriter {
  GArray *tracks[BL_N_STREAMS]; /* OpenTrack, by owner */
  unsigned columns[BL_N_STREAMS];
  size_t budget_bytes;
  size_t held_bytes;
  Batch *batch;
  BlStage *stage;
  /* The rest belongs to the stage's thread. */
  BlDatabase *database;
  BlChunkWriter *chunk_writer;
  BlRows *rows;
  GArray *totals[BL_N_STREAMS]; /* BlTotals, by owner */
};

static void clear_track(gpointer track) {
  g_free(((OpenTrack *)track)->bytes);
}

static GArray *new_track_array(void) {
  GArray *tracks = g_array_new(FALSE, TRUE, sizeof(OpenTrack));
  g_array_set_clear_func(tracks, clear_track);
  return tracks;
}

static void free_batch(gpointer batch) {
  g_array_unref(((Batch *)batch)->cuts);
  g_free(batch);
}

static void unpack_rows(const OpenTrack *cut, BlRows *rows) {
  const uint8_t *at = cut->bytes;
  const uint8_t *end = at + cut->size;
  unsigned columns = bl_stream_columns(cut->track.stream);
  rows->count = cut->rows;
  rows->times[0] = cut->span.from_ns;
  for (uint32_t i = 0; i < cut->rows; i++) {
    uint64_t step_ns = 0;
    at = bl_varint_get(at, end, &step_ns);
    rows->times[i + 1] = rows->times[i] + (int64_t)step_ns;
    for (unsigned column = 0; column < columns; column++)
      at = bl_varint_get(at, end, &rows->columns[column][i]);
  }
}

static bool store_batch(gpointer item, gpointer data, GError **error) {
  const GArray *cuts = ((Batch *)item)->cuts;
  BlTrackWriter *writer = data;
  for (guint i = 0; i < cuts->len; i++) {
    const OpenTrack *cut = &g_array_index(cuts, OpenTrack, i);
    BlChunk chunk = {.track = cut->track};
    unpack_rows(cut, writer->rows);
    bl_stream_total(cut->track.stream, writer->rows, BL_SPAN_ALL, &chunk.totals);
    bl_chunk_writer_add(writer->chunk_writer, chunk, writer->rows);
    GArray *totals = writer->totals[cut->track.stream];
    if (cut->track.owner >= totals->len)
      g_array_set_size(totals, cut->track.owner + 1);
    bl_totals_add(&g_array_index(totals, BlTotals, cut->track.owner), &chunk.totals);
  }
  return bl_database_check(writer->database, error);
}

BlTrackWriter *bl_track_writer_new(BlDatabase *database, size_t budget_bytes) {
  BlTrackWriter *writer = g_new0(BlTrackWriter, 1);
  for (BlStream stream = 0; stream < BL_N_STREAMS; stream++) {
    writer->tracks[stream] = new_track_array();
    writer->totals[stream] = g_array_new(FALSE, TRUE, sizeof(BlTotals));
    writer->columns[stream] = bl_stream_columns(stream);
  }
  writer->budget_bytes = budget_bytes;
  writer->database = database;
  writer->chunk_writer = bl_chunk_writer_new(database);
  writer->rows = g_new(BlRows, 1);
  writer->stage = bl_stage_new("store", store_batch, free_batch, writer);
  return writer;
}

void bl_track_writer_free(BlTrackWriter *writer) {
  bl_stage_free(writer->stage);
  g_clear_pointer(&writer->batch, free_batch);
  for (BlStream stream = 0; stream < BL_N_STREAMS; stream++) {
    g_array_unref(writer->tracks[stream]);
    g_array_unref(writer->totals[stream]);
  }
  bl_chunk_writer_free(writer->chunk_writer);
  g_free(writer->rows);
  g_free(writer);
}

static void send_batch(BlTrackWriter *writer) {
  if (writer->batch)
    bl_stage_push(writer->stage, g_steal_pointer(&writer->batch));
}

static void cut_chunk(BlTrackWriter *writer, OpenTrack *open) {
  if (open->rows == 0)
    return;
  if (!writer->batch) {
    writer->batch = g_new0(Batch, 1);
    writer->batch->cuts = new_track_array();
  }
  g_array_append_val(writer->batch->cuts, *open);
  writer->batch->size += open->size;
  writer->held_bytes -= open->capacity;
  *open = (OpenTrack){.chunks = open->chunks + 1,
                      .was_full = open->rows == BL_CHUNK_ROWS,
                      .span = {open->span.to_ns, open->span.to_ns},
                      .track = open->track};
  if (writer->batch->size >= BATCH_BYTES)
    send_batch(writer);
}

static void cut_all(BlTrackWriter *writer) {
  for (BlStream stream = 0; stream < BL_N_STREAMS; stream++)
    for (guint owner = 0; owner < writer->tracks[stream]->len; owner++)
      cut_chunk(writer, &g_array_index(writer->tracks[stream], OpenTrack, owner));
}

static void make_room(BlTrackWriter *writer, OpenTrack *open) {
  if (writer->held_bytes > writer->budget_bytes)
    cut_all(writer);
  /* A track that has filled a chunk will fill another. */
  uint32_t growth = MAX(open->capacity, open->was_full ? FULL_CAPACITY : FIRST_CAPACITY);
  open->capacity += growth;
  writer->held_bytes += growth;
  open->bytes = g_realloc(open->bytes, open->capacity);
}

void bl_track_writer_append(BlTrackWriter *writer, BlTrack track, BlSpan span, const uint64_t *values) {
  GArray *tracks = writer->tracks[track.stream];
  if (G_UNLIKELY(track.owner >= tracks->len))
    g_array_set_size(tracks, track.owner + 1);
  OpenTrack *open = &g_array_index(tracks, OpenTrack, track.owner);
  if (G_UNLIKELY(open->rows == 0 && open->chunks == 0))
    *open = (OpenTrack){.span = {span.from_ns, span.from_ns}, .track = track};
  if (G_UNLIKELY(open->capacity - open->size < MAX_ROW_BYTES))
    make_room(writer, open);
  uint8_t *at = bl_varint_put(open->bytes + open->size, (uint64_t)(span.to_ns - open->span.to_ns));
  for (unsigned column = 0, columns = writer->columns[track.stream]; column < columns; column++)
    at = bl_varint_put(at, values[column]);
  open->size = (uint32_t)(at - open->bytes);
  open->span.to_ns = span.to_ns;
  if (G_UNLIKELY(++open->rows == BL_CHUNK_ROWS))
    cut_chunk(writer, open);
}

void bl_track_writer_release(BlTrackWriter *writer, BlTrack track) {
  if (track.owner < writer->tracks[track.stream]->len)
    cut_chunk(writer, &g_array_index(writer->tracks[track.stream], OpenTrack, track.owner));
}

void bl_track_writer_skip(BlTrackWriter *writer, BlTrack track, int64_t until_ns) {
  bl_track_writer_release(writer, track);
  if (track.owner < writer->tracks[track.stream]->len)
    g_array_index(writer->tracks[track.stream], OpenTrack, track.owner).span = (BlSpan){until_ns, until_ns};
}

bool bl_track_writer_check(BlTrackWriter *writer, GError **error) {
  return bl_stage_check(writer->stage, error);
}

static void build_pyramids(BlTrackWriter *writer, BlProgress *progress, GCancellable *cancellable) {
  g_autoptr(GPtrArray) long_tracks = g_ptr_array_new();
  uint64_t chunks = 0;
  for (BlStream stream = 0; stream < BL_N_STREAMS; stream++) {
    for (guint owner = 0; bl_stream_channels(stream) > 0 && owner < writer->tracks[stream]->len; owner++) {
      OpenTrack *open = &g_array_index(writer->tracks[stream], OpenTrack, owner);
      if (open->chunks > 1) {
        g_ptr_array_add(long_tracks, open);
        chunks += open->chunks;
      }
    }
  }
  bl_progress_begin(progress, BL_PHASE_SUMMARISING, chunks);
  BlChunkReader *reader = bl_chunk_reader_new(writer->database);
  for (guint i = 0; i < long_tracks->len && !g_cancellable_is_cancelled(cancellable); i++) {
    const OpenTrack *open = long_tracks->pdata[i];
    bl_pyramid_build(reader, writer->chunk_writer, open->track, cancellable);
    bl_progress_advance(progress, open->chunks);
  }
  bl_chunk_reader_free(reader);
}

bool bl_track_writer_finish(BlTrackWriter *writer, BlProgress *progress, GCancellable *cancellable,
                            GError **error) {
  cut_all(writer);
  send_batch(writer);
  if (!bl_stage_drain(writer->stage, error))
    return false;
  bl_chunk_writer_flush(writer->chunk_writer);
  build_pyramids(writer, progress, cancellable);
  bl_chunk_writer_flush(writer->chunk_writer);
  return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
         bl_database_check(writer->database, error);
}

const BlTotals *bl_track_writer_get_totals(const BlTrackWriter *writer, BlTrack track) {
  static const BlTotals nothing = {0};
  const GArray *totals = writer->totals[track.stream];
  return track.owner < totals->len ? &g_array_index(totals, BlTotals, track.owner) : &nothing;
}
