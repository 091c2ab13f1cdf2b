#include "core/import/trace-port/record.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/import/trace-port/arrow.h"
#include "core/import/trace-port/entry-point.h"
#include "core/import/trace-port/group-call.h"
#include "core/import/trace-port/message.h"
#include "core/term/digest.h"
#include "core/term/items.h"

enum { MAX_ELEMENTS = 10, LONGEST_REMEMBERED = 128 };

/* A CPU clock has the wall clock's shape, but starts near zero: no VM ran before 1973. */
#define FIRST_WALL_MEGASECOND 100

static bool read_wall_time(const int64_t parts[3], BlEvent *event) {
  int64_t mega = parts[0];
  if (mega < 0 || mega >= BL_WALL_CLOCK_MAX_NS / 1000000000000000 || (uint64_t)parts[1] >= 1000000 ||
      (uint64_t)parts[2] >= 1000000)
    return false;
  event->clock = mega < FIRST_WALL_MEGASECOND ? BL_CLOCK_CPU : BL_CLOCK_WALL;
  event->time_ns =
      event->clock == BL_CLOCK_CPU ? 0 : ((mega * 1000000 + parts[1]) * 1000000 + parts[2]) * 1000;
  return true;
}

static inline const uint8_t *read_integer_within(const uint8_t *at, const uint8_t *end, int64_t *value) {
  if (end - at < 2)
    return NULL;
  int size = at[0] == BL_TAG_INTEGER ? 5 : at[0] == BL_TAG_BYTE ? 2 : 3 + at[1];
  return size <= end - at ? bl_read_integer(at, value) : NULL;
}

/* {Mega, Seconds, Micro}, {Nanoseconds, Unique} or Nanoseconds. The bytes need not have been checked. */
static bool read_time(BlTerm stamp, BlEvent *event) {
  int64_t parts[3];
  bool is_tuple = stamp.size > 2 && stamp.bytes[0] == BL_TAG_TUPLE;
  unsigned count = is_tuple ? stamp.bytes[1] : 1;
  const uint8_t *at = stamp.bytes + (is_tuple ? 2 : 0);
  const uint8_t *end = stamp.bytes + stamp.size;
  if (is_tuple && count != 2 && count != 3)
    return false;
  for (unsigned i = 0; i < count; i++)
    if (!(at = read_integer_within(at, end, &parts[i])))
      return false;
  if (at != end)
    return false;
  if (count == 3)
    return read_wall_time(parts, event);
  event->clock = BL_CLOCK_MONOTONIC;
  event->time_ns = parts[0];
  return ABS(parts[0]) <= BL_MONOTONIC_CLOCK_MAX_NS;
}

static uint16_t read_scheduler(BlTerm term) {
  int64_t number = 0;
  bool is_valid = bl_term_integer(term, &number) && number >= 0 && number <= BL_MAX_SCHEDULERS;
  return is_valid ? (uint16_t)number : BL_NO_SCHEDULER;
}

static void read_location(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  event->function = bl_intern_mfa(interner, data[0]);
}

static void read_spawn(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  BlEntryPoint entry = bl_entry_point_find(interner, data[1]);
  bool is_for_other_node = entry.requester && event->kind == BL_EVENT_SPAWNED;
  event->peer = is_for_other_node ? entry.requester : bl_intern_pid(interner, data[0]);
  event->function = entry.function;
  event->text = entry.behaviour;
}

/* On OTP 18 the subject is the owner and the data is the port; later it is the other way round. */
static void read_open(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  BlPid peer;
  if (bl_term_pid(data[0], &peer) && peer.is_port)
    event->kind = BL_EVENT_SPAWN;
  event->peer = bl_intern_pid(interner, data[0]);
  g_autofree char *command =
      bl_term_is_atom(data[1]) ? bl_term_dup_atom(data[1]) : bl_term_dup_text(data[1], BL_MAX_NAME_BYTES);
  event->text = command && *command ? bl_intern_program(interner, command) : 0;
}

static void read_peer(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  event->peer = bl_intern_pid(interner, data[0]);
}

