/* The recorder's events. They have the shapes of the terms in a trace file, and are read by the same code. */
#include "core/import/spool/decoder-private.h"

#include "core/base/hash.h"
#include "core/import/spool/format.h"
#include "core/import/trace-port/arrow.h"
#include "core/import/trace-port/record.h"
#include "core/term/process-label.h"

/* A fun is not looked into, so a small message that holds one is cut too. It is not large for that. */
enum { LARGEST_CUT_BY_A_FUN = 4096 };

bool bl_spool_place_in_time(const BlSpoolDecoder *decoder, int64_t monotonic_ns, int64_t *wall_ns) {
  int64_t placed_ns = 0;
  if (__builtin_add_overflow(monotonic_ns, decoder->time_offset_ns, &placed_ns) || placed_ns < 0 ||
      placed_ns > BL_WALL_CLOCK_MAX_NS)
    return false;
  *wall_ns = placed_ns;
  return true;
}

/* Releases spell an atom's other letters in different ways. */
static uint64_t hash_ascii(const uint8_t *text, size_t length) {
  uint8_t any_bits = 0;
  for (size_t i = 0; i < length; i++)
    any_bits |= text[i];
  if (any_bits < 0x80)
    return bl_hash(text, length);
  uint64_t letters = 0;
  for (size_t i = 0; i < length; i++)
    letters = text[i] < 0x80 ? (letters << 7 | letters >> 57) ^ text[i] : letters;
  return letters;
}

/* The bytes after the atom that names a pid's or a reference's node. */
static const uint8_t *pass_node(const uint8_t *atom) {
  bool is_short = atom[0] == BL_TAG_ATOM || atom[0] == BL_TAG_SHORT_LATIN1_ATOM;
  return atom + (is_short ? 2U + atom[1] : 3 + bl_read_u16(atom + 1));
}

/* Takes in the term at `*at`, or the head of a tuple or a list, and moves past it. */
static inline uint64_t hash_next(uint64_t hash, const uint8_t **at, const uint8_t *end) {
  BlTerm term = {*at, 2};
  BlPid pid;
  switch (term.bytes[0]) {
  case BL_TAG_TUPLE:
    hash += term.bytes[1];
    break;
  case BL_TAG_BYTE:
    break;
  case BL_TAG_LIST:
    term.size = 5;
    break;
  case BL_TAG_ATOM:
  case BL_TAG_SHORT_LATIN1_ATOM:
    term.size += term.bytes[1];
    hash ^= hash_ascii(term.bytes + 2, term.size - 2);
    break;
  case BL_TAG_LONG_ATOM:
  case BL_TAG_LATIN1_ATOM:
    term.size = 3 + (size_t)bl_read_u16(term.bytes + 1);
    hash ^= hash_ascii(term.bytes + 3, term.size - 3);
    break;
  case BL_TAG_INTEGER:
  case BL_TAG_NIL:
    term.size = term.bytes[0] == BL_TAG_NIL ? 1 : 5;
    break;
  case BL_TAG_PID:
    hash ^= bl_read_u32(pass_node(term.bytes + 1));
    term.size = (size_t)(pass_node(term.bytes + 1) - term.bytes) + 12;
    break;
  case BL_TAG_REFERENCE: {
    const uint8_t *id = pass_node(term.bytes + 3) + 4;
    size_t id_bytes = 4 * (size_t)bl_read_u16(term.bytes + 1);
    hash ^= bl_hash(id, id_bytes);
    term.size = (size_t)(id - term.bytes) + id_bytes;
    break;
  }
  default:
    bl_term_measure(*at, (size_t)(end - *at), &term);
    if (bl_term_pid(term, &pid))
      hash ^= pid.number;
  }
  *at += term.size;
  return hash;
}

/* The same on every node and release, which spell atoms, nodes and blanks in different ways. */
static uint64_t hash_shape(BlTerm shape) {
  uint64_t hash = 0;
  for (const uint8_t *at = shape.bytes, *end = at + shape.size; at < end;) {
    uint64_t next = hash_next(hash, &at, end);
    hash = next == hash ? hash : bl_hash_with(0, next ^ next >> 32);
  }
  return bl_hash(&hash, sizeof hash);
}

/* {Subject, Tag, Shape, Destination or Sender, Size, Digest}, where a size that was cut short is negative.
 * The digest's lowest bit says that the message is mostly binaries. */
