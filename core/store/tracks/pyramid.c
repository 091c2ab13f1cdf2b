#include "core/store/tracks/pyramid.h"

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
      pieces->columns[channel][last] += area >> (pieces->area_shift - rows->area_shift);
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
      .channels = children->track.stream->channels,
      .pieces = pieces,
  };
  /* No child is longer than its parent, so none is coarser. */
  summary.chunk.resolution_ns = bl_span_length(span) / SLICES;
  for (guint i = 0; i < count; i++)
    bl_totals_add(&summary.chunk.totals, &children[i].totals);
  pieces->area_shift = summary.chunk.totals.shift;
  pieces->count = 0;
  pieces->times[0] = span.from_ns;
  for (guint i = 0; i < count; i++) {
    if (bl_chunk_writer_holds(writer, children[i].pack))
      bl_chunk_writer_flush(writer);
    BlRows *rows = bl_chunk_reader_read(reader, &children[i]);
    if (!rows)
      return;
    if (children[i].level == 0)
      children[i].track.stream->weigh(rows);
    merge_rows(&summary, rows);
  }
  bl_chunk_writer_add(writer, summary.chunk, pieces);
}

struct BlPyramids {
  BlChunkReader *reader;
  BlChunkWriter *writer;
  BlRows pieces;
};

BlPyramids *bl_pyramids_new(BlDatabase *database, BlChunkWriter *writer) {
  BlPyramids *pyramids = g_new(BlPyramids, 1);
  pyramids->reader = bl_chunk_reader_new(database, (BlChunkBase){0});
  pyramids->writer = writer;
  return pyramids;
}

void bl_pyramids_free(BlPyramids *pyramids) {
  bl_chunk_reader_free(pyramids->reader);
  g_free(pyramids);
}

static void summarise_last(BlPyramids *pyramids, BlTrack track, unsigned level, unsigned count) {
  BlChunk children[FAN_OUT];
  if (bl_chunk_reader_list_last(pyramids->reader, track, level, children, count))
    summarise(pyramids->reader, pyramids->writer, children, count, &pyramids->pieces);
}

void bl_pyramids_grow(BlPyramids *pyramids, BlTrack track, uint32_t chunks) {
  g_assert(chunks > 0);
  for (unsigned level = 0; chunks % FAN_OUT == 0; level++, chunks /= FAN_OUT)
    summarise_last(pyramids, track, level, FAN_OUT);
}

void bl_pyramids_finish(BlPyramids *pyramids, BlTrack track, uint32_t chunks) {
  /* `added` is the one that this has put on the level, after those that it had. */
  for (unsigned level = 0, added = 0; chunks + added > 1; level++, chunks /= FAN_OUT) {
    unsigned left = chunks % FAN_OUT + added;
    if (left > 0)
      summarise_last(pyramids, track, level, left);
    added = left > 0;
  }
}
