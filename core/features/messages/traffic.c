#include "core/features/messages/traffic.h"

#include "core/features/messages/streams.h"
#include "core/store/tracks/tracks.h"

GHashTable *bl_tallies_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

BlTally *bl_tallies_add(GHashTable *tallies, uint32_t peer, int64_t bytes) {
  BlTally *tally = g_hash_table_lookup(tallies, GUINT_TO_POINTER(peer));
  if (!tally) {
    tally = g_new(BlTally, 1);
    *tally = (BlTally){.peer = peer};
    g_hash_table_insert(tallies, GUINT_TO_POINTER(peer), tally);
  }
  tally->count++;
  tally->bytes += bytes;
  return tally;
}

static void append_tally(gpointer peer, gpointer tally, gpointer array) {
  g_array_append_vals(array, tally, 1);
}

static int compare_tallies(gconstpointer first, gconstpointer second) {
  const BlTally *a = first;
  const BlTally *b = second;
  return a->count != b->count ? BL_COMPARE(b->count, a->count) : BL_COMPARE(a->peer, b->peer);
}

GArray *bl_tallies_dup_sorted(GHashTable *tallies) {
  GArray *sorted = g_array_new(FALSE, FALSE, sizeof(BlTally));
  g_hash_table_foreach(tallies, append_tally, sorted);
  g_array_sort(sorted, compare_tallies);
  return sorted;
}

typedef struct {
  GHashTable *tallies;
  bool requests_only;
} Search;

static bool count_send(const BlRow *row, gpointer data) {
  const Search *search = data;
  bool is_request = bl_role_is_request(bl_message_role(row->values[BL_MESSAGES_ROLE]));
  if (!row->values[BL_MESSAGES_IS_RECEIVE] && (is_request || !search->requests_only))
    bl_tallies_add(search->tallies, (uint32_t)row->values[BL_MESSAGES_PEER],
                   (uint32_t)row->values[BL_MESSAGES_SIZE])
        ->cut_sizes += (row->values[BL_MESSAGES_ROLE] & BL_ROLE_FLAG_CUT) != 0;
  return true;
}

GArray *bl_traffic_find_receivers(BlReader *reader, const BlActor *sender, BlSpan range, bool requests_only) {
  g_autoptr(GHashTable) tallies = bl_tallies_new();
  if (sender->figures.of[BL_FIGURE_SENT] > 0)
    bl_track_visit(reader, bl_actor_track(sender, &bl_messages_stream), range, count_send,
                   &(Search){tallies, requests_only});
  return bl_tallies_dup_sorted(tallies);
}
