#include "ui/session/discard.h"

typedef struct {
  gpointer data;
  GDestroyNotify destroy;
} Discarded;

static void dispose(gpointer item, gpointer unused) {
  g_autofree Discarded *discarded = item;
  discarded->destroy(discarded->data);
}

void bl_discard(gpointer data, GDestroyNotify destroy) {
  static GThreadPool *pool; /* Only the UI thread comes here. */
  if (!data)
    return;
  if (!pool)
    pool = g_thread_pool_new(dispose, NULL, 1, TRUE, NULL);
  g_thread_pool_push(pool, g_memdup2(&(Discarded){data, destroy}, sizeof(Discarded)), NULL);
}
