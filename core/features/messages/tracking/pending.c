#include "core/features/messages/tracking/pending.h"

/* Entries with one key form a queue, and the head of each queue is chained into a bucket. A GHashTable would
 * resize all the time, which costs a tenth of the tracking thread. */
typedef struct Entry {
  GList age; /* first, so that a link is its entry */
  uint64_t key;
  BlPendingSend send;
  struct Entry *next;
  /* While it is the head of its queue. */
  struct Entry *last;
  struct Entry *next_head;
} Entry;

struct BlPending {
  uint32_t capacity;
  GQueue by_age;
  Entry **buckets;
  uint32_t mask;
};

BlPending *bl_pending_new(uint32_t capacity) {
  BlPending *pending = g_new(BlPending, 1);
  *pending = (BlPending){.capacity = capacity, .buckets = g_new0(Entry *, 1)};
  return pending;
}

void bl_pending_free(BlPending *pending) {
  while (pending->by_age.head)
    g_free(g_queue_pop_head_link(&pending->by_age));
  g_free(pending->buckets);
  g_free(pending);
}

/* The link that points to the key's queue, or the empty one where it would go. Keys are hashes. */
static Entry **find_head(BlPending *pending, uint64_t key) {
  Entry **link = &pending->buckets[key & pending->mask];
  while (*link && (*link)->key != key)
    link = &(*link)->next_head;
  return link;
}

static void grow_buckets(BlPending *pending) {
  g_autofree Entry **old = pending->buckets;
  uint32_t old_mask = pending->mask;
  pending->mask = old_mask * 4 + 3;
  pending->buckets = g_new0(Entry *, pending->mask + 1);
  for (uint32_t i = 0; i <= old_mask; i++) {
    for (Entry *head = old[i], *following = NULL; head; head = following) {
      following = g_steal_pointer(&head->next_head);
      *find_head(pending, head->key) = head;
    }
  }
}

bool bl_pending_take(BlPending *pending, uint64_t key, BlPendingSend *send) {
  Entry **link = find_head(pending, key);
  Entry *head = *link;
  if (!head)
    return false;
  if (head->next) {
    head->next->last = head->last;
    head->next->next_head = head->next_head;
  }
  *link = head->next ? head->next : head->next_head;
  *send = head->send;
  g_queue_unlink(&pending->by_age, &head->age);
  g_free(head);
  return true;
}

bool bl_pending_take_from(BlPending *pending, uint64_t key, uint32_t sender, BlPendingSend *send) {
  enum { MOST_SEARCHED = 64 };
  Entry *head = *find_head(pending, key);
  Entry *before = head;
  for (int searched = 0; before && head->send.sender != sender && searched < MOST_SEARCHED; searched++) {
    Entry *entry = before->next;
    if (!entry)
      return false;
    if (entry->send.sender == sender) {
      before->next = entry->next;
      head->last = head->last == entry ? before : head->last;
      *send = entry->send;
      g_queue_unlink(&pending->by_age, &entry->age);
      g_free(entry);
      return true;
    }
    before = entry;
  }
  return bl_pending_take(pending, key, send);
}

bool bl_pending_take_oldest(BlPending *pending, BlPendingSend *send) {
  return pending->by_age.head && bl_pending_take(pending, ((const Entry *)pending->by_age.head)->key, send);
}

const BlPendingSend *bl_pending_peek(BlPending *pending, uint64_t key) {
  const Entry *head = *find_head(pending, key);
  return head ? &head->send : NULL;
}

void bl_pending_add(BlPending *pending, uint64_t key, BlPendingSend send) {
  BlPendingSend evicted;
  if (pending->by_age.length == pending->capacity)
    bl_pending_take_oldest(pending, &evicted);
  if (pending->by_age.length > pending->mask)
    grow_buckets(pending);
  Entry *entry = g_new(Entry, 1);
  *entry = (Entry){.key = key, .send = send, .last = entry};
  g_queue_push_tail_link(&pending->by_age, &entry->age);
  Entry **link = find_head(pending, key);
  if (*link) {
    (*link)->last->next = entry;
    (*link)->last = entry;
  } else {
    *link = entry;
  }
}

void bl_pending_visit(const BlPending *pending, void (*visit)(const BlPendingSend *send, gpointer data),
                      gpointer data) {
  for (const GList *link = pending->by_age.head; link; link = link->next)
    visit(&((const Entry *)link)->send, data);
}
