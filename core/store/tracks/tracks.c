#include "core/store/tracks/tracks.h"

#include "core/store/reader-private.h"

int64_t bl_track_get_shift(BlReader *reader, BlTrack track) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (track.node < bl_recording_count_sources(recording))
    return bl_recording_source(recording, track.node)->shift_ns;
  bl_database_fail(reader->database, "a chunk belongs to no node");
  return 0;
}

static BlRows *read_chunk(BlReader *reader, const BlChunk *chunk) {
  return bl_reader_is_ok(reader) ? bl_chunk_reader_read(reader->chunks, chunk) : NULL;
}

static bool visit_chunk(BlReader *reader, const BlChunk *chunk, BlSpan span, BlRowFunc visit, gpointer data) {
  int64_t shift_ns = bl_track_get_shift(reader, chunk->track);
  BlSpan local = bl_span_shift(span, -shift_ns);
  unsigned columns = chunk->track.stream->columns;
  uint32_t start = chunk->track.stream->shape == BL_ROWS_INTERVALS ? 0 : 1;
  bool is_outside = chunk->span.to_ns < local.from_ns || chunk->span.from_ns >= local.to_ns;
  const BlRows *rows = is_outside ? NULL : read_chunk(reader, chunk);
  BlRow row = {.track = chunk->track}; /* Clearing one for each row would take longer than filling it. */
  for (uint32_t i = 0; rows && i < rows->count && rows->times[i + start] < local.to_ns; i++) {
    BlSpan own = {rows->times[i + start], rows->times[i + 1]};
    if (bl_span_is_before(own, local.from_ns))
      continue;
    row.span = bl_span_shift(own, shift_ns);
    for (unsigned column = 0; column < columns; column++)
      row.values[column] = rows->columns[column][i];
    if (row.track.stream->place)
      row.track.stream->place(reader, &row);
    if (!visit(&row, data))
      return false;
  }
  return true;
}

static bool visit_chunks(BlReader *reader, BlChunkCursor cursor, BlSpan span, BlRowFunc visit,
                         gpointer data) {
  for (BlChunk chunk; bl_chunk_cursor_next(&cursor, &chunk);)
    if (!visit_chunk(reader, &chunk, span, visit, data))
      return false;
  return true;
}

bool bl_track_visit(BlReader *reader, BlTrack track, BlSpan span, BlRowFunc visit, gpointer data) {
  BlSpan local = bl_span_shift(span, -bl_track_get_shift(reader, track));
  return visit_chunks(reader, bl_chunk_reader_seek(reader->chunks, track, 0, local), span, visit, data);
}

void bl_track_visit_chunks(BlReader *reader, BlTrack track, BlSpan span, BlRowsFunc visit, gpointer data) {
  int64_t shift_ns = bl_track_get_shift(reader, track);
  BlChunkCursor cursor = bl_chunk_reader_seek(reader->chunks, track, 0, bl_span_shift(span, -shift_ns));
  BlRows *rows = NULL;
  for (BlChunk chunk; bl_chunk_cursor_next(&cursor, &chunk) && (rows = read_chunk(reader, &chunk));) {
    for (uint32_t i = 0; shift_ns && i <= rows->count; i++)
      rows->times[i] += shift_ns;
    visit(rows, data);
  }
}

void bl_stream_visit(BlReader *reader, const BlStream *stream, BlSpan span, BlRowFunc visit, gpointer data) {
  visit_chunks(reader, bl_chunk_reader_scan(reader->chunks, stream), span, visit, data);
}

void bl_stream_visit_node(BlReader *reader, const BlStream *stream, uint32_t node, BlSpan span,
                          BlRowFunc visit, gpointer data) {
  BlChunkCursor cursor = bl_chunk_reader_scan(reader->chunks, stream);
  for (BlChunk chunk; bl_chunk_cursor_next(&cursor, &chunk);)
    if (chunk.track.node == node && !visit_chunk(reader, &chunk, span, visit, data))
      return;
}

bool bl_track_exists(BlReader *reader, BlTrack track) {
  BlChunk root;
  return bl_chunk_reader_find_root(reader->chunks, track, &root);
}

void bl_track_visit_near(BlReader *reader, BlTrack track, BlSpan span, int64_t step_ns, BlRowFunc visit,
                         gpointer data) {
  int64_t shift_ns = bl_track_get_shift(reader, track);
  BlChunkCursor cursor = bl_chunk_reader_seek(reader->chunks, track, 0, bl_span_shift(span, -shift_ns));
  for (BlChunk chunk; bl_chunk_cursor_next(&cursor, &chunk);) {
    BlSpan within = bl_span_shift(chunk.span, shift_ns - span.from_ns);
    bool is_between = within.from_ns > 0 && (within.from_ns - 1) / step_ns == within.to_ns / step_ns;
    if (!is_between && !visit_chunk(reader, &chunk, span, visit, data))
      return;
  }
}

