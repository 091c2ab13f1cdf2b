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
