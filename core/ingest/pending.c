#include "core/ingest/pending.h"

/* A ring of entries, chained by key. The table holds each chain's oldest entry. */
typedef struct Entry {
  uint64_t key; /* first, so that an entry is its own key in the table */
  BlPendingSend send;
  struct Entry *next;
  struct Entry *last; /* of its chain, while it is the oldest; NULL once it has gone */
} Entry;

struct BlPending {
  GHashTable *oldest;
  Entry *ring;
  uint32_t capacity;
  uint32_t next_free;
};

BlPending *bl_pending_new(uint32_t capacity) {
  BlPending *pending = g_new(BlPending, 1);
  *pending = (BlPending){g_hash_table_new(g_int64_hash, g_int64_equal), g_new0(Entry, capacity), capacity, 0};
  return pending;
}

void bl_pending_free(BlPending *pending) {
  g_hash_table_unref(pending->oldest);
  g_free(pending->ring);
  g_free(pending);
}

bool bl_pending_take(BlPending *pending, uint64_t key, BlPendingSend *send) {
  Entry *entry = NULL;
  if (!g_hash_table_steal_extended(pending->oldest, &key, (gpointer *)&entry, NULL))
    return false;
  if (entry->next) {
    entry->next->last = entry->last;
    g_hash_table_add(pending->oldest, entry->next);
  }
  entry->last = NULL;
  *send = entry->send;
  /* With nothing pending, starting again keeps to memory that is already in the cache. */
  if (g_hash_table_size(pending->oldest) == 0)
    pending->next_free = 0;
  return true;
}

void bl_pending_add(BlPending *pending, uint64_t key, BlPendingSend send) {
  BlPendingSend evicted;
  if (pending->ring[pending->next_free].last)
    bl_pending_take(pending, pending->ring[pending->next_free].key, &evicted);
  Entry *entry = &pending->ring[pending->next_free];
  pending->next_free = (pending->next_free + 1) % pending->capacity;
  *entry = (Entry){.key = key, .send = send, .last = entry};
  Entry *oldest = g_hash_table_lookup(pending->oldest, &key);
  if (oldest) {
    oldest->last->next = entry;
    oldest->last = entry;
  } else {
    g_hash_table_add(pending->oldest, entry);
  }
}
