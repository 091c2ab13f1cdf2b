#include "core/import/trace-port/message.h"

#include "core/base/hash.h"
#include "core/import/trace-port/entry-point.h"
#include "core/term/binaries.h"

/* Copying a smaller message costs nothing to speak of, whatever it is made of. */
enum { ELEMENTS_SEARCHED = 5, LEAST_BYTES_WEIGHED = 4096 };

static uint64_t hash_of(BlTerm term) {
  return bl_hash(term.bytes, term.size);
}

static void read_common(BlInterner *interner, BlTerm message, BlEvent *event) {
  event->message.size = (uint32_t)message.size + 1; /* with the version byte, as term_to_binary/1 counts */
  uint64_t hash = hash_of(message);
  event->message.hash = hash;
  event->text = bl_intern_message_label(interner, message, hash);
  event->function = bl_entry_point_of_task(interner, message);
}

static bool is_pid(BlTerm term) {
  return term.bytes[0] == BL_TAG_PID || term.bytes[0] == BL_TAG_OLD_PID;
}

/* The tag is a reference, the one in {From, Reference}, or the {Reference, Index} of Task.async_stream. */
static void search_element(BlInterner *interner, BlTerm element, BlEvent *event, bool *names_sender) {
  BlTerm pair[2];
  BlTerm tag = {0};
  bool is_pair = bl_term_tuple(element, NULL, 0) == 2 && bl_term_tuple(element, pair, 2) == 2;
  if (is_pair && is_pid(pair[0])) {
    *names_sender |= bl_intern_pid(interner, pair[0]) == event->subject;
    element = pair[1];
  } else if (is_pid(element)) {
    *names_sender |= bl_intern_pid(interner, element) == event->subject;
  }
  if (event->message.tag)
    return;
  if (bl_term_reference(element, &tag))
    event->message.tag = hash_of(tag);
  else if (is_pair && bl_term_reference(pair[0], &tag))
    event->message.tag = hash_of(element);
}

/* A tagged message that says who sent it is a request. Any other may be a reply. */
static void find_tag(BlInterner *interner, BlTerm message, BlEvent *event) {
  BlTerm elements[ELEMENTS_SEARCHED];
  bool is_gen_call = bl_term_is_tagged(message, 3, "$gen_call");
  uint32_t arity = bl_term_tuple(message, elements, ELEMENTS_SEARCHED);
  bool names_sender = false;
  for (uint32_t i = 0; i < MIN(arity, is_gen_call ? 2 : ELEMENTS_SEARCHED); i++)
    search_element(interner, elements[i], event, &names_sender);
  if (event->message.tag && names_sender)
    event->message.role = is_gen_call ? BL_ROLE_GEN_CALL : BL_ROLE_REQUEST;
}

void bl_message_read_send(BlInterner *interner, BlTerm message, BlTerm destination, BlEvent *event) {
  BlTerm alias;
  read_common(interner, message, event);
  event->message.is_shared = message.size >= LEAST_BYTES_WEIGHED &&
                             bl_is_mostly_binaries(bl_term_count_binary_bytes(message), message.size);
  find_tag(interner, message, event);
  bool is_alias = bl_term_reference(destination, &alias);
  event->peer = is_alias ? bl_intern_alias(interner, alias) : bl_intern_destination(interner, destination);
  if (is_alias && !event->message.tag)
    event->message.tag = hash_of(alias);
}

/* Drivers name their port first or second, as in {Port,{data,_}} and {tcp,Port,_}. That tells the sender even
 * where ports are not traced. */
static void find_port(BlInterner *interner, BlTerm message, BlEvent *event) {
  BlTerm elements[2];
  uint32_t arity = bl_term_tuple(message, elements, 2);
  for (uint32_t i = 0; i < MIN(arity, 2); i++) {
    BlPid port;
    if (!is_pid(elements[i]) && bl_term_pid(elements[i], &port))
      event->peer = bl_intern_pid(interner, elements[i]);
  }
}

/* As its receiver spells it, and so as the reply will. The caller may be on a node that spells it otherwise.
 */
static void find_tag_of_call(BlTerm message, BlEvent *event) {
  BlTerm elements[2];
  BlTerm from[2];
  BlTerm tag;
  if (bl_term_is_tagged(message, 3, "$gen_call") && bl_term_tuple(message, elements, 2) &&
      bl_term_tuple(elements[1], from, 2) == 2 && bl_term_reference(from[1], &tag))
    event->message.tag = hash_of(tag);
}

void bl_message_read_receive(BlInterner *interner, BlTerm message, BlEvent *event) {
  static const struct {
    const char *tag;
    uint8_t arity;
    uint8_t origin; /* the element that names it */
    BlMessageRole role;
  } signals[] = {
      {"DOWN", 5, 3, BL_ROLE_DOWN}, {"EXIT", 3, 1, BL_ROLE_EXIT}, {"ETS-TRANSFER", 4, 2, BL_ROLE_TRANSFER}};
  read_common(interner, message, event);
  find_port(interner, message, event);
  find_tag_of_call(message, event);
  if (bl_term_is(message, "timeout") || bl_term_is_tagged(message, 3, "timeout"))
    event->message.role = BL_ROLE_TIMER;
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
    BlTerm elements[ELEMENTS_SEARCHED];
    if (bl_term_is_tagged(message, signals[i].arity, signals[i].tag) &&
        bl_term_tuple(message, elements, ELEMENTS_SEARCHED)) {
      event->message.role = signals[i].role;
      event->peer = bl_intern_pid(interner, elements[signals[i].origin]);
    }
  }
}
