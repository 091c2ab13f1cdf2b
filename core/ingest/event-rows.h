/* Writes the events that are stored as they are, a row each: messages, and the sizes of heaps. */
#pragma once

#include "core/ingest/cast.h"
#include "core/store/track-writer.h"

typedef struct {
  BlTrackWriter *writer;
  BlMember *members;
  BlNode *node;
  uint32_t node_id;
  uint64_t heap_words; /* of all its processes */
} BlEventRows;

/* The event's subject and peer are actors. */
void bl_event_rows_track(BlEventRows *rows, const BlEvent *event);
