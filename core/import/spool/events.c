/* The recorder's events. They have the shapes of the terms in a trace file, and are read by the same code. */
#include "core/import/spool/reading.h"

#include "core/base/hash.h"
#include "core/import/spool/format.h"
#include "core/import/trace-port/arrow.h"
#include "core/import/trace-port/record.h"

/* A fun is not looked into, so a small message that holds one is cut too. It is not large for that. */
enum { LARGEST_CUT_BY_A_FUN = 4096 };

bool bl_spool_place_in_time(const BlSpoolReading *reading, int64_t monotonic_ns, int64_t *wall_ns) {
  int64_t placed_ns = 0;
  if (__builtin_add_overflow(monotonic_ns, reading->episode.time_offset_ns, &placed_ns) || placed_ns < 0 ||
      placed_ns > BL_WALL_CLOCK_MAX_NS)
    return false;
  *wall_ns = placed_ns;
  return true;
}

/* The same on every node and release, which spell atoms, nodes and blanks in different ways. */
static uint64_t hash_shape(BlTerm shape) {
  uint8_t essence[512];
  size_t size = 0;
  for (const uint8_t *at = shape.bytes, *end = at + shape.size; at < end;) {
    BlTerm term = {at, at[0] == BL_TAG_TUPLE ? 2 : 5};
    BlTerm reference;
    BlAtom atom;
    BlPid pid;
    if (at[0] != BL_TAG_TUPLE && at[0] != BL_TAG_LIST)
      bl_term_measure(at, (size_t)(end - at), &term);
    at += term.size;
    BlTerm part = {0};
    if (term.bytes[0] == BL_TAG_TUPLE || term.bytes[0] == BL_TAG_LIST)
      part = (BlTerm){term.bytes, term.bytes[0] == BL_TAG_TUPLE ? 2 : 0};
    else if (bl_term_atom(term, &atom))
      part = (BlTerm){(const uint8_t *)atom.text, atom.length};
    else if (bl_term_pid(term, &pid))
      part = (BlTerm){(const uint8_t *)&pid.number, sizeof pid.number};
    else if (term.bytes[0] == BL_TAG_REFERENCE && bl_term_reference(term, &reference))
      part = (BlTerm){at - 4 * (size_t)bl_read_u16(term.bytes + 1), 4 * (size_t)bl_read_u16(term.bytes + 1)};
    bool is_text = part.size > 0 && bl_term_is_atom(term);
    for (size_t i = 0; i < part.size && size < sizeof essence; i++)
      if (!is_text || part.bytes[i] < 0x80)
        essence[size++] = part.bytes[i];
  }
  return bl_hash(essence, size);
}

/* {Subject, Tag, Shape, Destination or Sender, Size, Digest}, where a size that was cut short is negative.
 * The digest's lowest bit says that the message is mostly binaries. */
static bool read_message(BlSpoolReading *reading, const BlTerm *elements, BlEvent *event) {
  int64_t size = 0;
  int64_t digest = 0;
  if (!bl_term_integer(elements[4], &size) || !bl_term_integer(elements[5], &digest))
    return false;
  event->size = (uint32_t)MIN(ABS(size), UINT32_MAX);
  event->is_cut = size < 0;
  event->is_shared = digest & 1;
  event->is_unread = digest >= BL_DIGEST_IS_UNREAD;
  event->hash =
      hash_shape(elements[2]) + (reading->ignores_digests ? 0 : bl_hash_with(0, (uint32_t)digest >> 1) >> 1);
  if (event->kind == BL_EVENT_RECEIVE && event->role == BL_ROLE_PLAIN) {
    uint32_t sender = bl_intern_pid(reading->interner, elements[3]);
    event->peer = sender ? sender : event->peer;
    event->role = bl_term_is(elements[3], "clock_service") ? BL_ROLE_TIMER : BL_ROLE_PLAIN;
  }
  return true;
}

static void take_as_hint(BlSpoolReading *reading, const BlEvent *event) {
  BlHint hint = {.address = event->subject};
  if (event->kind == BL_EVENT_SPAWNED || event->kind == BL_EVENT_OPEN) {
    hint = (BlHint){event->subject, .entry = event->function, .kind = event->text, .parent = event->peer};
    g_array_append_vals(reading->episode.residents, &(BlResident){.address = event->subject}, 1);
  }
  hint.name = event->kind == BL_EVENT_REGISTER ? event->text : 0;
  hint.label = event->kind == BL_EVENT_LABEL ? event->text : 0;
  if (event->kind == BL_EVENT_EXIT)
    bl_id_set_put(reading->episode.gone, event->subject, true);
  else if (hint.entry || hint.kind || hint.parent || hint.name || hint.label)
    bl_definitions_add_hint(reading->import->definitions, hint);
}

bool bl_spool_take(BlSpoolReading *reading, BlEvent event, bool is_early) {
  if (bl_id_set_has(reading->own, event.subject) ||
      (event.kind != BL_EVENT_SPAWNED && bl_id_set_has(reading->own, event.peer)))
    return false;
  if (event.kind == BL_EVENT_CALL && !reading->episode.probes)
    bl_id_set_put(reading->called, event.function, true);
  if (event.kind == BL_EVENT_REGISTER)
    bl_id_set_put(reading->registered, event.text, true);
  if (is_early) {
    take_as_hint(reading, &event);
    return false;
  }
  reading->episode.extent.to_ns = MAX(reading->episode.extent.to_ns, event.time_ns);
  bl_batch_add(&reading->batch, event);
  return true;
}