static void read_reason(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  event->text = bl_intern_reason_label(interner, data[0]);
}

static void read_name(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  event->text = bl_intern_atom(interner, data[0]);
}

static void read_send(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  bl_message_read_send(interner, data[0], data[1], event);
}

static void read_receive(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  bl_message_read_receive(interner, data[0], event);
}

static void read_heap(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  const uint8_t *at = data[0].bytes + 5;
  const uint8_t *end = data[0].bytes + data[0].size;
  /* Each item is read by hand, since collections are a large share of many traces. */
  for (uint32_t left = data[0].bytes[0] == BL_TAG_LIST ? bl_read_u32(data[0].bytes + 1) : 0; left > 0;
       left--) {
    bool is_pair = at[0] == BL_TAG_TUPLE && at[1] == 2;
    BlTerm key = {at + 2, (size_t)(end - at) - 2};
    BlAtom name;
    int64_t words = 0;
    if (!is_pair || !bl_term_atom(key, &name))
      return;
    key.size = (size_t)((const uint8_t *)name.text - key.bytes) +
               (name.text - (const char *)key.bytes == 2 ? key.bytes[1] : bl_read_u16(key.bytes + 1));
    if (!(at = bl_read_integer(key.bytes + key.size, &words)))
      return;
    if (bl_term_is(key, "heap_size") || bl_term_is(key, "old_heap_size"))
      event->gc.words_and_one =
          (uint32_t)MIN(MAX(event->gc.words_and_one, 1) + CLAMP(words, 0, UINT32_MAX), UINT32_MAX);
  }
}

static void read_called(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  event->function = bl_intern_mfa(interner, data[0]);
  if (!event->function)
    event->kind = BL_EVENT_TRACED;
}

static void read_call(BlInterner *interner, const BlTerm *data, BlEvent *event) {
  BlTerm parts[3];
  BlTerm label;
  read_called(interner, data, event);
  if (!event->function)
    return;
  /* These say more when they are traced with their arguments. */
  if (bl_term_is_tagged(data[0], 3, "s_group"))
    bl_group_call_read(interner, data[0], event);
  if (bl_term_is_tagged(data[0], 3, "et"))
    bl_arrow_read_et_call(interner, data[0], event);
  if (bl_term_is_tagged(data[0], 3, "proc_lib") && bl_term_tuple(data[0], parts, 3) == 3 &&
      bl_term_is(parts[1], "set_label") && bl_term_list(parts[2], &label, 1) == 1) {
    event->kind = BL_EVENT_LABEL;
    event->text = bl_intern_process_label(interner, label);
    event->label.is_child_id = false;
  }
}

typedef struct {
  const char *name;
  size_t length;
  BlEventKind kind;
  uint32_t n_data;
  void (*read)(BlInterner *interner, const BlTerm *data, BlEvent *event);
  bool takes_match_result;
  BlRunPayload run;
} Tag;

#define NAME(text) text, sizeof(text) - 1

