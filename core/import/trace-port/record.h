/* Turns the payload of one trace-port record into one event. */
#pragma once

#include "core/import/interner.h"
#include "core/model/event.h"

typedef enum {
  BL_RECORD_EVENT,
  BL_RECORD_DROP_NOTICE, /* ttb's {drop, N}; the event's size is N */
  BL_RECORD_DAMAGED,
} BlRecordKind;

BlRecordKind bl_record_decode(BlInterner *interner, const uint8_t *payload, size_t size, BlEvent *event);