void bl_spool_add_mark(BlSpoolReading *reading, BlEventKind kind, int64_t time_ns) {
  bl_batch_add(&reading->batch, (BlEvent){time_ns, .scheduler = BL_NO_SCHEDULER, .kind = kind});
}

/* Whoever opens or closes the gate is running. */
static void read_gate(BlSpoolReading *reading, bool opens, BlEvent event) {
  reading->episode.openings += opens;
  reading->episode.extent = (BlSpan){MIN(reading->episode.extent.from_ns, event.time_ns),
                                     MAX(reading->episode.extent.to_ns, event.time_ns)};
  reading->vm.has_pauses = true;
  if (opens)
    bl_spool_add_mark(reading, BL_EVENT_RESUME, event.time_ns);
  event.kind = opens ? BL_EVENT_IN : BL_EVENT_OUT;
  if (reading->episode.has_runs && reading->episode.has_everyone && event.subject)
    bl_batch_add(&reading->batch, event);
  if (!opens)
    bl_spool_add_mark(reading, BL_EVENT_PAUSE, event.time_ns);
}

static bool is_made_sensitive(BlTerm call) {
  BlTerm parts[3];
  return bl_term_tuple(call, parts, 3) == 3 && bl_term_is(parts[0], "erlang") &&
         bl_term_is(parts[1], "process_flag");
}

static void read_unseen(BlSpoolReading *reading, int64_t duration_ns, BlEvent *event) {
  event->kind = BL_EVENT_UNSEEN;
  event->duration_ns = duration_ns;
  if (!bl_id_set_has(reading->own, event->subject))
    bl_id_set_put(reading->unseen, event->subject, true);
}

/* Leaves a marker where the event says nothing. */
static bool read_other(BlSpoolReading *reading, const BlSpooledEvent *spooled, BlEvent *event) {
  static const uint8_t call_tag[] = {BL_TAG_ATOM, 4, 'c', 'a', 'l', 'l'};
  const BlTerm *elements = spooled->elements;
  bool is_active = bl_term_is(elements[1], "active");
  int64_t number = 0;
  event->kind = BL_EVENT_MARKER;
  if (spooled->count == 2) {
    if (spooled->time_ns != BL_EARLY)
      read_gate(reading, bl_term_is(elements[1], "gate_opened"), *event);
  } else if (bl_term_is(elements[1], "seq_trace")) {
    event->subject = 0;
    bl_arrow_read_seq_trace(reading->interner, elements[0], elements[2], event);
  } else if (bl_term_is(elements[1], "asked")) {
    event->kind = BL_EVENT_ASKED;
    event->peer = event->subject;
    event->subject = 0;
    event->duration_ns = bl_spool_bounded(elements[2], BL_TIME_MAX);
  } else if (bl_term_is(elements[1], "unseen")) {
    read_unseen(reading, bl_spool_bounded(elements[2], BL_TIME_MAX), event);
  } else if (bl_term_is(elements[1], "note") && is_made_sensitive(elements[2])) {
    read_unseen(reading, 0, event);
  } else if (bl_term_is(elements[1], "note")) {
    bl_record_read_trace(reading->interner, (BlTerm[]){elements[0], {call_tag, sizeof call_tag}, elements[2]},
                         3, event);
    event->kind = event->kind > BL_EVENT_CALL ? event->kind : BL_EVENT_MARKER;
    event->function = 0;
  } else if (is_active || bl_term_is(elements[1], "inactive")) {
    event->kind = is_active ? BL_EVENT_ACTIVE : BL_EVENT_INACTIVE;
    event->function = bl_intern_mfa(reading->interner, elements[2]);
    if (bl_term_integer(elements[0], &number) && event->scheduler != BL_NO_SCHEDULER)
      event->subject = bl_intern_scheduler(reading->interner, event->scheduler);
    return event->subject != 0;
  }
  return true;
}

bool bl_spool_read_event(BlSpoolReading *reading, const BlSpooledEvent *spooled) {
  const BlTerm *elements = spooled->elements;
  BlEvent event = {.scheduler = spooled->scheduler, .clock = BL_CLOCK_WALL, .kind = BL_EVENT_TRACED};
  bool is_early = spooled->time_ns == BL_EARLY;
  if (!is_early && spooled->time_ns < reading->episode.since_ns)
    return true;
  if (!reading->episode.is_described || spooled->count < 2 || spooled->count > BL_MOST_EVENT_ELEMENTS ||
      (!is_early && !bl_spool_place_in_time(reading, spooled->time_ns, &event.time_ns)))
    return false;
  bool is_message = spooled->count == BL_MOST_EVENT_ELEMENTS;
  uint32_t count = is_message ? (bl_term_is(elements[1], "receive") ? 3U : 4U) : spooled->count;
  bool is_trace =
      bl_record_read_trace(reading->interner, elements, count, &event) && event.kind != BL_EVENT_TRACED;
  int64_t words = 0;
  if (!is_trace ? !read_other(reading, spooled, &event)
                : event.kind >= BL_EVENT_SEND && (!is_message || !read_message(reading, elements, &event)))
    return false;
  if ((event.kind == BL_EVENT_GC_START || event.kind == BL_EVENT_GC_END) &&
      bl_term_integer(elements[2], &words))
    event.size = (uint32_t)CLAMP(words, 0, UINT32_MAX - 1) + 1;
  if (event.kind == BL_EVENT_ASKED && !reading->episode.has_runs)
    return true;
  if (event.kind != BL_EVENT_MARKER && bl_spool_take(reading, event, is_early))
    reading->cut_sizes +=
        event.is_cut && event.kind == BL_EVENT_SEND && (event.is_unread || event.size > LARGEST_CUT_BY_A_FUN);
  return true;
}
