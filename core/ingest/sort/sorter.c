#include "core/ingest/sort/sorter-private.h"

#include "core/base/error.h"
#include "core/base/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gstdio.h>
#include <string.h>

enum { DIGIT_BITS = 11, KEY_BITS = 32, DIGITS = 1 << DIGIT_BITS, WRITE_BYTES = 256 * 1024 };

typedef struct {
  BlSorter *sorter;
  uint32_t source;
  size_t count;
  BlEvent events[];
} Buffer;

typedef struct {
  uint32_t key;
  uint32_t index;
} Slot;

struct BlSorter {
  char *spill_folder;
  size_t run_events;
  Buffer *filling[BL_N_CLOCKS];
  GAsyncQueue *spare_buffers; /* Fresh memory would cost a page fault every 85 events. */
  BlStage *stage;             /* NULL if new runs stay in memory */
  /* The rest belongs to the stage's thread. */
  GOutputStream *spill; /* or NULL */
  int64_t spilled_bytes;
  GArray *runs;
  Slot *slots[2];
  uint8_t outgoing[WRITE_BYTES + BL_SPILLED_MAX_BYTES];
};

static void sort_by_digit(const Slot *from, Slot *to, size_t count, unsigned shift) {
  uint32_t next[DIGITS + 1] = {0};
  for (size_t i = 0; i < count; i++)
    next[(from[i].key >> shift) % DIGITS + 1]++;
  for (size_t digit = 1; digit < DIGITS; digit++)
    next[digit] += next[digit - 1];
  for (size_t i = 0; i < count; i++)
    to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* A stable radix sort, over only as many bits as the times differ in: nearly always their low half. */
static const Slot *sort_buffer(BlSorter *sorter, const Buffer *buffer) {
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
  Slot *from = sorter->slots[0];
  Slot *to = sorter->slots[1];
  for (uint32_t i = 0; i < buffer->count; i++) {
    first_ns = MIN(first_ns, buffer->events[i].time_ns);
    last_ns = MAX(last_ns, buffer->events[i].time_ns);
    from[i].index = i;
  }
  uint64_t spread = (uint64_t)(last_ns - first_ns);
  for (unsigned half = 0; half < 64 && spread >> half; half += KEY_BITS) {
    for (size_t i = 0; i < buffer->count; i++)
      from[i].key = (uint32_t)((uint64_t)(buffer->events[from[i].index].time_ns - first_ns) >> half);
    for (unsigned shift = 0; shift < KEY_BITS && spread >> half >> shift; shift += DIGIT_BITS) {
      sort_by_digit(from, to, buffer->count, shift);
      Slot *sorted = to;
      to = from;
      from = sorted;
    }
  }
  return from;
}

static bool fail_to_spill(const char *folder, const char *cause, GError **error) {
  return bl_fail(error, BL_ERROR_OUTPUT, "A temporary file in %s cannot be written: %s.", folder, cause);
}

static bool spill_buffer(gpointer item, gpointer data, GError **error) {
  const Buffer *buffer = item;
  BlSorter *sorter = data;
  const Slot *order = sort_buffer(sorter, buffer);
  const BlEvent *first = &buffer->events[order[0].index];
  BlRun run = {buffer->source, first->clock,
               first->time_ns, buffer->events[order[buffer->count - 1].index].time_ns,
               INT64_MIN,      .offset = sorter->stage ? sorter->spilled_bytes : 0};
  g_autoptr(GByteArray) memory = sorter->stage ? NULL : g_byte_array_new();
  int64_t previous_ns = run.first_ns;
  for (size_t i = 0; i < buffer->count;) {
    size_t size = 0;
    for (; i < buffer->count && size < WRITE_BYTES; i++) {
      const BlEvent *event = &buffer->events[order[i].index];
      size = (size_t)(bl_spill_event(sorter->outgoing + size, event, previous_ns) - sorter->outgoing);
      previous_ns = event->time_ns;
    }
    g_autoptr(GError) failure = NULL;
    if (memory)
      g_byte_array_append(memory, sorter->outgoing, (guint)size);
    else if (!g_output_stream_write_all(sorter->spill, sorter->outgoing, size, NULL, NULL, &failure))
      return fail_to_spill(sorter->spill_folder, failure->message, error);
    run.size += (int64_t)size;
  }
  if (memory)
    run.memory = g_bytes_new(memory->data, memory->len);
  else
    sorter->spilled_bytes += run.size;
  g_array_append_val(sorter->runs, run);
  return true;
}

static void recycle_buffer(gpointer buffer) {
  g_async_queue_push(((Buffer *)buffer)->sorter->spare_buffers, buffer);
}

static void clear_run(gpointer run) {
  g_bytes_unref(((BlRun *)run)->memory);
}

static BlSorter *new_in_memory(size_t run_events) {
  BlSorter *sorter = g_new0(BlSorter, 1);
  sorter->run_events = run_events;
  sorter->spare_buffers = g_async_queue_new_full(g_free);
  sorter->runs = g_array_new(FALSE, FALSE, sizeof(BlRun));
  g_array_set_clear_func(sorter->runs, clear_run);
  sorter->slots[0] = g_new(Slot, run_events);
  sorter->slots[1] = g_new(Slot, run_events);
  return sorter;
}

BlSorter *bl_sorter_new(const char *spill_folder, size_t run_events, GError **error) {
  g_assert(run_events > 0);
  if (!spill_folder)
    return new_in_memory(run_events);
  g_autofree char *path = g_build_filename(spill_folder, ".beamline-XXXXXX.spill", NULL);
  int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
  if (descriptor < 0) {
    fail_to_spill(spill_folder, g_strerror(errno), error);
    return NULL;
  }
  g_unlink(path);
  BlSorter *sorter = new_in_memory(run_events);
  sorter->spill_folder = g_strdup(spill_folder);
  sorter->spill = g_unix_output_stream_new(descriptor, TRUE);
  sorter->stage = bl_stage_new("sort", spill_buffer, recycle_buffer, sorter);
  return sorter;
}

void bl_sorter_free(BlSorter *sorter) {
  if (sorter->stage)
    bl_stage_free(sorter->stage);
  for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++)
    g_free(sorter->filling[clock]);
  g_async_queue_unref(sorter->spare_buffers);
  g_clear_object(&sorter->spill);
  g_array_unref(sorter->runs);
  g_free(sorter->slots[0]);
  g_free(sorter->slots[1]);
  g_free(sorter->spill_folder);
  g_free(sorter);
}

