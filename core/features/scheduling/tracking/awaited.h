/* Whose answer a process awaits, which tells a wait in which it is blocked from one in which it is idle. */
#pragma once

#include "core/model/event.h"

typedef struct {
  uint32_t peer;      /* whom it last asked something; 0 for no one */
  uint32_t addressee; /* of its last message, whatever that was */
  bool is_call;       /* It is blocked until a reply or a timeout comes, whatever else wakes it. */
  bool is_certain;    /* What it asks is no answer to something that was sent unseen. */
} BlAwaited;

static inline void bl_awaited_end(BlAwaited *awaited) {
  awaited->peer = 0;
  awaited->is_call = false;
}

/* A plain message is an answer if its receiver awaits one from the sender, and else it may be a question. Of
 * two that were already talking, and only to each other, nothing shows which one asks. `receiver` is NULL for
 * one on another node. */
static inline void bl_awaited_see_send(BlAwaited *sender, BlAwaited *receiver, const BlEvent *event) {
  BlMessageRole role = event->message.role;
  bool is_plain = role == BL_ROLE_PLAIN;
  bool answers = receiver && receiver->peer == event->subject && !bl_role_is_request(role);
  bool asks = bl_role_is_request(role) || (is_plain && receiver && receiver != sender && !answers);
  if (answers && (!is_plain || !receiver->is_call))
    bl_awaited_end(receiver);
  bool is_told_apart =
      receiver && (receiver->is_certain || (receiver->addressee && receiver->addressee != event->subject));
  bool is_certain = sender->is_certain || (asks && (!is_plain || is_told_apart));
  *sender = (BlAwaited){asks ? event->peer : 0, event->peer, role == BL_ROLE_GEN_CALL, is_certain};
}

static inline void bl_awaited_see_receive(BlAwaited *receiver, const BlEvent *event) {
  BlMessageRole role = event->message.role;
  if (role == BL_ROLE_REPLY || role == BL_ROLE_TRANSFER || role == BL_ROLE_TIMER ||
      (role == BL_ROLE_DOWN && event->peer == receiver->peer))
    bl_awaited_end(receiver);
}
