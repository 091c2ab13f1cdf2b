/* Tells ThreadSanitizer what GLib's locks, queues and reference counts order. They are built on futexes and
 * atomic operations in a library that it does not watch, so it would report everything that they guard. The
 * linker's --wrap sends each call of NAME to __wrap_NAME, and of __real_NAME to GLib. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(g_mutex_lock);
void __wrap_g_mutex_lock(GMutex *mutex) {
  __real_g_mutex_lock(mutex);
  __tsan_acquire(mutex);
}

WRAP(g_mutex_unlock);
void __wrap_g_mutex_unlock(GMutex *mutex) {
  __tsan_release(mutex);
  __real_g_mutex_unlock(mutex);
}

WRAP(g_cond_wait);
void __wrap_g_cond_wait(GCond *cond, GMutex *mutex) {
  __tsan_release(mutex);
  __real_g_cond_wait(cond, mutex);
  __tsan_acquire(mutex);
}

WRAP(g_cond_wait_until);
gboolean __wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time) {
  __tsan_release(mutex);
  gboolean is_signalled = __real_g_cond_wait_until(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return is_signalled;
}

WRAP(g_async_queue_push);
void __wrap_g_async_queue_push(GAsyncQueue *queue, gpointer item) {
  __tsan_release(item);
  __real_g_async_queue_push(queue, item);
}

WRAP(g_async_queue_push_front);
void __wrap_g_async_queue_push_front(GAsyncQueue *queue, gpointer item) {
  __tsan_release(item);
  __real_g_async_queue_push_front(queue, item);
}

static gpointer acquire(gpointer item) {
  if (item)
    __tsan_acquire(item);
  return item;
}

WRAP(g_async_queue_pop);
gpointer __wrap_g_async_queue_pop(GAsyncQueue *queue) {
  return acquire(__real_g_async_queue_pop(queue));
}

WRAP(g_async_queue_try_pop);
gpointer __wrap_g_async_queue_try_pop(GAsyncQueue *queue) {
  return acquire(__real_g_async_queue_try_pop(queue));
}

WRAP(g_once_init_enter);
gboolean __wrap_g_once_init_enter(volatile void *location) {
  gboolean is_first = __real_g_once_init_enter(location);
  __tsan_acquire((void *)location);
  return is_first;
}

WRAP(g_once_init_leave);
void __wrap_g_once_init_leave(volatile void *location, gsize result) {
  __tsan_release((void *)location);
  __real_g_once_init_leave(location, result);
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box) {
  GDestroyNotify clear = clear_box;
  __tsan_acquire(box);
  if (clear)
    clear(box);
}

WRAP(g_atomic_rc_box_release_full);
void __wrap_g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear) {
  __tsan_release(box);
  clear_box = clear;
  __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

WRAP(g_atomic_rc_box_release);
void __wrap_g_atomic_rc_box_release(gpointer box) {
  __wrap_g_atomic_rc_box_release_full(box, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
