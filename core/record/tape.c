#include "core/record/tape-private.h"

#include "core/base/units.h"
#include "core/import/spool/format.h"
#include "core/record/frames.h"

static void free_block(gpointer block) {
  bl_block_reader_free(((BlOpenBlock *)block)->reader);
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

/* A backlog of blocks comes in any order, so one may belong before the last. */
void bl_tape_insert(BlTape *tape, BlTapeTrack track, BlTapeEntry entry) {
  GList *before = tape->tracks[track].tail;
  while (before && ((BlTapeEntry *)before->data)->stamp_ns > entry.stamp_ns)
    before = before->prev;
  tape->bytes += weigh(entry.frame);
  g_queue_insert_after(&tape->tracks[track], before, g_memdup2(&entry, sizeof entry));
}

GBytes *bl_open_block_frame(const BlOpenBlock *block) {
  static const uint8_t whole[BL_PIECE_HEADER_BYTES] = {0, 0, 0, 0, 1};
  return bl_frame_new(BL_FRAME_PIECE, (BlTerm){whole, sizeof whole}, (BlTerm){block->bytes, block->size});
}

GBytes *bl_tape_frame_warning(const char *code, const char *sentence) {
  g_autofree char *text = g_strconcat(code, "\n", sentence, NULL);
  return bl_frame_new(BL_FRAME_WARNING, (BlTerm){(const uint8_t *)text, strlen(text)}, (BlTerm){0});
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
  g_ptr_array_add(frames, bl_open_block_frame(block));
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
    g_ptr_array_add(frames, bl_tape_frame_warning("limit", sentence));
  }
  unroll_track(&tape->tracks[BL_TAPE_SAMPLES], (BlTapeCut){cut.since_ns, BL_ALL_EVENTS}, frames);
  unroll_track(&tape->tracks[BL_TAPE_TOP], (BlTapeCut){cut.since_ns, is_whole ? BL_ALL_EVENTS : 1}, frames);
  g_ptr_array_extend_and_steal(frames, events);
}