typedef struct {
  GArray *rows;
  guint most;
} Collection;

static bool collect_row(const BlRow *row, gpointer data) {
  Collection *collection = data;
  g_array_append_val(collection->rows, *row);
  return collection->rows->len <= collection->most;
}

GArray *bl_track_dup_rows(BlReader *reader, BlTrack track, BlSpan span, guint most) {
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(BlRow));
  Collection collection = {rows, most};
  return bl_track_visit(reader, track, span, collect_row, &collection) ? g_steal_pointer(&rows) : NULL;
}

static void total_chunks(BlReader *reader, BlChunkCursor cursor, BlSpan span, BlTotalsFunc add,
                         gpointer data) {
  for (BlChunk chunk; bl_reader_is_ok(reader) && bl_chunk_cursor_next(&cursor, &chunk);) {
    BlSpan local = bl_span_shift(span, -bl_track_get_shift(reader, chunk.track));
    if (chunk.span.to_ns < local.from_ns || chunk.span.from_ns >= local.to_ns)
      continue;
    if (chunk.span.from_ns < local.from_ns || chunk.span.to_ns >= local.to_ns) {
      const BlRows *rows = read_chunk(reader, &chunk);
      chunk.totals = (BlTotals){0};
      if (rows)
        bl_stream_total(chunk.track.stream, rows, local, &chunk.totals);
    }
    add(chunk.track, &chunk.totals, data);
  }
}

void bl_totals_add_part(BlTrack track, const BlTotals *part, gpointer sum) {
  bl_totals_add(sum, part);
}

BlTotals bl_track_total(BlReader *reader, BlTrack track, BlSpan span) {
  BlTotals sum = {0};
  BlSpan local = bl_span_shift(span, -bl_track_get_shift(reader, track));
  total_chunks(reader, bl_chunk_reader_seek(reader->chunks, track, 0, local), span, bl_totals_add_part, &sum);
  return sum;
}

void bl_stream_total_by_owner(BlReader *reader, const BlStream *stream, BlSpan span, BlTotalsFunc add,
                              gpointer data) {
  total_chunks(reader, bl_chunk_reader_scan(reader->chunks, stream), span, add, data);
}

static int64_t sample_level(BlReader *reader, BlTrack track, unsigned level, BlSpan within,
                            BlSampler *sampler);

static void sample_chunk(BlReader *reader, const BlChunk *chunk, BlSampler *sampler) {
  int64_t shift_ns = bl_track_get_shift(reader, chunk->track);
  if (bl_span_length(bl_span_clip(chunk->span, bl_span_shift(bl_sampler_get_span(sampler), -shift_ns))) == 0)
    return;
  if (chunk->level > 0 && chunk->resolution_ns > bl_sampler_get_column_ns(sampler)) {
    sample_level(reader, chunk->track, chunk->level - 1, chunk->span, sampler);
    return;
  }
  BlRows *rows = read_chunk(reader, chunk);
  if (rows && chunk->level == 0)
    chunk->track.stream->weigh(rows);
  if (rows)
    bl_sampler_add(sampler, rows, chunk->track.stream->channels, shift_ns);
}

/* Samples the chunks of one level that lie within a span, and gives the end of the last that is in view. */
static int64_t sample_level(BlReader *reader, BlTrack track, unsigned level, BlSpan within,
                            BlSampler *sampler) {
  BlSpan view = bl_span_shift(bl_sampler_get_span(sampler), -bl_track_get_shift(reader, track));
  /* Listed first, since going down a level uses the same cursor. */
  g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(BlChunk));
  BlChunkCursor cursor = bl_chunk_reader_seek(reader->chunks, track, level, bl_span_clip(within, view));
  for (BlChunk chunk; bl_chunk_cursor_next(&cursor, &chunk);)
    if (chunk.span.from_ns >= within.from_ns && chunk.span.to_ns <= within.to_ns)
      g_array_append_val(chunks, chunk);
  for (guint i = 0; i < chunks->len && bl_reader_is_ok(reader); i++)
    sample_chunk(reader, &g_array_index(chunks, BlChunk, i), sampler);
  return chunks->len > 0 ? g_array_index(chunks, BlChunk, chunks->len - 1).span.to_ns : within.from_ns;
}

void bl_track_sample(BlReader *reader, BlTrack track, BlSampler *sampler) {
  g_assert(track.stream->channels > 0);
  BlChunk root;
  if (!bl_reader_is_ok(reader) || !bl_chunk_reader_find_root(reader->chunks, track, &root))
    return;
  if (!bl_workspace_is_snapshot(reader->workspace)) {
    sample_chunk(reader, &root, sampler);
    return;
  }
  /* A growing track has no single root. Each level goes on from where the one above it ends. */
  BlSpan rest = {0, INT64_MAX};
  for (unsigned level = root.level + 1; level-- > 0;)
    rest.from_ns = sample_level(reader, root.track, level, rest, sampler);
}