static bool read_message(BlInterner *interner, const BlTerm *elements, BlEvent *event) {
  int64_t size = 0;
  int64_t digest = 0;
  if (!bl_term_integer(elements[4], &size) || !bl_term_integer(elements[5], &digest))
    return false;
  event->message.size = (uint32_t)MIN(size < 0 ? -(uint64_t)size : (uint64_t)size, UINT32_MAX);
  event->message.is_cut = size < 0;
  event->message.is_shared = digest & 1;
  event->message.is_unread = digest >= BL_DIGEST_IS_UNREAD;
  event->message.hash = bl_intern_digest(interner, elements[2], event->message.hash, hash_shape) +
                        (bl_hash_with(0, (uint32_t)digest >> 1) >> 32 << BL_MESSAGE_SHAPE_BITS);
  if (event->kind == BL_EVENT_RECEIVE && event->message.role == BL_ROLE_PLAIN) {
    uint32_t sender = bl_intern_pid(interner, elements[3]);
    event->peer = sender ? sender : event->peer;
    event->message.role = bl_term_is(elements[3], "clock_service") ? BL_ROLE_TIMER : BL_ROLE_PLAIN;
  }
  return true;
}

static void take_as_hint(BlSpoolDecoder *decoder, const BlEvent *event) {
  BlHint hint = bl_hint_from_event(event);
  if (bl_event_is(event, BL_KIND(SPAWNED) | BL_KIND(OPEN)))
    g_array_append_vals(decoder->existing, &(BlExisting){.address = event->subject}, 1);
  if (event->kind == BL_EVENT_EXIT)
    bl_id_set_put(decoder->gone, event->subject, true);
  if (hint.address)
    bl_definitions_add_hint(decoder->import.definitions, hint);
}

bool bl_spool_take(BlSpoolDecoder *decoder, const BlEvent *event, bool is_early) {
  if (bl_id_set_has(decoder->own, event->subject) ||
      (event->kind != BL_EVENT_SPAWNED && bl_id_set_has(decoder->own, event->peer)))
    return false;
  if (event->kind == BL_EVENT_CALL && !decoder->probes)
    bl_id_set_put(decoder->called, event->function, true);
  if (event->kind == BL_EVENT_REGISTER)
    bl_id_set_put(decoder->registered, event->text, true);
  if (is_early) {
    take_as_hint(decoder, event);
    return false;
  }
  decoder->extent.to_ns = MAX(decoder->extent.to_ns, event->time_ns);
  bl_batch_add(&decoder->batch, *event);
  return true;
}

void bl_spool_add_mark(BlSpoolDecoder *decoder, BlEventKind kind, int64_t time_ns) {
  bl_batch_add(&decoder->batch, (BlEvent){time_ns, .scheduler = BL_NO_SCHEDULER, .kind = kind});
}

/* Whoever opens or closes the gate is running. */
static void read_gate(BlSpoolDecoder *decoder, bool opens, BlEvent event) {
  decoder->openings += opens;
  decoder->extent =
      (BlSpan){MIN(decoder->extent.from_ns, event.time_ns), MAX(decoder->extent.to_ns, event.time_ns)};
  decoder->vm.has_pauses = true;
  if (opens)
    bl_spool_add_mark(decoder, BL_EVENT_RESUME, event.time_ns);
  event.kind = opens ? BL_EVENT_IN : BL_EVENT_OUT;
  if (decoder->has_runs && decoder->has_everyone && event.subject)
    bl_batch_add(&decoder->batch, event);
  if (!opens)
    bl_spool_add_mark(decoder, BL_EVENT_PAUSE, event.time_ns);
}

static bool is_made_sensitive(BlTerm call) {
  BlTerm parts[3];
  return bl_term_tuple(call, parts, 3) == 3 && bl_term_is(parts[0], "erlang") &&
         bl_term_is(parts[1], "process_flag");
}

/* Leaves a marker where the event says nothing. The gate's events become a pause and its end. */
static bool read_other(BlInterner *interner, const BlSpooledEvent *spooled, BlEvent *event) {
  static const uint8_t call_tag[] = {BL_TAG_ATOM, 4, 'c', 'a', 'l', 'l'};
  const BlTerm *elements = spooled->elements;
  bool is_active = bl_term_is(elements[1], "active");
  event->kind = BL_EVENT_MARKER;
  if (spooled->count == 2) {
    event->kind = bl_term_is(elements[1], "gate_opened") ? BL_EVENT_RESUME : BL_EVENT_PAUSE;
  } else if (bl_term_is(elements[1], "seq_trace")) {
    event->subject = 0;
    bl_arrow_read_seq_trace(interner, elements[0], elements[2], event);
  } else if (spooled->count == 5 && bl_term_is(elements[1], "span")) {
    return bl_spool_decode_span(interner, elements, event);
  } else if (spooled->count == 4 && bl_spool_decode_stack(interner, elements, event)) {
    return event->subject != 0;
  } else if (bl_term_is(elements[1], "label")) {
    event->kind = BL_EVENT_LABEL;
    event->text = bl_intern_process_label(interner, elements[2]);
    return event->subject != 0;
  } else if (bl_term_is(elements[1], "child_id") && bl_child_id_is_a_name(elements[2])) {
    event->kind = BL_EVENT_LABEL;
    event->label.is_child_id = true;
    event->text = bl_term_is_atom(elements[2]) ? bl_intern_process_label(interner, elements[2])
                                               : bl_intern_name_label(interner, elements[2]);
    return event->subject != 0;
  } else if (bl_term_is(elements[1], "gone")) {
    event->kind = BL_EVENT_EXIT;
    return event->subject != 0;
  } else if (bl_term_is(elements[1], "asked")) {
    event->kind = BL_EVENT_ASKED;
    event->peer = event->subject;
    event->subject = 0;
    event->during.length_ns = bl_spool_bounded(elements[2], BL_TIME_MAX);
  } else if (bl_term_is(elements[1], "unseen") ||
             (bl_term_is(elements[1], "note") && is_made_sensitive(elements[2]))) {
    event->kind = BL_EVENT_UNSEEN;
    event->during.length_ns = bl_spool_bounded(elements[2], BL_TIME_MAX);
    return event->subject != 0;
  } else if (bl_term_is(elements[1], "note")) {
    bl_record_read_trace(interner, (BlTerm[]){elements[0], {call_tag, sizeof call_tag}, elements[2]}, 3,
                         event);
    event->kind = bl_event_is(event, BL_NOTE_KINDS) ? event->kind : BL_EVENT_MARKER;
    event->function = 0;
  } else if (is_active || bl_term_is(elements[1], "inactive")) {
    event->kind = is_active ? BL_EVENT_ACTIVE : BL_EVENT_INACTIVE;
    event->function = bl_intern_mfa(interner, elements[2]);
    return event->subject != 0;
  }
  return true;
}

