/* Reading tracks. Each node is stored on its own clock, and its offset is applied here, so all times are on
 * the recording's shared axis.
 *
 * The directory holds each chunk's totals. A figure for a range adds up whole chunks, and decodes only those
 * that an edge cuts. A total that would pass 2^63 is stored with an exponent. */
#pragma once

#include "core/store/tracks/sampler.h"
#include "core/store/workspace.h"

/* What to add to a time on the track's own clock. */
int64_t bl_track_get_shift(BlReader *reader, BlTrack track);

/* Returns false to stop. It may look up actors and texts, but not read another track. */
typedef bool (*BlRowFunc)(const BlRow *row, gpointer data);

/* Visits, in order, each row that overlaps `span` or is an instant within it. False if it was stopped. */
bool bl_track_visit(BlReader *reader, BlTrack track, BlSpan span, BlRowFunc visit, gpointer data);

/* Faster, for a sum over columns: gives each chunk that overlaps `span`, whole. The function may change it.
 */
typedef void (*BlRowsFunc)(BlRows *rows, gpointer data);
void bl_track_visit_chunks(BlReader *reader, BlTrack track, BlSpan span, BlRowsFunc visit, gpointer data);

/* As bl_track_visit() for every owner of a stream, one owner after the other. */
void bl_stream_visit(BlReader *reader, const BlStream *stream, BlSpan span, BlRowFunc visit, gpointer data);

/* Likewise, for the owners on one node. */
void bl_stream_visit_node(BlReader *reader, const BlStream *stream, uint32_t node, BlSpan span,
                          BlRowFunc visit, gpointer data);

/* As bl_track_visit(), but it is only sure to give the rows that lie a whole number of steps into the span.
 * So it decodes no more chunks than there are steps. */
void bl_track_visit_near(BlReader *reader, BlTrack track, BlSpan span, int64_t step_ns, BlRowFunc visit,
                         gpointer data);

bool bl_track_exists(BlReader *reader, BlTrack track);

/* The rows (BlRow) that bl_track_visit() gives, or NULL if there are more than `most`. */
GArray *bl_track_dup_rows(BlReader *reader, BlTrack track, BlSpan span, guint most);

/* Exact. Decodes only the chunks that an edge of the span cuts. */
BlTotals bl_track_total(BlReader *reader, BlTrack track, BlSpan span);

/* The same for every owner of a stream at once. An owner may be called with several parts, or none. */
typedef void (*BlTotalsFunc)(BlTrack track, const BlTotals *part, gpointer data);
void bl_totals_add_part(BlTrack track, const BlTotals *part, gpointer sum); /* one such function */
void bl_stream_total_by_owner(BlReader *reader, const BlStream *stream, BlSpan span, BlTotalsFunc add,
                              gpointer data);

/* Adds the track to the sampler, at a cost that follows the sampler's columns and not the track's rows. */
void bl_track_sample(BlReader *reader, BlTrack track, BlSampler *sampler);