static void end_run(BlSorter *sorter, BlClock clock) {
  Buffer *buffer = g_steal_pointer(&sorter->filling[clock]);
  if (buffer && sorter->stage) {
    bl_stage_push(sorter->stage, buffer);
  } else if (buffer) {
    spill_buffer(buffer, sorter, NULL);
    recycle_buffer(buffer);
  }
}

static Buffer *start_run(BlSorter *sorter, uint32_t source, BlClock clock) {
  end_run(sorter, clock);
  Buffer *buffer = g_async_queue_try_pop(sorter->spare_buffers);
  if (!buffer)
    buffer = g_malloc(sizeof(Buffer) + sorter->run_events * sizeof(BlEvent));
  *buffer = (Buffer){sorter, source, 0};
  return sorter->filling[clock] = buffer;
}

bool bl_sorter_push(BlSorter *sorter, uint32_t source, const BlEvent *events, size_t count, GError **error) {
  for (const BlEvent *event = events; event < events + count; event++) {
    Buffer *buffer = sorter->filling[event->clock];
    if (G_UNLIKELY(!buffer || buffer->source != source || buffer->count == sorter->run_events))
      buffer = start_run(sorter, source, event->clock);
    buffer->events[buffer->count++] = *event;
  }
  return !sorter->stage || bl_stage_check(sorter->stage, error);
}

bool bl_sorter_flush(BlSorter *sorter, GError **error) {
  for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++)
    end_run(sorter, clock);
  bool ok = !sorter->stage || bl_stage_drain(sorter->stage, error);
  while (g_async_queue_length(sorter->spare_buffers) > 0)
    g_free(g_async_queue_pop(sorter->spare_buffers));
  return ok;
}

static void assert_flushed(const BlSorter *sorter) {
  for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++)
    g_assert(!sorter->filling[clock]);
}

static BlRun *run_at(const BlSorter *sorter, guint index) {
  return &g_array_index(sorter->runs, BlRun, index);
}

BlSorter *bl_sorter_copy(const BlSorter *sorter) {
  assert_flushed(sorter);
  BlSorter *copy = new_in_memory(sorter->run_events);
  copy->spill_folder = g_strdup(sorter->spill_folder);
  g_set_object(&copy->spill, sorter->spill);
  g_array_append_vals(copy->runs, sorter->runs->data, sorter->runs->len);
  for (guint i = 0; i < copy->runs->len; i++)
    if (run_at(copy, i)->memory)
      g_bytes_ref(run_at(copy, i)->memory);
  return copy;
}

void bl_sorter_forget(BlSorter *sorter, uint32_t source, int64_t until_ns) {
  assert_flushed(sorter);
  guint kept = 0;
  for (guint i = 0; i < sorter->runs->len; i++) {
    BlRun run = *run_at(sorter, i);
    run_at(sorter, i)->memory = NULL;
    if (run.source == source && run.clock == BL_CLOCK_WALL)
      run.wanted_ns = MAX(run.wanted_ns, until_ns + 1);
    if (run.last_ns < run.wanted_ns)
      clear_run(&run);
    else
      *run_at(sorter, kept++) = run;
  }
  g_array_set_size(sorter->runs, kept);
}

int64_t bl_sorter_count_bytes(const BlSorter *sorter, uint32_t source, int64_t after_ns) {
  int64_t bytes = 0;
  for (guint i = 0; i < sorter->runs->len; i++)
    if (run_at(sorter, i)->source == source && run_at(sorter, i)->last_ns > after_ns)
      bytes += run_at(sorter, i)->size;
  return bytes;
}

BlMerge *bl_sorter_merge(const BlSorter *sorter, const GArray *sources, BlClock clock, BlSpan span) {
  assert_flushed(sorter);
  g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(BlRun));
  for (guint rank = 0; rank < (sources ? sources->len : 1); rank++) {
    for (guint i = 0; i < sorter->runs->len; i++) {
      BlRun run = *run_at(sorter, i);
      run.wanted_ns = MAX(run.wanted_ns, span.from_ns);
      if ((!sources || run.source == g_array_index(sources, uint32_t, rank)) && run.clock == clock &&
          run.last_ns >= run.wanted_ns && run.first_ns < span.to_ns)
        g_array_append_val(chosen, run);
    }
  }
  int descriptor = sorter->spill ? g_unix_output_stream_get_fd(G_UNIX_OUTPUT_STREAM(sorter->spill)) : -1;
  return bl_merge_new(descriptor, sorter->spill_folder, chosen, span.to_ns);
}

BlMerge *bl_sorter_merge_source(const BlSorter *sorter, uint32_t source, BlClock clock, BlSpan span) {
  g_autoptr(GArray) sources = g_array_append_val(g_array_new(FALSE, FALSE, sizeof source), source);
  return bl_sorter_merge(sorter, sources, clock, span);
}
