#include "core/store/tracks/track-writer.h"

#include "core/base/stage.h"
#include "core/store/reader-private.h"
#include "core/store/tracks/pyramid.h"

enum {
  BATCH_BYTES = 256 * 1024,
  FIRST_CAPACITY = 256,
  MOST_ROWS_FORKED = 256,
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
  GArray *tracks[BL_MAX_STREAMS]; /* OpenTrack, by the stream's id and by owner */
  BlChunkBase base;               /* of a fork */
  bool has_finished;
  size_t budget_bytes;
  size_t held_bytes;
  Batch *batch;
  BlStage *stage;
  /* The rest belongs to the stage's thread. */
  BlDatabase *database;
  BlChunkWriter *chunk_writer;
  BlRows *rows;
  BlPyramids *pyramids; /* NULL in a fork */
  GArray *figures;      /* BlFigures, by actor */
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
  unsigned columns = cut->track.stream->columns;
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
    if (cut->track.stream->channels > 0 && writer->pyramids)
      bl_pyramids_grow(writer->pyramids, cut->track, cut->chunks + 1);
    if (cut->track.stream->figures == 0)
      continue;
    if (cut->track.owner >= writer->figures->len)
      g_array_set_size(writer->figures, cut->track.owner + 1);
    bl_figures_add_totals(&g_array_index(writer->figures, BlFigures, cut->track.owner), cut->track.stream,
                          &chunk.totals);
  }
  return bl_database_check(writer->database, error);
}

BlTrackWriter *bl_track_writer_new(BlDatabase *database, size_t budget_bytes) {
  BlTrackWriter *writer = g_new0(BlTrackWriter, 1);
  for (unsigned id = 0; id < BL_MAX_STREAMS; id++)
    writer->tracks[id] = new_track_array();
  writer->figures = g_array_new(FALSE, TRUE, sizeof(BlFigures));
  writer->budget_bytes = budget_bytes;
  writer->database = database;
  writer->chunk_writer = bl_chunk_writer_new(database);
  writer->pyramids = bl_pyramids_new(database, writer->chunk_writer);
  writer->rows = g_new(BlRows, 1);
  writer->stage = bl_stage_new("store", store_batch, free_batch, writer);
  return writer;
}