/* The most frequent come first. */
static const Tag tags[] = {
    {NAME("call"), BL_EVENT_CALL, 1, read_call, true, {0}},
    {NAME("return_to"), BL_EVENT_RETURN_TO, 1, read_location, false, {0}},
    {NAME("in"), BL_EVENT_IN, 1, read_location, false, {0}},
    {NAME("out"), BL_EVENT_OUT, 1, read_location, false, {0}},
    /* These four are the tracer NIF's. */
    {NAME("out_waiting"), BL_EVENT_OUT, 1, read_location, false, {.out_state = BL_OUT_WAITING}},
    {NAME("out_runnable"), BL_EVENT_OUT, 1, read_location, false, {.out_state = BL_OUT_RUNNABLE}},
    {NAME("out_suspended"), BL_EVENT_OUT, 1, read_location, false, {.out_state = BL_OUT_SUSPENDED}},
    {NAME("in_urgent"), BL_EVENT_IN, 1, read_location, false, {.is_urgent = true}},
    {NAME("send"), BL_EVENT_SEND, 2, read_send, true, {0}},
    {NAME("receive"), BL_EVENT_RECEIVE, 1, read_receive, true, {0}},
    {NAME("return_from"), BL_EVENT_RETURN_FROM, 2, read_called, false, {0}},
    {NAME("exception_from"), BL_EVENT_RETURN_FROM, 2, read_called, false, {0}},
    {NAME("gc_minor_start"), BL_EVENT_GC_START, 1, read_heap, false, {0}},
    {NAME("gc_minor_end"), BL_EVENT_GC_END, 1, read_heap, false, {0}},
    {NAME("gc_major_start"), BL_EVENT_GC_START, 1, read_heap, false, {0}},
    {NAME("gc_major_end"), BL_EVENT_GC_END, 1, read_heap, false, {0}},
    {NAME("gc_start"), BL_EVENT_GC_START, 1, read_heap, false, {0}},
    {NAME("gc_end"), BL_EVENT_GC_END, 1, read_heap, false, {0}},
    {NAME("spawn"), BL_EVENT_SPAWN, 2, read_spawn, false, {0}},
    {NAME("spawned"), BL_EVENT_SPAWNED, 2, read_spawn, false, {0}},
    {NAME("exit"), BL_EVENT_EXIT, 1, read_reason, false, {0}},
    {NAME("in_exiting"), BL_EVENT_IN_EXITING, 1, NULL, false, {0}},
    {NAME("out_exiting"), BL_EVENT_OUT_EXITING, 1, NULL, false, {0}},
    {NAME("out_exited"), BL_EVENT_OUT_EXITING, 1, NULL, false, {0}},
    {NAME("register"), BL_EVENT_REGISTER, 1, read_name, false, {0}},
    {NAME("unregister"), BL_EVENT_UNREGISTER, 1, read_name, false, {0}},
    {NAME("send_to_non_existing_process"), BL_EVENT_SEND, 2, read_send, true, {0}},
    {NAME("getting_linked"), BL_EVENT_LINKED, 1, read_peer, false, {0}},
    {NAME("link"), BL_EVENT_LINKED, 1, read_peer, false, {0}},
    {NAME("open"), BL_EVENT_OPEN, 2, read_open, false, {0}},
    {NAME("closed"), BL_EVENT_EXIT, 1, read_reason, false, {0}},
};

static const Tag *find_tag(BlAtom atom) {
  for (const Tag *tag = tags; tag < tags + G_N_ELEMENTS(tags); tag++)
    if (tag->length == atom.length && tag->name[0] == atom.text[0] &&
        memcmp(tag->name, atom.text, atom.length) == 0)
      return tag;
  return NULL;
}

/* A match specification can add {Node, Sender} to a receive. */
static void read_sender(BlInterner *interner, BlTerm match_result, BlEvent *event) {
  BlTerm pair[2];
  if (event->message.role != BL_ROLE_PLAIN || bl_term_tuple(match_result, pair, 2) != 2)
    return;
  event->peer = bl_intern_pid(interner, pair[1]);
  if (bl_term_is(pair[0], "clock_service"))
    event->message.role = BL_ROLE_TIMER;
}

/* A match specification can add {caller}, which fprof wraps as {cp, Caller}; {caller_line}; or
 * {process_dump}. */
static void read_caller(BlInterner *interner, BlTerm result, BlEvent *event) {
  enum { BINARY_HEADER = 5 };
  BlTerm parts[4];
  BlFun fun;
  if (bl_term_is_tagged(result, 2, "cp")) {
    size_t skipped = 2 + (result.bytes[2] == BL_TAG_LATIN1_ATOM ? 3 : 2) + strlen("cp");
    result = (BlTerm){result.bytes + skipped, result.size - skipped};
  }
  if (result.bytes[0] == BL_TAG_TUPLE && result.bytes[1] == 3) {
    event->call.caller = bl_intern_mfa(interner, result);
  } else if (bl_term_is(result, "undefined")) {
    event->call.caller = BL_CALLER_UNDEFINED;
  } else if (result.bytes[0] == BL_TAG_BINARY) {
    event->text =
        bl_intern_dump(interner, (const char *)result.bytes + BINARY_HEADER, result.size - BINARY_HEADER);
    event->call.caller = event->text ? BL_CALLERS_IN_DUMP : 0;
  } else if (bl_term_tuple(result, parts, 4) == 4 && bl_term_name_function(parts, &fun)) {
    event->call.caller = bl_intern_fun(interner, &fun);
  }
}

