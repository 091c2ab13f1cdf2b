#include "core/record/tape.h"

#include "core/base/units.h"
#include "core/import/probes/line.h"
#include "core/import/spool/block.h"
#include "core/import/spool/format.h"
#include "core/record/frames.h"
#include "core/term/items.h"

enum { MOST_LASTING = 20000, MOST_OPEN_BLOCKS = 4096, MOST_ELEMENTS = 12 };

typedef struct {
  BlTape *tape;
  BlBlockReader *reader;
  int64_t latest_ns;
  size_t size;
  uint8_t bytes[BL_BLOCK_BYTES];
} OpenBlock;

static void free_block(gpointer block) {
  bl_block_reader_free(((OpenBlock *)block)->reader);
  g_free(block);
}

static GPtrArray *new_frames(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

BlTape *bl_tape_new(GArray *triggers) {
  BlTape *tape = g_new(BlTape, 1);
  *tape = (BlTape){.latest_ns = INT64_MIN,
                   .shed_ns = INT64_MIN,
                   .head = new_frames(),
                   .lasting = new_frames(),
                   .seen = g_hash_table_new(g_bytes_hash, g_bytes_equal),
                   .blocks = g_hash_table_new_full(NULL, NULL, NULL, free_block),
                   .actors = bl_roll_new(),
                   .series = bl_roll_new(),
                   .wire = bl_tripwire_new(triggers)};
  return tape;
}

static int64_t weigh(GBytes *frame) {
  enum { OVERHEAD_BYTES = 128 };
  return (int64_t)g_bytes_get_size(frame) + OVERHEAD_BYTES;
}

/* Gives its stamp. */
static int64_t drop_oldest(BlTape *tape, BlTapeTrack track) {
  g_autofree BlTapeEntry *entry = g_queue_pop_head(&tape->tracks[track]);
  tape->bytes -= weigh(entry->frame);
  g_bytes_unref(entry->frame);
  return entry->stamp_ns;
}

void bl_tape_forget(BlTape *tape, int64_t before_ns) {
  for (BlTapeTrack track = 0; track < BL_N_TAPE_TRACKS; track++)
    for (const BlTapeEntry *entry;
         (entry = g_queue_peek_head(&tape->tracks[track])) && entry->stamp_ns < before_ns;)
      drop_oldest(tape, track);
  bl_roll_forget(tape->actors, before_ns);
  bl_roll_forget(tape->series, before_ns);
}

void bl_tape_free(BlTape *tape) {
  for (BlTapeTrack track = 0; track < BL_N_TAPE_TRACKS; track++)
    while (tape->tracks[track].length > 0)
      drop_oldest(tape, track);
  g_free(tape->name);
  g_free(tape->alarm);
  g_hash_table_unref(tape->seen);
  g_ptr_array_unref(tape->head);
  g_ptr_array_unref(tape->lasting);
  g_hash_table_unref(tape->blocks);
  bl_roll_free(tape->actors);
  bl_roll_free(tape->series);
  bl_tripwire_free(tape->wire);
  g_free(tape);
}

int64_t bl_tape_count_bytes(const BlTape *tape) {
  return tape->bytes + bl_roll_count_bytes(tape->actors);
}

void bl_tape_shed(BlTape *tape, int64_t most_bytes) {
  while (bl_tape_count_bytes(tape) > most_bytes && tape->tracks[BL_TAPE_EVENTS].length > 0) {
    int64_t stamp_ns = drop_oldest(tape, BL_TAPE_EVENTS);
    tape->shed_ns = MAX(tape->shed_ns, stamp_ns + 1);
    bl_roll_forget(tape->actors, tape->shed_ns);
  }
  while (tape->bytes > most_bytes && tape->tracks[BL_TAPE_SAMPLES].length > 0)
    bl_tape_forget(tape, tape->shed_ns =
                             MAX(tape->shed_ns,
                                 ((BlTapeEntry *)tape->tracks[BL_TAPE_SAMPLES].head->data)->stamp_ns + 1));
}

bool bl_tape_has_events(const BlTape *tape) {
  return g_strcmp0(tape->recorder, "counters") != 0;
}

double bl_tape_measure_sample_rate(const BlTape *tape) {
  enum { FRAMES_MEASURED = 200 };
  int64_t bytes = 0;
  int64_t since_ns = tape->latest_ns;
  const GList *link = tape->tracks[BL_TAPE_SAMPLES].tail;
  for (int i = 0; link && i < FRAMES_MEASURED; i++, link = link->prev) {
    bytes += weigh(((BlTapeEntry *)link->data)->frame);
    since_ns = ((BlTapeEntry *)link->data)->stamp_ns;
  }
  return (double)bytes / (double)MAX(tape->latest_ns - since_ns, BL_SECOND_NS);
}

/* Takes the frame. A backlog of blocks comes in any order, so one may belong before the last. */
static void insert(BlTape *tape, BlTapeTrack track, BlTapeEntry entry) {
  GList *before = tape->tracks[track].tail;
  while (before && ((BlTapeEntry *)before->data)->stamp_ns > entry.stamp_ns)
    before = before->prev;
  tape->bytes += weigh(entry.frame);
  g_queue_insert_after(&tape->tracks[track], before, g_memdup2(&entry, sizeof entry));
}

static void append(BlTape *tape, BlTapeTrack track, GBytes *frame) {
  insert(tape, track, (BlTapeEntry){tape->latest_ns, frame});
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
  OpenBlock *block = data;
  follow_event(event, block->tape);
  block->latest_ns = MAX(block->latest_ns, MIN(event->time_ns, block->tape->latest_ns));
}

static GBytes *frame_block(const OpenBlock *block) {
  static const uint8_t whole[BL_PIECE_HEADER_BYTES] = {0, 0, 0, 0, 1};
  return bl_frame_new(BL_FRAME_PIECE, (BlTerm){whole, sizeof whole}, (BlTerm){block->bytes, block->size});
}

static void take_piece(BlTape *tape, BlTerm piece) {
  gpointer number = GUINT_TO_POINTER(bl_read_u32(piece.bytes));
  OpenBlock *block = g_hash_table_lookup(tape->blocks, number);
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
    insert(tape, BL_TAPE_EVENTS, (BlTapeEntry){block->latest_ns, frame_block(block)});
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

static GBytes *frame_warning(const char *code, const char *sentence) {
  g_autofree char *text = g_strconcat(code, "\n", sentence, NULL);
  return bl_frame_new(BL_FRAME_WARNING, (BlTerm){(const uint8_t *)text, strlen(text)}, (BlTerm){0});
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
  append(tape, BL_TAPE_SAMPLES, frame_warning("trigger", sentence));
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

typedef struct {
  BlFramer framer;
  GPtrArray *lines; /* frames */
} Introductions;

static void introduce(BlRollSlot slot, BlTerm bytes, gpointer data) {
  Introductions *introductions = data;
  if (slot == BL_ROLL_PROBE_LINE)
    g_ptr_array_add(introductions->lines, bl_frame_new_timed(BL_FRAME_PROBES, 0, bytes));
  else
    bl_framer_add(&introductions->framer, bytes);
}

static gpointer share(gconstpointer frame, gpointer data) {
  return g_bytes_ref((GBytes *)frame);
}

/* Gives the time from which it has them all. */
static int64_t unroll_track(const GQueue *track, BlTapeCut cut, GPtrArray *frames) {
  const GList *first = NULL;
  const GList *link = track->tail;
  for (; link && ((BlTapeEntry *)link->data)->stamp_ns >= cut.since_ns && cut.event_bytes > 0;
       link = link->prev) {
    cut.event_bytes -= weigh(((BlTapeEntry *)link->data)->frame);
    first = link;
  }
  for (; first; first = first->next)
    g_ptr_array_add(frames, g_bytes_ref(((BlTapeEntry *)first->data)->frame));
  return link ? MAX(cut.since_ns, ((BlTapeEntry *)link->data)->stamp_ns + 1) : cut.since_ns;
}

static void unroll_block(gpointer number, gpointer block, gpointer frames) {
  g_ptr_array_add(frames, frame_block(block));
}

void bl_tape_unroll(const BlTape *tape, BlTapeCut cut, GPtrArray *frames) {
  GPtrArray *events = new_frames();
  bool is_whole = cut.event_bytes == BL_ALL_EVENTS;
  int64_t since_ns =
      cut.event_bytes == 0 && bl_tape_has_events(tape)
          ? tape->latest_ns + 1
          : unroll_track(&tape->tracks[BL_TAPE_EVENTS],
                         (BlTapeCut){MAX(cut.since_ns, tape->shed_ns), cut.event_bytes}, events);
  if (cut.event_bytes > 0)
    g_hash_table_foreach(tape->blocks, unroll_block, events);
  g_ptr_array_add(frames, bl_frame_new_timed(BL_FRAME_EPISODE, since_ns, (BlTerm){0}));
  g_ptr_array_extend(frames, tape->head, share, NULL);
  Introductions introductions = {{.frames = frames}, events};
  if (cut.event_bytes > 0)
    bl_roll_call(tape->actors, since_ns, introduce, &introductions);
  bl_roll_call(tape->series, cut.since_ns, introduce, &introductions);
  bl_framer_flush(&introductions.framer);
  g_ptr_array_extend(frames, tape->lasting, share, NULL);
  if (is_whole && tape->shed_ns > cut.since_ns) {
    g_autofree char *sentence =
        g_strdup_printf("has only its last %s in full, since no more fitted; --max-size raises that limit.",
                        bl_format_duration(MAX(tape->latest_ns - tape->shed_ns, 0)).text);
    g_ptr_array_add(frames, frame_warning("limit", sentence));
  }
  unroll_track(&tape->tracks[BL_TAPE_SAMPLES], (BlTapeCut){cut.since_ns, BL_ALL_EVENTS}, frames);
  unroll_track(&tape->tracks[BL_TAPE_TOP], (BlTapeCut){cut.since_ns, is_whole ? BL_ALL_EVENTS : 1}, frames);
  g_ptr_array_extend_and_steal(frames, events);
}
