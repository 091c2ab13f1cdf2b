/* Follows the size of each process's heap, as its garbage collections give it. */
#include "core/features/heaps/streams.h"
#include "core/ingest/tracker.h"

typedef struct {
  const BlTrackerContext *context;
  GArray *words; /* uint32_t, by the actor's index */
  uint64_t sum;
} Heaps;

static gpointer begin(const BlTrackerContext *context) {
  return g_memdup2(&(Heaps){context, g_array_new(FALSE, TRUE, sizeof(uint32_t)), 0}, sizeof(Heaps));
}

static void free_heaps(gpointer heaps) {
  g_array_unref(((Heaps *)heaps)->words);
  g_free(heaps);
}

static void update(gpointer state) {
  Heaps *heaps = state;
  g_array_set_size(heaps->words, bl_tracker_count_actors(heaps->context));
}

static void set_heap(Heaps *heaps, const BlEvent *event, uint32_t words) {
  const BlTrackerContext *context = heaps->context;
  uint32_t *before = &g_array_index(heaps->words, uint32_t, bl_tracker_index_of(context, event->subject));
  if (!bl_event_is_timed(event) || (event->kind == BL_EVENT_EXIT && *before == 0))
    return;
  heaps->sum += (uint64_t)words - *before;
  *before = words;
  context->node->contents |= BL_HAS_HEAP_SIZES;
  bl_track_writer_append(context->writer, bl_node_track(&bl_heaps_stream, context->node_id),
                         (BlSpan){event->time_ns, event->time_ns},
                         (const uint64_t[BL_HEAPS_COLUMNS]){event->subject, words, heaps->sum});
}

static void track(gpointer heaps, const BlEvent *events, size_t count) {
  for (const BlEvent *event = events; event < events + count; event++) {
    if (bl_event_is(event, BL_GC_KINDS) && event->gc.words_and_one)
      set_heap(heaps, event, event->gc.words_and_one - 1);
    else if (event->kind == BL_EVENT_EXIT)
      set_heap(heaps, event, 0);
  }
}

const BlTracker bl_heap_tracker = {begin, free_heaps, update, .track = track};
