/* Gives each seq_trace label of a node, and its calls of et:trace_me, a chart, and writes their arrows. */
#include "core/features/messages/streams.h"
#include "core/ingest/tracker.h"
#include "core/store/catalog/catalog.h"

typedef struct {
  const BlTrackerContext *context;
  GHashTable *ids; /* by the chart's title */
} Charts;

static gpointer begin(const BlTrackerContext *context) {
  return g_memdup2(&(Charts){context, g_hash_table_new(NULL, NULL)}, sizeof(Charts));
}

static void free_charts(gpointer charts) {
  g_hash_table_unref(((Charts *)charts)->ids);
  g_free(charts);
}

static void see_early(gpointer state, const BlEarlyEvent *early) {
  const Charts *charts = state;
  const BlEvent *event = early->event;
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(charts->ids, GUINT_TO_POINTER(event->arrow.chart)));
  if (id == 0) {
    id = (uint32_t)++charts->context->recording->charts;
    g_hash_table_insert(charts->ids, GUINT_TO_POINTER(event->arrow.chart), GUINT_TO_POINTER(id));
  }
  const uint64_t values[BL_ARROWS_COLUMNS] = {[BL_ARROWS_FROM] = event->arrow.from,
                                              [BL_ARROWS_TO] = event->arrow.to,
                                              [BL_ARROWS_LABEL] = event->text};
  bl_track_writer_append(charts->context->writer, (BlTrack){&bl_arrows_stream, id, charts->context->node_id},
                         (BlSpan){event->time_ns, event->time_ns}, values);
}

static void write_tables(gpointer state, BlDatabase *database) {
  const Charts *charts = state;
  GHashTableIter entries;
  g_hash_table_iter_init(&entries, charts->ids);
  for (gpointer title = NULL, id = NULL; g_hash_table_iter_next(&entries, &title, &id);)
    bl_catalog_write_chart(database,
                           (BlChart){GPOINTER_TO_UINT(id), charts->context->node_id,
                                     bl_definitions_get_text(charts->context->actor_table->definitions,
                                                             GPOINTER_TO_UINT(title))});
}

const BlTracker bl_chart_tracker = {begin, free_charts, .early_kinds = BL_KIND(SEQ_TRACE) | BL_KIND(ET_CALL),
                                    .see_early = see_early, .write_tables = write_tables};
