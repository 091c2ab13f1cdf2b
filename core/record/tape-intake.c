/* Sorts what an agent sends into what grows old, what lasts, and what says who is there. */
#include "core/record/tape-private.h"

#include "core/import/probes/line.h"
#include "core/import/spool/format.h"
#include "core/record/frames.h"
#include "core/term/items.h"

enum { MOST_LASTING = 20000, MOST_OPEN_BLOCKS = 4096, MOST_ELEMENTS = 12 };

static void append(BlTape *tape, BlTapeTrack track, GBytes *frame) {
  bl_tape_insert(tape, track, (BlTapeEntry){tape->latest_ns, frame});
}

/* Takes the frame. */
static void keep(BlTape *tape, GPtrArray *place, GBytes *frame) {
  if (g_hash_table_contains(tape->seen, frame) || g_hash_table_size(tape->seen) == MOST_LASTING) {
    g_bytes_unref(frame);
    return;
  }
  g_hash_table_add(tape->seen, frame);
  g_ptr_array_add(place, frame);
}

static void keep_record(BlTape *tape, GPtrArray *place, BlTerm record) {
  g_autoptr(GPtrArray) frames = g_ptr_array_new();
  BlFramer framer = {.frames = frames};
  bl_framer_add(&framer, record);
  bl_framer_flush(&framer);
  keep(tape, place, frames->pdata[0]);
}

/* The bound leaves room for the sums that a history makes. */
static int64_t advance(BlTape *tape, int64_t time_ns) {
  if (!tape->has_ended && time_ns > INT64_MIN / 2 && time_ns < INT64_MAX / 2)
    tape->latest_ns = MAX(tape->latest_ns, time_ns);
  return time_ns;
}

static int64_t read_integer(BlTerm term) {
  int64_t value = BL_EARLY;
  bl_term_integer(term, &value);
  return value;
}

static uint64_t key_of(BlPid pid) {
  return (pid.number ^ (uint64_t)pid.serial << 32) * 2 + pid.is_port;
}

static bool sets_label(BlTerm call) {
  BlTerm module;
  return bl_term_tuple(call, &module, 1) > 0 && bl_term_is(module, "proc_lib");
}

static void follow_event(const BlSpooledEvent *event, gpointer data) {
  static const uint8_t as_early[] = "\x68\x04\x77\x05"
                                    "event"
                                    "\x77\x05"
                                    "early"
                                    "\x77\x04"
                                    "none";
  BlTape *tape = data;
  BlTerm tag = event->elements[1];
  BlPid pid;
  advance(tape, event->time_ns);
  if (event->count < 3)
    return;
  BlRollSlot slot = bl_term_is(tag, "spawned") || bl_term_is(tag, "open")       ? BL_ROLL_BIRTH
                    : bl_term_is(tag, "register")                               ? BL_ROLL_NAME
                    : bl_term_is(tag, "note") && sets_label(event->elements[2]) ? BL_ROLL_LABEL
                                                                                : BL_N_ROLL_SLOTS;
  if (slot < BL_N_ROLL_SLOTS && bl_term_pid(event->elements[0], &pid))
    bl_roll_note(tape->actors, key_of(pid), slot, event->time_ns, (BlTerm){as_early, sizeof as_early - 1},
                 event->tuple);
  else if ((bl_term_is(tag, "exit") || bl_term_is(tag, "closed")) && bl_term_pid(event->elements[0], &pid))
    bl_roll_end(tape->actors, key_of(pid), event->time_ns);
}

static void follow_block(const BlSpooledEvent *event, gpointer data) {
  BlOpenBlock *block = data;
  follow_event(event, block->tape);
  block->latest_ns = MAX(block->latest_ns, MIN(event->time_ns, block->tape->latest_ns));
}

