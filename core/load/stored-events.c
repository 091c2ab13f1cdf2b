#include "core/load/stored-events.h"
#include "core/features/messages/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/tracks/cursor.h"

#include <string.h>

enum { EVENTS_AT_ONCE = 1024 };

typedef struct {
  const BlActor *actor;
  BlSightings *seen;
  int64_t shift_ns;
  bool has_profile;
  BlTrackCursor messages;
  BlTakeEvents take;
  gpointer data;
  bool is_ok;
  size_t count;
  BlEvent events[EVENTS_AT_ONCE];
} Reading;

static void flush(Reading *reading) {
  reading->is_ok = reading->is_ok && reading->take(reading->events, reading->count, reading->data);
  reading->count = 0;
}

static BlEvent *add(Reading *reading, BlEventKind kind, int64_t time_ns) {
  if (reading->count == EVENTS_AT_ONCE)
    flush(reading);
  BlEvent *event = &reading->events[reading->count++];
  *event = (BlEvent){MAX(time_ns - reading->shift_ns, 0), reading->actor->id, .scheduler = BL_NO_SCHEDULER,
                     .kind = kind};
  reading->seen->trace_records += bl_event_is(event, BL_TRACE_KINDS);
  reading->seen->ins += bl_event_is(event, BL_IN_KINDS);
  return event;
}

static void add_messages_before(Reading *reading, int64_t time_ns) {
  const BlRecording *recording = bl_reader_get_recording(reading->messages.reader);
  for (const BlRow *row; (row = bl_track_cursor_peek(&reading->messages)) && row->span.to_ns < time_ns;
       bl_track_cursor_advance(&reading->messages)) {
    const uint64_t *values = row->values;
    BlEvent *event =
        add(reading, values[BL_MESSAGES_IS_RECEIVE] ? BL_EVENT_RECEIVE : BL_EVENT_SEND, row->span.to_ns);
    bool is_known = values[BL_MESSAGES_PEER] <= (uint64_t)(recording->processes + recording->ports);
    event->peer = is_known ? (uint32_t)values[BL_MESSAGES_PEER] : 0;
    event->text = (uint32_t)values[BL_MESSAGES_LABEL];
    event->message.role = bl_message_role(values[BL_MESSAGES_ROLE]);
    event->message.delay_ns = (int64_t)MIN(values[BL_MESSAGES_DELAY], (uint64_t)event->time_ns + 1) - 1;
  }
}

static BlState state_of(const BlRow *row) {
  return bl_flags_state(row->values[BL_STATES_FLAGS]);
}

static uint16_t scheduler_of(const BlRow *row, const BlNode *node) {
  uint64_t stored = row->values[BL_STATES_SCHEDULER];
  return stored == 0 || stored > node->schedulers + 1 ? BL_NO_SCHEDULER : (uint16_t)(stored - 1);
}

/* The events at the moment when one row follows another. */
static void add_change(Reading *reading, const BlRow *before, const BlRow *row, const BlNode *node) {
  int64_t time_ns = row->span.from_ns;
  uint32_t function = (uint32_t)row->values[BL_STATES_FUNCTION];
  bool was_running = state_of(before) == BL_STATE_RUNNING;
  bool is_running = state_of(row) == BL_STATE_RUNNING;
  bool has_migrated = row->values[BL_STATES_MIGRATED_FROM];
  bool is_in_gc = row->values[BL_STATES_FLAGS] & BL_FLAG_IN_GC;
  bool was_in_gc = before->values[BL_STATES_FLAGS] & BL_FLAG_IN_GC;
  bool goes_on = was_running && is_running && scheduler_of(before, node) == scheduler_of(row, node) &&
                 !has_migrated && was_in_gc != is_in_gc;
  add_messages_before(reading, time_ns + (was_running && !is_running));
  if (was_in_gc && !is_in_gc)
    add(reading, BL_EVENT_GC_END, time_ns);
  if (reading->has_profile && state_of(row) >= BL_STATE_WAITING)
    add(reading, state_of(row) == BL_STATE_WAITING ? BL_EVENT_INACTIVE : BL_EVENT_ACTIVE, time_ns)->function =
        function;
  if (was_running && !goes_on)
    add(reading, BL_EVENT_OUT, time_ns)->function = function;
  if ((is_running && !goes_on) || has_migrated)
    add(reading, BL_EVENT_IN, time_ns)->scheduler = scheduler_of(row, node);
  if (has_migrated && !is_running)
    add(reading, BL_EVENT_OUT, time_ns)->function = function;
  if (is_in_gc && !was_in_gc)
    add(reading, BL_EVENT_GC_START, time_ns);
}

static void add_life(Reading *reading, BlTrackCursor *states, const BlNode *node) {
  const BlActor *actor = reading->actor;
  const BlRow *row = bl_track_cursor_peek(states);
  if (actor->start_ns != BL_UNKNOWN || (row && row->span.from_ns > reading->shift_ns)) {
    reading->seen->is_born = true;
    add(reading, BL_EVENT_SPAWNED, actor->start_ns != BL_UNKNOWN ? actor->start_ns : row->span.from_ns)
        ->peer = actor->parent;
  } else if (row) {
    add(reading, BL_EVENT_PRESENT, reading->shift_ns)->function = (uint32_t)row->values[BL_STATES_FUNCTION];
  }
  BlRow before = {0};
  for (; (row = bl_track_cursor_peek(states)); before = *row, bl_track_cursor_advance(states))
    add_change(reading, &before, row, node);
  add_messages_before(reading, actor->end_ns == BL_UNKNOWN ? INT64_MAX : actor->end_ns + 1);
  if (actor->end_ns != BL_UNKNOWN)
    add(reading, BL_EVENT_EXIT, actor->end_ns);
}

bool bl_stored_events_read(BlReader *reader, const BlActor *actor, BlActorEntry *member, BlTakeEvents take,
                           gpointer data) {
  const BlNode *node = bl_recording_node(bl_reader_get_recording(reader), actor->node);
  const int64_t *figures = actor->figures.of;
  bool has_runs = figures[BL_FIGURE_RUNNING_NS] != BL_UNKNOWN;
  bool has_profile = figures[BL_FIGURE_ACTIVE_NS] != BL_UNKNOWN && !actor->is_runnable_inferred &&
                     (!has_runs || figures[BL_FIGURE_RUNNABLE_NS] != BL_UNKNOWN);
  member->seen = (BlSightings){.has_plain_runs = has_runs, .has_profile = has_profile};
  g_autofree Reading *reading = g_new(Reading, 1);
  memset(reading, 0, offsetof(Reading, events));
  reading->actor = actor;
  reading->seen = &member->seen;
  reading->shift_ns = node->shift_ns;
  reading->has_profile = has_profile;
  reading->take = take;
  reading->data = data;
  reading->is_ok = true;
  g_auto(BlTrackCursor) states = {0};
  bl_track_cursor_open(&states, reader, bl_actor_track(actor, &bl_states_stream), BL_SPAN_ALL);
  bl_track_cursor_open(&reading->messages, reader, bl_actor_track(actor, &bl_messages_stream), BL_SPAN_ALL);
  add_life(reading, &states, node);
  flush(reading);
  bl_track_cursor_clear(&reading->messages);
  return reading->is_ok;
}
