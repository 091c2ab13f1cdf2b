/* What a message's shape says of it: that it asks for a reply, may be one, or comes from the VM itself. */
#pragma once

#include "core/import/interner.h"
#include "core/model/event.h"

/* Both fill in an event whose subject is set. */
void bl_message_read_send(BlInterner *interner, BlTerm message, BlTerm destination, BlEvent *event);
void bl_message_read_receive(BlInterner *interner, BlTerm message, BlEvent *event);
