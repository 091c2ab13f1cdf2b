#include "core/features/scheduling/waits.h"

#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  BlReader *reader;
  BlSpan range;
  GArray *waits;
  GHashTable *places; /* function → one more than its index in `waits` */
  int64_t waited_ns;  /* A collection splits a wait into several spans. */
} Search;

static BlWait *wait_in(Search *search, uint32_t function) {
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(search->places, GUINT_TO_POINTER(function)));
  if (place == 0) {
    BlWait wait = {.function = bl_reader_get_function_name(search->reader, function),
                   .function_id = function};
    place = g_array_append_val(search->waits, wait)->len;
    g_hash_table_insert(search->places, GUINT_TO_POINTER(function), GUINT_TO_POINTER(place));
  }
  return &g_array_index(search->waits, BlWait, place - 1);
}

static bool add_span(const BlRow *row, gpointer data) {
  Search *search = data;
  int64_t length_ns = bl_span_length(bl_span_clip(row->span, search->range));
  bool is_waiting = bl_flags_state(row->values[BL_STATES_FLAGS]) == BL_STATE_WAITING && length_ns > 0;
  bool was_waiting = search->waited_ns > 0;
  search->waited_ns = is_waiting ? MIN(search->waited_ns + length_ns, BL_TIME_MAX) : 0;
  if (is_waiting) {
    BlWait *wait = wait_in(search, (uint32_t)row->values[BL_STATES_FUNCTION]);
    wait->times += !was_waiting || wait->times == 0;
    wait->total_ns = MIN(wait->total_ns + length_ns, BL_TIME_MAX);
    wait->longest_ns = MAX(wait->longest_ns, MIN(search->waited_ns, wait->total_ns));
  }
  return true;
}

static int compare_largest_first(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlWait *)b)->total_ns, ((const BlWait *)a)->total_ns);
}

GArray *bl_waits_find(BlReader *reader, const BlActor *actor, BlSpan range) {
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  Search search = {reader, range, g_array_new(FALSE, FALSE, sizeof(BlWait)), places, 0};
  bl_track_visit(reader, bl_actor_track(actor, &bl_states_stream), range, add_span, &search);
  g_array_sort(search.waits, compare_largest_first);
  return search.waits;
}
