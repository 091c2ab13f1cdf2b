/* Spells out the events in one of the tracer NIF's blocks. */
#pragma once

#include "core/term/term.h"

#define BL_EARLY INT64_MIN /* in place of the time of an event from before the recording began */

enum { BL_MOST_EVENT_ELEMENTS = 6 };

/* {Subject, Tag, ...}, from either back end. */
typedef struct {
  int64_t time_ns; /* on the VM's monotonic clock */
  uint16_t scheduler;
  BlTerm tuple;
  uint32_t count;
  BlTerm elements[BL_MOST_EVENT_ELEMENTS];
} BlSpooledEvent;

typedef struct BlBlockReader BlBlockReader;

BlBlockReader *bl_block_reader_new(void (*take)(const BlSpooledEvent *event, gpointer data), gpointer data);
void bl_block_reader_free(BlBlockReader *reader);

/* False if it is damaged, which loses the rest of it. */
bool bl_block_reader_read(BlBlockReader *reader, const uint8_t *bytes, size_t size);
