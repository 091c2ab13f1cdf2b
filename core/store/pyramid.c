#include "core/store/pyramid.h"

enum { FAN_OUT = 4, SLICES = 256 };

/* Two neighbouring pieces are together longer than a slice, so they fit a chunk. */
G_STATIC_ASSERT(2 * SLICES + 2 <= BL_CHUNK_ROWS);

/* The chunk that is being put together on one level. */
typedef struct {
  BlChunk chunk;
  unsigned channels;
  BlRows *pieces;
} Summary;

static void merge_rows(Summary *summary, const BlRows *rows) {
  BlRows *pieces = summary->pieces;
  for (uint32_t first = 0, end = 0; first < rows->count; first = end) {
    int64_t resolution_ns = summary->chunk.resolution_ns;
    if (pieces->count == 0 || rows->times[first + 1] - pieces->times[pieces->count - 1] > resolution_ns) {
      for (unsigned column = 0; column <= summary->channels; column++)
        pieces->columns[column][pieces->count] = 0;
      pieces->count++;
    }
    uint32_t last = pieces->count - 1;
    for (end = first + 1; end < rows->count && rows->times[end + 1] - pieces->times[last] <= resolution_ns;)
      end++;
    for (unsigned channel = 0; channel < summary->channels; channel++) {
      uint64_t area = 0;
      for (uint32_t i = first; i < end; i++)
        area += rows->columns[channel][i];
      pieces->columns[channel][last] += area;
    }
    uint64_t *peak = &pieces->columns[summary->channels][last];
    for (uint32_t i = first; i < end; i++)
      *peak = MAX(*peak, rows->columns[summary->channels][i]);
    pieces->times[last + 1] = rows->times[end];
  }
}

static void summarise(BlChunkReader *reader, BlChunkWriter *writer, const BlChunk *children, guint count,
                      BlRows *pieces) {
  BlSpan span = {children[0].span.from_ns, children[count - 1].span.to_ns};
  Summary summary = {
      .chunk = {.track = children->track, .level = children->level + 1},
      .channels = bl_stream_channels(children->track.stream),
      .pieces = pieces,
  };
  /* No child is longer than its parent, so none is coarser. */
  summary.chunk.resolution_ns = bl_span_length(span) / SLICES;
  pieces->count = 0;
  pieces->times[0] = span.from_ns;
  for (guint i = 0; i < count; i++) {
    BlRows *rows = bl_chunk_reader_read(reader, &children[i]);
    if (!rows)
      return;
    if (children[i].level == 0)
      bl_stream_weigh(children[i].track.stream, rows);
    merge_rows(&summary, rows);
  }
  bl_chunk_writer_add(writer, summary.chunk, pieces);
}

static GArray *list_level(BlChunkReader *reader, BlTrack track, unsigned level) {
  GArray *chunks = g_array_new(FALSE, FALSE, sizeof(BlChunk));
  BlChunkCursor cursor = bl_chunk_reader_seek(reader, track, level, BL_SPAN_ALL);
  for (BlChunk chunk; bl_chunk_cursor_next(&cursor, &chunk);)
    g_array_append_val(chunks, chunk);
  return chunks;
}

void bl_pyramid_build(BlChunkReader *reader, BlChunkWriter *writer, BlTrack track,
                      GCancellable *cancellable) {
  g_autofree BlRows *pieces = g_new(BlRows, 1);
  for (unsigned level = 0;; level++) {
    g_autoptr(GArray) chunks = list_level(reader, track, level);
    if (chunks->len <= 1 || g_cancellable_is_cancelled(cancellable))
      return;
    if (level > 0)
      bl_chunk_writer_flush(writer);
    for (guint first = 0; first < chunks->len && !g_cancellable_is_cancelled(cancellable); first += FAN_OUT)
      summarise(reader, writer, &g_array_index(chunks, BlChunk, first), MIN(FAN_OUT, chunks->len - first),
                pieces);
  }
}