static void take_piece(BlTape *tape, BlTerm piece) {
  gpointer number = GUINT_TO_POINTER(bl_read_u32(piece.bytes));
  BlOpenBlock *block = g_hash_table_lookup(tape->blocks, number);
  if (!block && g_hash_table_size(tape->blocks) < MOST_OPEN_BLOCKS) {
    g_hash_table_insert(tape->blocks, number, block = g_malloc(sizeof *block));
    block->tape = tape;
    block->reader = bl_block_reader_new(follow_block, block);
    block->latest_ns = BL_EARLY;
    block->size = 0;
  }
  size_t size = piece.size - BL_PIECE_HEADER_BYTES;
  if (!block || block->size + size > BL_BLOCK_BYTES)
    return;
  const uint8_t *bytes = memcpy(block->bytes + block->size, piece.bytes + BL_PIECE_HEADER_BYTES, size);
  (block->size == 0 ? bl_block_reader_read : bl_block_reader_go_on)(block->reader, bytes, size);
  block->size += size;
  if (piece.bytes[BL_PIECE_HEADER_BYTES - 1]) {
    bl_tape_insert(tape, BL_TAPE_EVENTS, (BlTapeEntry){block->latest_ns, bl_open_block_frame(block)});
    g_hash_table_remove(tape->blocks, number);
  }
}

static void take_probe_lines(BlTape *tape, BlTerm payload) {
  advance(tape, bl_read_i64(payload.bytes));
  const char *original = (const char *)payload.bytes + sizeof(int64_t);
  g_autofree char *text = g_strndup(original, payload.size - sizeof(int64_t));
  for (char *rest = text; rest;) {
    char *start = strsep(&rest, "\n");
    BlTerm whole = {(const uint8_t *)original + (start - text), strlen(start)};
    BlProbeLine line;
    int64_t time_ns = 0;
    if (!bl_probe_line_split(start, &line) ||
        __builtin_add_overflow(line.time_ns, tape->probe_offset_ns, &time_ns))
      continue;
    if (g_str_equal(line.event, "spawn"))
      bl_roll_note(tape->actors, key_of(line.pid), BL_ROLL_PROBE_LINE, time_ns, whole,
                   (BlTerm){(const uint8_t *)"\n", 1});
    else if (g_str_equal(line.event, "exit"))
      bl_roll_end(tape->actors, key_of(line.pid), time_ns);
  }
  append(tape, BL_TAPE_EVENTS, bl_frame_new(BL_FRAME_PROBES, payload, (BlTerm){0}));
}

static void describe_node(BlTape *tape, const BlTerm *data) {
  BlPid agent;
  g_autofree char *recorder = bl_term_dup_atom(data[4]);
  if (tape->name || !recorder || !bl_term_pid(data[0], &agent))
    return;
  advance(tape, read_integer(data[2]));
  tape->name = tape->latest_ns == INT64_MIN ? NULL : bl_term_dup_atom(agent.node);
  tape->creation = agent.creation;
  tape->recorder = g_intern_string(recorder);
}

static void check_triggers(BlTape *tape, BlTerm values) {
  char *sentence = bl_tripwire_check(tape->wire, values);
  if (!sentence)
    return;
  append(tape, BL_TAPE_SAMPLES, bl_tape_frame_warning("trigger", sentence));
  g_free(tape->alarm);
  tape->alarm = sentence;
}

/* Gives the track for a record that grows old, and keeps any other. */
static BlTapeTrack sort_sample(BlTape *tape, BlTerm record, const BlTerm *data) {
  if (bl_term_is_tagged(record, 5, "series")) {
    bl_roll_note(tape->series, (uint64_t)read_integer(data[0]), BL_ROLL_BIRTH, BL_EARLY, record, (BlTerm){0});
    bl_tripwire_add_series(tape->wire, read_integer(data[0]), data[1]);
    return BL_N_TAPE_TRACKS;
  }
  if (bl_term_is_tagged(record, 3, "retired")) {
    bl_roll_end(tape->series, (uint64_t)read_integer(data[1]), advance(tape, read_integer(data[0])));
    bl_tripwire_remove_series(tape->wire, read_integer(data[1]));
  } else if (bl_term_is_tagged(record, 3, "samples")) {
    advance(tape, read_integer(data[0]));
    check_triggers(tape, data[1]);
  } else if (bl_term_is_tagged(record, 4, "traffic") || bl_term_is_tagged(record, 4, "migrations")) {
    advance(tape, read_integer(data[0]));
  } else if (bl_term_is_tagged(record, 3, "top") || bl_term_is_tagged(record, 3, "stacks")) {
    advance(tape, read_integer(data[0]));
    return bl_term_is_tagged(record, 3, "top") ? BL_TAPE_TOP : BL_TAPE_EVENTS;
  } else {
    if (bl_term_is_tagged(record, 2, "started") || bl_term_is_tagged(record, 2, "ended"))
      advance(tape, read_integer(data[0]));
    tape->has_ended |= bl_term_is_tagged(record, 2, "ended");
    if (bl_term_is_tagged(record, 2, "probes"))
      tape->probe_offset_ns = read_integer(data[0]);
    keep_record(tape, tape->lasting, record);
    return BL_N_TAPE_TRACKS;
  }
  return BL_TAPE_SAMPLES;
}