bool bl_spool_decode_event(BlInterner *interner, const BlSpooledEvent *spooled, BlEvent *event) {
  const BlTerm *elements = spooled->elements;
  *event = (BlEvent){spooled->time_ns, .scheduler = spooled->scheduler, .clock = BL_CLOCK_WALL,
                     .kind = BL_EVENT_TRACED};
  if (spooled->count < 2 || spooled->count > BL_MOST_EVENT_ELEMENTS)
    return false;
  bool is_message = spooled->count == BL_MOST_EVENT_ELEMENTS;
  uint32_t count = is_message ? (bl_term_is(elements[1], "receive") ? 3U : 4U) : spooled->count;
  if (!bl_record_read_trace(interner, elements, count, event) || event->kind == BL_EVENT_TRACED)
    return read_other(interner, spooled, event);
  int64_t words = 0;
  if (bl_event_is(event, BL_GC_KINDS) && bl_term_integer(elements[2], &words))
    event->gc.words_and_one = (uint32_t)CLAMP(words, 0, UINT32_MAX - 1) + 1;
  return !bl_event_is(event, BL_MESSAGE_KINDS) || (is_message && read_message(interner, elements, event));
}

static void count_unknowns(BlSpoolDecoder *decoder, const BlEvent *event) {
  if (event->kind == BL_EVENT_UNSEEN && !bl_id_set_has(decoder->unseen, event->subject)) {
    bl_id_set_put(decoder->unseen, event->subject, true);
    decoder->unseen_count++;
  }
  decoder->cut_sizes += event->kind == BL_EVENT_SEND && event->message.is_cut &&
                        (event->message.is_unread || event->message.size > LARGEST_CUT_BY_A_FUN);
}

/* The listing of the processes asks before the start, and must not make the recording begin sooner. */
static bool is_needless_question(const BlSpoolDecoder *decoder, const BlEvent *event) {
  return event->kind == BL_EVENT_ASKED && (!decoder->has_runs || event->time_ns < decoder->extent.from_ns);
}

static void accept_event(BlSpoolDecoder *decoder, const BlEvent *event) {
  bool is_early = event->time_ns == BL_EARLY;
  if (bl_event_is(event, BL_KIND(PAUSE) | BL_KIND(RESUME))) {
    if (!is_early)
      read_gate(decoder, event->kind == BL_EVENT_RESUME, *event);
  } else if (event->kind == BL_EVENT_SAMPLE) {
    if (!is_early)
      bl_spool_take_stack(decoder, *event);
  } else if (event->kind != BL_EVENT_MARKER && !is_needless_question(decoder, event) &&
             bl_spool_take(decoder, event, is_early)) {
    count_unknowns(decoder, event);
  }
}

/* In two passes, since copying an event right after writing its time stalls the processor. */
size_t bl_spool_accept_events(BlSpoolDecoder *decoder, BlEvent *events, size_t count) {
  size_t damaged = 0;
  for (BlEvent *event = events; event < events + count; event++) {
    if (!decoder->is_described ||
        (event->time_ns != BL_EARLY && !bl_spool_place_in_time(decoder, event->time_ns, &event->time_ns))) {
      event->kind = BL_EVENT_MARKER;
      damaged++;
    }
  }
  for (const BlEvent *event = events; event < events + count; event++)
    accept_event(decoder, event);
  return damaged;
}

bool bl_spool_read_event(BlSpoolDecoder *decoder, const BlSpooledEvent *spooled) {
  BlEvent event;
  return bl_spool_decode_event(decoder->interner, spooled, &event) &&
         bl_spool_accept_events(decoder, &event, 1) == 0;
}
