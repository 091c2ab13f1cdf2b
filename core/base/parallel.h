/* Decodes a stream on several threads. Each takes the next block, decodes it on its own, and waits for its
 * turn to hand the result on, so results keep the order of the stream. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  /* A worker is one thread's buffers. */
  gpointer (*new_worker)(gpointer job);
  GDestroyNotify free_worker;
  /* In one thread at a time. False at the end. */
  bool (*read)(gpointer job, gpointer worker);
  /* In several threads at once. */
  void (*decode)(gpointer worker);
  /* In one thread at a time, in the order of `read`. False stops that thread. */
  bool (*hand_on)(gpointer job, gpointer worker);
} BlDecoding;

/* The calling thread is one of the workers. */
void bl_decode_in_parallel(const BlDecoding *decoding, gpointer job);