/* Likewise. Where stacks are sampled no exit is seen, so the agent describes a process again and again. */
static BlTapeTrack sort_record(BlTape *tape, BlTerm record) {
  BlTerm elements[MOST_ELEMENTS];
  const BlTerm *data = elements + 1;
  BlPid pid;
  bl_term_tuple(record, elements, MOST_ELEMENTS);
  if (bl_term_is_tagged(record, 4, "event")) {
    BlSpooledEvent event = {read_integer(data[0]), .tuple = data[2]};
    event.count = bl_term_tuple(data[2], event.elements, BL_MOST_EVENT_ELEMENTS);
    follow_event(&event, tape);
    return event.time_ns == BL_EARLY ? BL_N_TAPE_TRACKS : BL_TAPE_EVENTS;
  }
  if (bl_term_is_tagged(record, 9, "process") || bl_term_is_tagged(record, 5, "port")) {
    if (g_strcmp0(tape->recorder, "sample") == 0)
      return BL_TAPE_EVENTS;
    if (bl_term_pid(data[0], &pid))
      bl_roll_note(tape->actors, key_of(pid), BL_ROLL_BIRTH, BL_EARLY, record, (BlTerm){0});
  } else if (bl_term_is_tagged(record, 9, "described")) {
    if (bl_term_pid(data[0], &pid))
      bl_roll_note(tape->actors, key_of(pid), BL_ROLL_DESCRIPTION, BL_EARLY, record, (BlTerm){0});
  } else if (bl_term_is_tagged(record, 3, "clock")) {
    keep_record(tape, tape->head, record);
  } else if (bl_term_is_tagged(record, 12, "node")) {
    describe_node(tape, data);
    keep_record(tape, tape->head, record);
  } else {
    return sort_sample(tape, record, data);
  }
  return BL_N_TAPE_TRACKS;
}

static void take_records(BlTape *tape, BlTerm list) {
  g_autoptr(GPtrArray) frames = g_ptr_array_new();
  BlFramer framer = {.frames = frames};
  BlTapeTrack track = BL_TAPE_EVENTS;
  BlItems records = bl_items_of(list);
  /* Each sender has frames of its own, so those records of one frame that grow old share a track. */
  for (BlTerm record; bl_items_next(&records, &record);) {
    BlTapeTrack place = sort_record(tape, record);
    if (place == BL_N_TAPE_TRACKS)
      continue;
    track = place;
    bl_framer_add(&framer, record);
  }
  bl_framer_flush(&framer);
  for (guint i = 0; i < frames->len; i++)
    append(tape, track, frames->pdata[i]);
}

void bl_tape_take(BlTape *tape, uint8_t type, BlTerm payload) {
  BlTerm list;
  if (type == BL_FRAME_PIECE && payload.size >= BL_PIECE_HEADER_BYTES)
    take_piece(tape, payload);
  else if (type == BL_FRAME_PROBES && payload.size >= sizeof(int64_t))
    take_probe_lines(tape, payload);
  else if (type == BL_FRAME_WARNING)
    keep(tape, tape->lasting, bl_frame_new(type, payload, (BlTerm){0}));
  else if (type == BL_FRAME_RECORDS && payload.size > 1 &&
           bl_term_measure(payload.bytes + 1, payload.size - 1, &list) == BL_TERM_WHOLE)
    take_records(tape, list);
}
