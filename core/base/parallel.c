#include "core/base/parallel.h"

#include <stdint.h>

enum { MAX_HELPERS = 6 };

typedef struct {
  const BlDecoding *decoding;
  gpointer job;
  GMutex reading; /* guards the next */
  uint64_t blocks_read;
  GMutex handing; /* guards the rest */
  GCond turn_changed;
  uint64_t blocks_handed;
} Shared;

static bool read_block(Shared *shared, gpointer worker, uint64_t *number) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->reading);
  bool has_block = shared->decoding->read(shared->job, worker);
  *number = shared->blocks_read;
  shared->blocks_read += has_block;
  return has_block;
}

static bool hand_on(Shared *shared, gpointer worker, uint64_t number) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->handing);
  while (shared->blocks_handed != number)
    g_cond_wait(&shared->turn_changed, &shared->handing);
  bool goes_on = shared->decoding->hand_on(shared->job, worker);
  shared->blocks_handed++;
  g_cond_broadcast(&shared->turn_changed);
  return goes_on;
}

static gpointer work(gpointer data) {
  Shared *shared = data;
  gpointer worker = shared->decoding->new_worker(shared->job);
  for (uint64_t number = 0; read_block(shared, worker, &number);) {
    shared->decoding->decode(worker);
    if (!hand_on(shared, worker, number))
      break;
  }
  shared->decoding->free_worker(worker);
  return NULL;
}

void bl_decode_in_parallel(const BlDecoding *decoding, gpointer job) {
  Shared shared = {.decoding = decoding, .job = job};
  g_mutex_init(&shared.reading);
  g_mutex_init(&shared.handing);
  g_cond_init(&shared.turn_changed);
  GThread *helpers[MAX_HELPERS];
  /* One more thread than there are cores, since one is nearly always waiting for its turn. */
  guint count = MIN(g_get_num_processors(), MAX_HELPERS);
  for (guint i = 0; i < count; i++)
    helpers[i] = g_thread_new("decode", work, &shared);
  work(&shared);
  for (guint i = 0; i < count; i++)
    g_thread_join(helpers[i]);
  g_cond_clear(&shared.turn_changed);
  g_mutex_clear(&shared.handing);
  g_mutex_clear(&shared.reading);
}