/* OTP 18 writes {in, Scheduler, Location}, and later releases {in, Location, Scheduler}. A location may be
 * the integer 0, but 18 has no scheduler 0. */
static bool has_scheduler_first(const BlTerm *data) {
  uint16_t first = read_scheduler(data[0]);
  return first != BL_NO_SCHEDULER && first != 0;
}

bool bl_record_read_trace(BlInterner *interner, const BlTerm *elements, uint32_t count, BlEvent *event) {
  BlAtom name;
  if (count < 2 || !bl_term_atom(elements[1], &name))
    return false;
  event->subject = bl_intern_pid(interner, elements[0]);
  const Tag *tag = find_tag(name);
  event->kind = tag ? tag->kind : BL_EVENT_TRACED;
  if (!tag || !event->subject)
    return event->subject != 0;
  if (count < 2 + tag->n_data)
    return false;
  const BlTerm *data = elements + 2;
  event->run = tag->run;
  uint32_t extra = count - 2 - tag->n_data;
  /* One extra integer after a message or a call could be either optional element, so it is not used. */
  if (extra == 1 && bl_event_is(event, BL_RUN_KINDS) && has_scheduler_first(data))
    event->scheduler = read_scheduler(*data++);
  else if (extra > (tag->takes_match_result ? 1 : 0))
    event->scheduler = read_scheduler(elements[count - 1]);
  if (tag->read)
    tag->read(interner, data, event);
  if (tag->kind == BL_EVENT_RECEIVE && extra > 0)
    read_sender(interner, data[1], event);
  if (event->kind == BL_EVENT_CALL && extra > 0)
    read_caller(interner, data[1], event);
  return true;
}

/* {profile, Subject, State, Location, Time} or {profile, scheduler, Number, State, Count, Time} */
static bool read_profile(BlInterner *interner, const BlTerm *elements, uint32_t arity, BlEvent *event) {
  BlTerm state = elements[arity - 3];
  event->kind = bl_term_is(state, "active") ? BL_EVENT_ACTIVE : BL_EVENT_INACTIVE;
  if (arity == 6) {
    event->scheduler = read_scheduler(elements[2]);
    if (bl_term_is(elements[1], "scheduler") && event->scheduler != BL_NO_SCHEDULER)
      event->subject = bl_intern_scheduler(interner, event->scheduler);
  } else {
    event->subject = bl_intern_pid(interner, elements[1]);
    read_location(interner, elements + 3, event);
  }
  return event->subject && (event->kind == BL_EVENT_ACTIVE || bl_term_is(state, "inactive")) &&
         read_time(elements[arity - 1], event);
}

/* {seq_trace, Label, {Kind, Serial, From, To, Message} [, Time]} */
static bool read_seq_trace(BlInterner *interner, const BlTerm *elements, uint32_t arity, BlEvent *event) {
  bl_arrow_read_seq_trace(interner, elements[1], elements[2], event);
  return arity == 3 || read_time(elements[3], event);
}

static BlRecordKind read_marker(const BlTerm pair[2], BlEvent *event) {
  int64_t count = 0;
  if (bl_term_is(pair[0], "profile_start") || bl_term_is(pair[0], "profile_stop")) {
    return read_time(pair[1], event) ? BL_RECORD_EVENT : BL_RECORD_DAMAGED;
  }
  if (bl_term_is(pair[0], "schedulers") && read_scheduler(pair[1]) != BL_NO_SCHEDULER) {
    event->kind = BL_EVENT_SCHEDULER_COUNT;
    event->count = read_scheduler(pair[1]);
  } else if (bl_term_is(pair[0], "drop") && bl_term_integer(pair[1], &count)) {
    event->count = (uint32_t)CLAMP(count, 0, UINT32_MAX);
    return BL_RECORD_DROP_NOTICE;
  }
  return BL_RECORD_EVENT;
}

