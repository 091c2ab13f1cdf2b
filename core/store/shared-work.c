#include "core/store/shared-work.h"

typedef struct {
  BlWorkFunc work;
  gpointer data;
  guint count;
  gint next;
} Work;

typedef struct {
  Work *work;
  guint number;
  BlReader *reader;
  GThread *thread;
} Worker;

static gpointer take_turns(gpointer data) {
  const Worker *worker = data;
  Work *work = worker->work;
  for (guint index; (index = (guint)g_atomic_int_add(&work->next, 1)) < work->count;)
    work->work(worker->reader, worker->number, index, work->data);
  return NULL;
}

void bl_reader_share_work(BlReader *reader, guint count, BlWorkFunc work, gpointer data) {
  Work shared = {work, data, count, 0};
  Worker workers[BL_MOST_WORKERS] = {{&shared, 0, reader, NULL}};
  guint wanted = MIN(MIN(count, g_get_num_processors()), BL_MOST_WORKERS);
  guint started = 1;
  for (BlReader *idle; started < wanted && (idle = bl_reader_borrow_another(reader)); started++) {
    workers[started] = (Worker){&shared, started, idle, NULL};
    workers[started].thread = g_thread_new("read", take_turns, &workers[started]);
  }
  take_turns(&workers[0]);
  for (guint i = 1; i < started; i++) {
    g_thread_join(workers[i].thread);
    bl_reader_give_back_another(reader, workers[i].reader);
  }
}