void bl_track_writer_free(BlTrackWriter *writer) {
  bl_stage_free(writer->stage);
  g_clear_pointer(&writer->batch, free_batch);
  for (unsigned id = 0; id < BL_MAX_STREAMS; id++)
    g_array_unref(writer->tracks[id]);
  g_array_unref(writer->figures);
  g_clear_pointer(&writer->pyramids, bl_pyramids_free);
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

static void cut_all(BlTrackWriter *writer, uint32_t least_rows) {
  for (unsigned id = 0; id < BL_MAX_STREAMS; id++) {
    for (guint owner = 0; owner < writer->tracks[id]->len; owner++) {
      OpenTrack *open = &g_array_index(writer->tracks[id], OpenTrack, owner);
      if (open->rows >= least_rows)
        cut_chunk(writer, open);
    }
  }
}

static void make_room(BlTrackWriter *writer, OpenTrack *open) {
  if (writer->held_bytes > writer->budget_bytes)
    cut_all(writer, 1);
  /* A track that has filled a chunk will fill another. */
  uint32_t growth = MAX(open->capacity, open->was_full ? FULL_CAPACITY : FIRST_CAPACITY);
  open->capacity += growth;
  writer->held_bytes += growth;
  open->bytes = g_realloc(open->bytes, open->capacity);
}

void bl_track_writer_append(BlTrackWriter *writer, BlTrack track, BlSpan span, const uint64_t *values) {
  GArray *tracks = writer->tracks[track.stream->id];
  if (G_UNLIKELY(track.owner >= tracks->len))
    g_array_set_size(tracks, track.owner + 1);
  OpenTrack *open = &g_array_index(tracks, OpenTrack, track.owner);
  if (G_UNLIKELY(!open->track.stream)) {
    g_assert(!writer->has_finished && track.stream->columns <= BL_MAX_COLUMNS);
    *open = (OpenTrack){.span = {span.from_ns, span.from_ns}, .track = track};
  }
  if (G_UNLIKELY(open->capacity - open->size < MAX_ROW_BYTES))
    make_room(writer, open);
  uint8_t *at = bl_varint_put(open->bytes + open->size, (uint64_t)(span.to_ns - open->span.to_ns));
  for (unsigned column = 0, columns = track.stream->columns; column < columns; column++)
    at = bl_varint_put(at, values[column]);
  open->size = (uint32_t)(at - open->bytes);
  open->span.to_ns = span.to_ns;
  if (G_UNLIKELY(++open->rows == BL_CHUNK_ROWS))
    cut_chunk(writer, open);
}

void bl_track_writer_release(BlTrackWriter *writer, BlTrack track) {
  if (track.owner < writer->tracks[track.stream->id]->len)
    cut_chunk(writer, &g_array_index(writer->tracks[track.stream->id], OpenTrack, track.owner));
}

void bl_track_writer_skip(BlTrackWriter *writer, BlTrack track, int64_t until_ns) {
  bl_track_writer_release(writer, track);
  if (track.owner < writer->tracks[track.stream->id]->len)
    g_array_index(writer->tracks[track.stream->id], OpenTrack, track.owner).span =
        (BlSpan){until_ns, until_ns};
}

bool bl_track_writer_check(BlTrackWriter *writer, GError **error) {
  return bl_stage_check(writer->stage, error);
}

static bool store_all(BlTrackWriter *writer, uint32_t least_rows, GError **error) {
  cut_all(writer, least_rows);
  send_batch(writer);
  return bl_stage_drain(writer->stage, error);
}

bool bl_track_writer_finish(BlTrackWriter *writer, BlProgress *progress, GCancellable *cancellable,
                            GError **error) {
  g_assert(!writer->has_finished);
  writer->has_finished = true;
  bl_progress_begin(progress, BL_PHASE_SUMMARISING, 0);
  if (!store_all(writer, 1, error))
    return false;
  for (unsigned id = 0; writer->pyramids && id < BL_MAX_STREAMS; id++) {
    for (guint owner = 0; owner < writer->tracks[id]->len && !g_cancellable_is_cancelled(cancellable);
         owner++) {
      const OpenTrack *open = &g_array_index(writer->tracks[id], OpenTrack, owner);
      if (open->chunks > 1 && open->track.stream->channels > 0)
        bl_pyramids_finish(writer->pyramids, open->track, open->chunks);
    }
  }
  bl_chunk_writer_flush(writer->chunk_writer);
  return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
         bl_database_check(writer->database, error);
}

BlTrackWriter *bl_track_writer_fork(BlTrackWriter *writer, BlDatabase *database, GError **error) {
  /* Rows that are copied now would be copied again for each later snapshot. */
  if (!store_all(writer, MOST_ROWS_FORKED, error))
    return NULL;
  BlTrackWriter *fork = bl_track_writer_new(database, SIZE_MAX);
  fork->base = (BlChunkBase){writer->database, bl_chunk_writer_flush(writer->chunk_writer)};
  g_clear_pointer(&fork->pyramids, bl_pyramids_free);
  g_array_append_vals(fork->figures, writer->figures->data, writer->figures->len);
  for (unsigned id = 0; id < BL_MAX_STREAMS; id++) {
    g_array_append_vals(fork->tracks[id], writer->tracks[id]->data, writer->tracks[id]->len);
    for (guint owner = 0; owner < fork->tracks[id]->len; owner++) {
      OpenTrack *open = &g_array_index(fork->tracks[id], OpenTrack, owner);
      open->bytes = g_memdup2(open->bytes, open->size);
      open->capacity = open->size;
      fork->held_bytes += open->size;
    }
  }
  return fork;
}

BlWorkspace *bl_track_writer_open_snapshot(const BlTrackWriter *fork, const char *path, GError **error) {
  g_assert(fork->base.database && fork->has_finished);
  BlWorkspace *workspace = bl_workspace_open(path, error);
  if (workspace)
    bl_workspace_set_base(workspace,
                          (BlChunkBase){bl_database_share(fork->base.database), fork->base.last_pack});
  return workspace;
}

void bl_track_writer_add_figures(const BlTrackWriter *writer, BlActor *actor) {
  g_assert(writer->has_finished);
  for (int i = 0; actor->id < writer->figures->len && i < BL_N_FIGURES; i++)
    if (actor->figures.of[i] != BL_UNKNOWN)
      actor->figures.of[i] += g_array_index(writer->figures, BlFigures, actor->id).of[i];
}