/* A message that may cross to another node needs a hash that that node agrees on, which is slower to make. */
static bool read_traced(BlInterner *interner, const BlTerm *elements, uint32_t count, BlEvent *event) {
  BlPid subject;
  if (!bl_record_read_trace(interner, elements, count, event))
    return false;
  if (bl_event_is(event, BL_MESSAGE_KINDS) && bl_term_pid(elements[0], &subject) &&
      !bl_term_is(subject.node, "nonode@nohost"))
    event->message.hash = bl_intern_digest(interner, elements[2], event->message.hash, bl_term_digest);
  return true;
}

/* Any other term, or raw bytes, came from port_command(): a record, but one that says nothing. */
static bool read_tuple(BlInterner *interner, const BlTerm *elements, uint32_t arity, BlEvent *event) {
  if (bl_term_is(elements[0], "trace_ts"))
    return read_time(elements[arity - 1], event) && read_traced(interner, elements + 1, arity - 2, event);
  if (bl_term_is(elements[0], "profile") && (arity == 5 || arity == 6))
    return read_profile(interner, elements, arity, event);
  if (bl_term_is(elements[0], "trace"))
    return read_traced(interner, elements + 1, arity - 1, event);
  if (bl_term_is(elements[0], "seq_trace") && arity <= 4)
    return read_seq_trace(interner, elements, arity, event);
  return true;
}

static BlRecordKind decode(BlInterner *interner, const uint8_t *payload, size_t size, BlEvent *event,
                           size_t *last_size) {
  *event = (BlEvent){.kind = BL_EVENT_MARKER, .clock = BL_CLOCK_NONE, .scheduler = BL_NO_SCHEDULER};
  BlTerm elements[MAX_ELEMENTS];
  uint32_t arity = 0;
  bool is_term = bl_term_check_tuple(payload + 1, size - 1, elements, MAX_ELEMENTS, &arity);
  if (payload[0] != BL_TERM_VERSION) /* A whole tuple here means that only the version byte was hit. */
    return is_term && arity > 0 ? BL_RECORD_DAMAGED : BL_RECORD_EVENT;
  if (!is_term)
    return size > 1 && payload[1] == BL_TAG_COMPRESSED ? BL_RECORD_EVENT : BL_RECORD_DAMAGED;
  if (arity == 2)
    return read_marker(elements, event);
  if (arity < 3 || arity > MAX_ELEMENTS)
    return BL_RECORD_EVENT;
  *last_size = elements[arity - 1].size;
  return read_tuple(interner, elements, arity, event) ? BL_RECORD_EVENT : BL_RECORD_DAMAGED;
}

BlRecordKind bl_record_decode(BlInterner *interner, const uint8_t *payload, size_t size, BlEvent *event) {
  return decode(interner, payload, size, event, &(size_t){0});
}

BlRecordKind bl_record_recall(BlRecordMemos *memos, BlInterner *interner, const uint8_t *payload, size_t size,
                              BlEvent *event) {
  size_t head = size - memos->time_size;
  uint64_t key = head < LONGEST_REMEMBERED ? bl_hash(payload, head) : 0;
  BlRecordMemo *memo = &memos->of[key % BL_RECORD_MEMOS];
  if (key && memo->key == key) {
    *event = memo->event;
    if (read_time((BlTerm){payload + head, size - head}, event))
      return BL_RECORD_EVENT;
  }
  size_t last_size = 0;
  BlRecordKind kind = decode(interner, payload, size, event, &last_size);
  if (kind != BL_RECORD_EVENT || event->clock == BL_CLOCK_NONE ||
      !bl_event_is(event, BL_RUN_KINDS | BL_CALL_KINDS | BL_PROFILE_KINDS))
    return kind;
  if (key && last_size == memos->time_size)
    *memo = (BlRecordMemo){key, *event};
  memos->time_size = last_size;
  return kind;
}
