/* A stream is one kind of row, such as the states of processes. It describes its own columns, what they add
 * up to and how SQL shows them, so the store needs no change for a new one.
 *
 * A track is the rows of one stream for one owner, in time order. A row is stored with one time, that of its
 * end, and with a few unsigned numbers. */
#pragma once

#include "core/base/limits.h"
#include "core/model/actor.h"

#include <string.h>

#define BL_MAX_STREAMS 64
#define BL_MAX_CHANNELS 8
#define BL_MAX_COLUMNS (BL_MAX_CHANNELS + 1)
#define BL_CHUNK_ROWS 2048

typedef struct BlReader BlReader;
typedef struct BlStream BlStream;

typedef struct {
  const BlStream *stream;
  uint32_t owner;
  uint32_t node; /* the source whose clock it is on */
} BlTrack;

static inline BlTrack bl_actor_track(const BlActor *actor, const BlStream *stream) {
  return (BlTrack){stream, actor->id, actor->node};
}

static inline BlTrack bl_node_track(const BlStream *stream, uint32_t node) {
  return (BlTrack){stream, node, node};
}

typedef struct {
  BlTrack track;
  BlSpan span; /* not clipped; empty unless the stream is one of intervals */
  uint64_t values[BL_MAX_COLUMNS];
} BlRow;

/* One decoded chunk. Row i ends at times[i + 1], and as an interval it starts at times[i].
 * Rows of a summary are called pieces: their columns are the area under each channel, and then a peak. */
typedef struct {
  uint32_t count;
  unsigned area_shift; /* as BlTotals.shift, for the areas of pieces */
  int64_t times[BL_CHUNK_ROWS + 1];
  uint64_t columns[BL_MAX_COLUMNS][BL_CHUNK_ROWS + 8]; /* The 8 keeps a row out of one set of the cache. */
} BlRows;

/* The length of the part of interval i that lies within `span`. */
static inline uint64_t bl_rows_length_within(const BlRows *rows, uint32_t i, BlSpan span) {
  return (uint64_t)bl_span_length(bl_span_clip((BlSpan){rows->times[i], rows->times[i + 1]}, span));
}

/* What some rows add up to. Each sum is `of[i]` times 2 to the power of `shift`. The shift is 0 unless a sum
 * would pass 2^63, as that of a million processes does in a few hours. */
typedef struct {
  uint64_t of[BL_MAX_CHANNELS];
  unsigned shift;
} BlTotals;

void bl_totals_add(BlTotals *sum, const BlTotals *part);
double bl_totals_get(const BlTotals *totals, unsigned index);

/* From sums of any size, one for each channel. */
BlTotals bl_totals_from_wide(const unsigned __int128 *sums);

typedef enum {
  BL_ROWS_POINTS,    /* Each is an instant. */
  BL_ROWS_INTERVALS, /* Each starts where the one before it ended. */
  BL_ROWS_SPANS, /* They may overlap and nest. Each stands at its end, and its first column is its length. */
} BlRowShape;

typedef enum { BL_OWNED_BY_OTHER, BL_OWNED_BY_ACTOR, BL_OWNED_BY_NODE, BL_OWNED_BY_SERIES } BlOwnerKind;

/* How SQL shows a stored number. */
typedef enum {
  BL_SHOW_NUMBER,
  BL_SHOW_ID,       /* 0 is NULL */
  BL_SHOW_LESS_ONE, /* likewise, and any other is one less */
  BL_SHOW_FLAG,     /* 1 if it has the column's `flag` */
  BL_SHOW_REAL,     /* by bl_real_decode() */
  BL_SHOW_PID,      /* of the actor with that id */
  BL_SHOW_NAME,     /* likewise */
  BL_SHOW_TEXT,     /* by the column's `spell` */
} BlShow;

typedef struct {
  const char *name;
  unsigned index; /* of the stored column */
  BlShow show;
  uint64_t flag;
  const char *(*spell)(BlReader *reader, uint64_t value);
} BlSqlColumn;

struct BlStream {
  unsigned id; /* It is stored, so it never changes. Below BL_MAX_STREAMS. */
  BlRowShape shape;
  BlOwnerKind owner;
  unsigned columns;
  bool stores_steps; /* Its values move by little from row to row, so their steps compress better. */

  /* Adds what the rows hold within `span`. If this is NULL, the first total counts the rows. */
  void (*total)(const BlRows *rows, BlSpan span, BlTotals *totals);
  /* The first totals of an actor's track are so many of its figures, from this one on. */
  BlFigure first_figure;
  unsigned figures;

  /* A stream with channels has summaries, by which it can be drawn at any zoom. `weigh` turns rows into
   * pieces, in place. */
  unsigned channels;
  void (*weigh)(BlRows *rows);

  /* Finishes a row as it is read, for what depends on the nodes' clock offsets. May be NULL. */
  void (*place)(BlReader *reader, BlRow *row);

  /* Its virtual table, or NULL. The owner's columns and the times come first, and then these, which end with
   * an empty one. `is_hidden` may be NULL. */
  const char *table;
  const BlSqlColumn *sql_columns;
  bool (*is_hidden)(const BlRow *row);
};

void bl_stream_total(const BlStream *stream, const BlRows *rows, BlSpan span, BlTotals *totals);

/* Adds to those figures that are known. */
void bl_figures_add_totals(BlFigures *figures, const BlStream *stream, const BlTotals *totals);

/* From a row's start to its end, for a stream of any shape. */
static inline BlSpan bl_row_span(const BlRow *row) {
  int64_t end_ns = row->span.to_ns;
  return row->track.stream->shape == BL_ROWS_SPANS
             ? (BlSpan){end_ns - (int64_t)MIN(row->values[0], (uint64_t)end_ns), end_ns}
             : row->span;
}

/* A double is stored with its bytes reversed, so that a round one is a small number. */
static inline uint64_t bl_real_encode(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return GUINT64_SWAP_LE_BE(bits);
}

static inline double bl_real_decode(uint64_t stored) {
  uint64_t bits = GUINT64_SWAP_LE_BE(stored);
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}
