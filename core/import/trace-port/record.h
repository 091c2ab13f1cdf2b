/* Turns the payload of one trace-port record into one event. */
#pragma once

#include "core/import/interner.h"
#include "core/model/event.h"

typedef enum {
  BL_RECORD_EVENT,
  BL_RECORD_DROP_NOTICE, /* ttb's {drop, N}; the event's size is N */
  BL_RECORD_DAMAGED,
} BlRecordKind;

/* Subject, Tag, Data... [, MatchResult] [, Scheduler]. A tag that says nothing gives BL_EVENT_TRACED. */
bool bl_record_read_trace(BlInterner *interner, const BlTerm *elements, uint32_t count, BlEvent *event);

BlRecordKind bl_record_decode(BlInterner *interner, const uint8_t *payload, size_t size, BlEvent *event);

/* Most records repeat a recent one in all but their time, which comes last. So their events are remembered by
 * a hash of the rest. It starts as all 0. */
enum { BL_RECORD_MEMOS = 1024 };

typedef struct {
  uint64_t key;
  BlEvent event;
} BlRecordMemo;

typedef struct {
  size_t time_size; /* of the latest that was decoded */
  BlRecordMemo of[BL_RECORD_MEMOS];
} BlRecordMemos;

/* Gives what bl_record_decode() does, but sooner. The memos go with one interner. */
BlRecordKind bl_record_recall(BlRecordMemos *memos, BlInterner *interner, const uint8_t *payload, size_t size,
                              BlEvent *event);
