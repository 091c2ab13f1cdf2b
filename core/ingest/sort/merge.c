/* Merges sorted runs through a heap. A run gets its buffer only when its turn comes, and runs from one
 * file hardly overlap, so few are open at once. */
#include "core/ingest/sort/sorter-private.h"

#include "core/base/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 32 * 1024, EVENTS_PEEKED = 128 };

typedef struct {
  int64_t next_ns;
  guint rank;
  BlRun unread;
  uint8_t *bytes;
  size_t at;
  size_t size;
} Reader;

struct BlMerge {
  int spill;
  const char *spill_folder;
  Reader *heap;
  size_t count;
  int64_t until_ns;
  BlEvent peeked[EVENTS_PEEKED];
  size_t n_peeked;
  size_t next_peeked;
};

static bool comes_before(const Reader *a, const Reader *b) {
  return a->next_ns < b->next_ns || (a->next_ns == b->next_ns && a->rank < b->rank);
}

/* The earlier of a heap node's children, or NULL. */
static Reader *first_child(BlMerge *merge, size_t parent) {
  size_t left = 2 * parent + 1;
  if (left >= merge->count)
    return NULL;
  bool is_right = left + 1 < merge->count && comes_before(&merge->heap[left + 1], &merge->heap[left]);
  return &merge->heap[is_right ? left + 1 : left];
}

static void sift_down(BlMerge *merge, size_t at) {
  for (Reader *child; (child = first_child(merge, at)) && comes_before(child, &merge->heap[at]);) {
    Reader parent = merge->heap[at];
    merge->heap[at] = *child;
    *child = parent;
    at = (size_t)(child - merge->heap);
  }
}

BlMerge *bl_merge_new(int spill, const char *spill_folder, const GArray *runs, int64_t until_ns) {
  BlMerge *merge = g_new(BlMerge, 1);
  *merge = (BlMerge){spill, spill_folder, g_new(Reader, runs->len), runs->len, .until_ns = until_ns};
  for (guint rank = 0; rank < runs->len; rank++) {
    BlRun run = g_array_index(runs, BlRun, rank);
    merge->heap[rank] = (Reader){.next_ns = run.first_ns, .rank = rank, .unread = run};
  }
  for (size_t at = merge->count / 2; at-- > 0;)
    sift_down(merge, at);
  return merge;
}

void bl_merge_free(BlMerge *merge) {
  for (size_t i = 0; i < merge->count; i++)
    g_free(merge->heap[i].bytes);
  g_free(merge->heap);
  g_free(merge);
}

/* Makes sure that the next event, if there is one, is whole in the buffer. */
static bool refill(BlMerge *merge, Reader *reader, GError **error) {
  size_t left = reader->size - reader->at;
  if (reader->bytes && reader->unread.size == 0)
    return true;
  if (!reader->bytes)
    reader->bytes = g_malloc(READ_BYTES + BL_VARINT_MAX_BYTES);
  memmove(reader->bytes, reader->bytes + reader->at, left);
  size_t wanted = MIN((size_t)reader->unread.size, READ_BYTES - left);
  if (reader->unread.memory)
    memcpy(reader->bytes + left,
           (const uint8_t *)g_bytes_get_data(reader->unread.memory, NULL) + reader->unread.offset, wanted);
  else if (pread(merge->spill, reader->bytes + left, wanted, reader->unread.offset) != (ssize_t)wanted)
    return bl_fail(error, BL_ERROR_OUTPUT, "A temporary file in %s cannot be read back: %s.",
                   merge->spill_folder, g_strerror(errno));
  reader->unread.offset += (int64_t)wanted;
  reader->unread.size -= (int64_t)wanted;
  reader->at = 0;
  reader->size = left + wanted;
  return true;
}

/* Reads only the next event's time. The rest goes straight to its place when its turn has come. */
static inline bool advance(BlMerge *merge, Reader *reader, GError **error) {
  if (G_UNLIKELY(reader->size - reader->at < BL_SPILLED_MAX_BYTES) && !refill(merge, reader, error))
    return false;
  const uint8_t *at = reader->bytes + reader->at;
  reader->next_ns += (int64_t)bl_unspill_number(&at);
  reader->at = (size_t)(at - reader->bytes);
  return true;
}

bool bl_merge_read(BlMerge *merge, BlEvent *events, size_t capacity, size_t *count, GError **error) {
  BlEvent *event = events;
  while (event < events + capacity && merge->count > 0 && merge->heap->next_ns < merge->until_ns) {
    Reader *reader = merge->heap;
    const Reader *rival = first_child(merge, 0);
    if (!reader->bytes && (!refill(merge, reader, error) || !advance(merge, reader, error)))
      return false;
    do {
      event->time_ns = reader->next_ns;
      event->clock = reader->unread.clock;
      reader->at = (size_t)(bl_unspill_event(reader->bytes + reader->at, event) - reader->bytes);
      event += event->time_ns >= reader->unread.wanted_ns;
      if (reader->at == reader->size && reader->unread.size == 0) {
        g_free(reader->bytes);
        *reader = merge->heap[--merge->count];
        break;
      }
      if (!advance(merge, reader, error))
        return false;
    } while (event < events + capacity && reader->next_ns < merge->until_ns &&
             (!rival || comes_before(reader, rival)));
    sift_down(merge, 0);
  }
  *count = (size_t)(event - events);
  return true;
}

const BlEvent *bl_merge_peek(BlMerge *merge, GError **error) {
  if (merge->next_peeked == merge->n_peeked) {
    merge->next_peeked = merge->n_peeked = 0;
    if (*error || !bl_merge_read(merge, merge->peeked, EVENTS_PEEKED, &merge->n_peeked, error) ||
        merge->n_peeked == 0)
      return NULL;
  }
  return &merge->peeked[merge->next_peeked];
}

const BlEvent *bl_merge_next(BlMerge *merge, GError **error) {
  const BlEvent *event = bl_merge_peek(merge, error);
  merge->next_peeked += event != NULL;
  return event;
}
