#include "core/base/stage.h"

/* Long enough that a producer which works in spurts seldom waits. */
enum { QUEUE_LENGTH = 16 };

struct BlStage {
  BlStageFunc handle;
  GDestroyNotify free_item;
  gpointer data;
  GThread *thread;
  GMutex lock;
  GCond changed;
  GQueue items; /* the head stays queued while it is handled */
  bool is_closing;
  GError *error;
};

static gpointer run(gpointer data) {
  BlStage *stage = data;
  g_mutex_lock(&stage->lock);
  while (!stage->is_closing) {
    gpointer item = g_queue_peek_head(&stage->items);
    if (!item) {
      g_cond_wait(&stage->changed, &stage->lock);
      continue;
    }
    g_mutex_unlock(&stage->lock);
    GError *error = NULL;
    if (!stage->error)
      stage->handle(item, stage->data, &error);
    stage->free_item(item);
    g_mutex_lock(&stage->lock);
    if (error)
      stage->error = error;
    g_queue_pop_head(&stage->items);
    g_cond_broadcast(&stage->changed);
  }
  g_mutex_unlock(&stage->lock);
  return NULL;
}

BlStage *bl_stage_new(const char *name, BlStageFunc handle, GDestroyNotify free_item, gpointer data) {
  BlStage *stage = g_new(BlStage, 1);
  *stage = (BlStage){.handle = handle, .free_item = free_item, .data = data};
  g_mutex_init(&stage->lock);
  g_cond_init(&stage->changed);
  stage->thread = g_thread_new(name, run, stage);
  return stage;
}

void bl_stage_free(BlStage *stage) {
  g_mutex_lock(&stage->lock);
  stage->is_closing = true;
  g_cond_broadcast(&stage->changed);
  g_mutex_unlock(&stage->lock);
  g_thread_join(stage->thread);
  g_queue_clear_full(&stage->items, stage->free_item);
  g_clear_error(&stage->error);
  g_mutex_clear(&stage->lock);
  g_cond_clear(&stage->changed);
  g_free(stage);
}

void bl_stage_push(BlStage *stage, gpointer item) {
  g_mutex_lock(&stage->lock);
  while (stage->items.length >= QUEUE_LENGTH)
    g_cond_wait(&stage->changed, &stage->lock);
  g_queue_push_tail(&stage->items, item);
  g_cond_broadcast(&stage->changed);
  g_mutex_unlock(&stage->lock);
}

bool bl_stage_check(BlStage *stage, GError **error) {
  g_mutex_lock(&stage->lock);
  GError *failure = stage->error ? g_error_copy(stage->error) : NULL;
  g_mutex_unlock(&stage->lock);
  if (!failure)
    return true;
  g_propagate_error(error, failure);
  return false;
}

bool bl_stage_drain(BlStage *stage, GError **error) {
  g_mutex_lock(&stage->lock);
  while (stage->items.length > 0)
    g_cond_wait(&stage->changed, &stage->lock);
  g_mutex_unlock(&stage->lock);
  return bl_stage_check(stage, error);
}
