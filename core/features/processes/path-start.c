#include "core/features/processes/path-start.h"

#include "core/base/units.h"
#include "core/features/messages/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

/* A shorter run with no message may only have answered a question about the process. */
enum { SHORTEST_DEED_NS = 100000, FIRST_LOOK_BACK = 1024 };

typedef struct {
  const BlActorList *actor_list;
  BlSpan range;
  int64_t least_run_ns;
  uint32_t process;
  int64_t time_ns;
} Latest;

/* They tidy up after the program, and no recorded message wakes them, so a path from one leads nowhere. */
static bool is_housekeeper(const BlActor *process) {
  static const char *const modules[] = {"erts_literal_area_collector:", "erts_dirty_process_signal_handler:"};
  for (size_t i = 0; process->entry && i < G_N_ELEMENTS(modules); i++)
    if (g_str_has_prefix(process->entry, modules[i]))
      return true;
  return false;
}

static bool see_deed(const BlRow *row, gpointer data) {
  Latest *latest = data;
  bool is_deed = row->track.stream == &bl_messages_stream ||
                 (bl_flags_state(row->values[BL_STATES_FLAGS]) >= BL_STATE_ACTIVE &&
                  bl_span_length(row->span) >= latest->least_run_ns);
  int64_t time_ns = MIN(row->span.to_ns, latest->range.to_ns);
  const BlActor *actor =
      row->track.owner < latest->actor_list->limit ? &latest->actor_list->actors[row->track.owner] : NULL;
  if (is_deed && time_ns > latest->time_ns && actor && !actor->is_port &&
      (latest->least_run_ns == 0 ||
       (actor->figures.of[BL_FIGURE_RUNNING_NS] != BL_UNKNOWN && !is_housekeeper(actor)))) {
    latest->process = row->track.owner;
    latest->time_ns = time_ns;
  }
  return true;
}

static void look_back(BlReader *reader, Latest *latest, const BlActor *process) {
  for (int64_t parts = FIRST_LOOK_BACK; !latest->process && parts > 0; parts /= 32) {
    BlSpan end = {latest->range.to_ns - bl_span_length(latest->range) / parts, latest->range.to_ns};
    if (process) {
      bl_track_visit(reader, bl_actor_track(process, &bl_states_stream), end, see_deed, latest);
      bl_track_visit(reader, bl_actor_track(process, &bl_messages_stream), end, see_deed, latest);
    } else {
      bl_stream_visit(reader, &bl_states_stream, end, see_deed, latest);
      bl_stream_visit(reader, &bl_messages_stream, end, see_deed, latest);
    }
  }
}

static bool extend_to_end_of_run(const BlRow *row, gpointer data) {
  Latest *latest = data;
  bool is_running = bl_flags_state(row->values[BL_STATES_FLAGS]) >= BL_STATE_ACTIVE;
  latest->time_ns = is_running ? MIN(row->span.to_ns, latest->range.to_ns) : latest->time_ns;
  return is_running;
}

static BlPathStart find_last_run(BlReader *reader, const BlActorList *actor_list, BlPathQuery query) {
  const BlActor *chosen = query.process ? &actor_list->actors[query.process] : NULL;
  Latest latest = {actor_list, query.range, SHORTEST_DEED_NS, 0, query.range.from_ns};
  look_back(reader, &latest, chosen);
  /* Then anything will do, even a process of which only system_profile tells. */
  latest.least_run_ns = 0;
  look_back(reader, &latest, chosen);
  if (!latest.process)
    return (BlPathStart){
        .text = g_strdup_printf("%s ran in this range.", chosen ? "That process never" : "Nothing")};
  const BlActor *process = &actor_list->actors[latest.process];
  bl_track_visit(reader, bl_actor_track(process, &bl_states_stream),
                 (BlSpan){latest.time_ns, query.range.to_ns}, extend_to_end_of_run, &latest);
  g_autofree char *title = bl_actor_dup_full_title(process);
  return (BlPathStart){
      latest.process, {query.range.from_ns, latest.time_ns}, g_strconcat("the last run of ", title, NULL)};
}

typedef struct {
  GArray *slowest; /* BlRow, the slowest first */
  guint kept;
} Calls;

static bool keep_if_slow(const BlRow *row, gpointer data) {
  Calls *calls = data;
  guint place = calls->slowest->len;
  while (place > 0 && g_array_index(calls->slowest, BlRow, place - 1).values[BL_CALLS_LATENCY] <
                          row->values[BL_CALLS_LATENCY])
    place--;
  if (row->values[BL_CALLS_IS_ANSWERED] && place < calls->kept) {
    g_array_insert_vals(calls->slowest, place, row, 1);
    g_array_set_size(calls->slowest, MIN(calls->slowest->len, calls->kept));
  }
  return true;
}

static bool find_replier(const BlRow *row, gpointer replier) {
  if (!row->values[BL_MESSAGES_IS_RECEIVE] || bl_message_role(row->values[BL_MESSAGES_ROLE]) != BL_ROLE_REPLY)
    return true;
  *(uint64_t *)replier = row->values[BL_MESSAGES_PEER];
  return false;
}

static BlPathStart find_call(BlReader *reader, const BlActorList *actor_list, BlPathQuery query) {
  const BlActor *callee = &actor_list->actors[query.process];
  g_autoptr(GArray) slowest = g_array_new(FALSE, FALSE, sizeof(BlRow));
  g_autofree char *title = bl_actor_dup_full_title(callee);
  bl_track_visit(reader, bl_actor_track(callee, &bl_calls_stream), query.range, keep_if_slow,
                 &(Calls){slowest, query.call});
  if (slowest->len < query.call)
    return (BlPathStart){.text = g_strdup_printf("%s answered %s in this range.", title,
                                                 bl_format_plural(slowest->len, "call", "calls").text)};
  const BlRow *call = &g_array_index(slowest, BlRow, query.call - 1);
  int64_t reply_ns = call->span.to_ns;
  const BlActor *caller = bl_reader_get_actor(reader, call->values[BL_CALLS_CALLER]);
  uint64_t replier = 0;
  if (caller)
    bl_track_visit(reader, bl_actor_track(caller, &bl_messages_stream), (BlSpan){reply_ns, BL_TIME_MAX},
                   find_replier, &replier);
  const char *label = bl_reader_spell_label(reader, call->values[BL_CALLS_LABEL]);
  return (BlPathStart){
      replier && replier < actor_list->limit ? (uint32_t)replier : query.process, bl_row_span(call),
      g_strdup_printf("the reply of %s to %s from %s", title, label, caller ? caller->pid : "a caller")};
}

BlPathStart bl_path_start_find(BlReader *reader, const BlActorList *actor_list, BlPathQuery query) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (!bl_recording_is_timed(recording))
    return (BlPathStart){.text = g_strdup_printf("A critical path needs a time axis, and there is none: %s.",
                                                 bl_recording_explain_no_clock(recording))};
  if (!(recording->contents & (BL_HAS_RUNS | BL_HAS_UNSPLIT_ACTIVE)))
    return (BlPathStart){
        .text = g_strdup("A critical path needs to know when processes ran, and their messages. Use "
                         "beamline record in its default mode, or the trace flags running, procs, "
                         "send and 'receive'.")};
  query.process = query.process < actor_list->limit ? query.process : 0;
  query.range = bl_span_clip(query.range, bl_recording_axis(recording));
  return query.process && query.call ? find_call(reader, actor_list, query)
                                     : find_last_run(reader, actor_list, query);
}
