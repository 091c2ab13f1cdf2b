/* Chrome's trace events, as Perfetto reads them. A node is a process there. Each of ours is two threads,
 * since its states and its calls do not nest in each other. */
#include "core/export/convert.h"
#include "core/export/json.h"
#include "core/features/code/activations.h"
#include "core/features/code/streams.h"
#include "core/features/messages/streams.h"
#include "core/features/requests/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/catalog/actor-list.h"
#include "core/store/tracks/tracks.h"

#include <inttypes.h>

typedef struct {
  FILE *stream;
  BlReader *reader;
  const BlProfileQuery *query;
  const BlActorList *actor_list;
  const BlCode *code;
  const GPtrArray *names;
  const BlProfile *profile; /* may be NULL */
  const BlActor *actor;
  uint64_t flows;
} Writing;

typedef enum { STATES, CALLS } Thread;

/* Leaves the event open, for its name. */
static void begin_event(const Writing *writing, const char *phase, const char *category, const BlActor *actor,
                        Thread thread, int64_t time_ns) {
  fprintf(writing->stream,
          ",\n{\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%" PRIu64 ",\"ts\":%" PRId64 ".%03d,", phase,
          category, actor->node + 1, 2 * (uint64_t)actor->id + thread, time_ns / 1000, (int)(time_ns % 1000));
}

static void begin_slice(const Writing *writing, const char *category, Thread thread, BlSpan span) {
  span = bl_span_clip(span, writing->query->range);
  begin_event(writing, "X", category, writing->actor, thread, span.from_ns);
  fprintf(writing->stream, "\"dur\":%" PRId64 ".%03d,\"name\":", bl_span_length(span) / 1000,
          (int)(bl_span_length(span) % 1000));
}

static void name_thread(const Writing *writing, Thread thread) {
  g_autofree char *title = bl_actor_dup_full_title(writing->actor);
  g_autofree char *name = g_strconcat(title, thread == CALLS ? " calls" : "", NULL);
  begin_event(writing, "M", "__metadata", writing->actor, thread, 0);
  fputs("\"name\":\"thread_name\",\"args\":{\"name\":", writing->stream);
  bl_json_write_text(writing->stream, name);
  fputs("}}", writing->stream);
}

static bool write_state(const BlRow *row, gpointer data) {
  const Writing *writing = data;
  BlState state = bl_flags_state(row->values[BL_STATES_FLAGS]);
  const char *function = bl_reader_get_function_name(writing->reader, row->values[BL_STATES_FUNCTION]);
  if (state == BL_STATE_ABSENT || bl_span_length(row->span) == 0)
    return true;
  begin_slice(writing, "state", STATES, row->span);
  fprintf(writing->stream, "\"%s\"",
          row->values[BL_STATES_FLAGS] & BL_FLAG_IN_GC ? "gc" : bl_state_name(state));
  if (function) {
    fputs(",\"args\":{\"function\":", writing->stream);
    bl_json_write_text(writing->stream, function);
    fputc('}', writing->stream);
  } else if (state == BL_STATE_RUNNING && row->values[BL_STATES_SCHEDULER]) {
    fprintf(writing->stream, ",\"args\":{\"scheduler\":%" PRIu64 "}", row->values[BL_STATES_SCHEDULER] - 1);
  }
  fputc('}', writing->stream);
  return true;
}

static bool is_written(const Writing *writing, uint64_t id) {
  const BlIdSet *chosen = writing->query->processes;
  return id > 0 && id < writing->actor_list->limit &&
         (bl_id_set_count(chosen) == 0 || bl_id_set_has(chosen, (uint32_t)id));
}

/* A flow's two ends bind to the slices that they fall in, so a send and a receive are each a slice of no
 * length. */
static bool write_message(const BlRow *row, gpointer data) {
  Writing *writing = data;
  const char *label = bl_reader_spell_label(writing->reader, row->values[BL_MESSAGES_LABEL]);
  g_autofree char *name = bl_json_dup_text(label);
  begin_slice(writing, row->values[BL_MESSAGES_IS_RECEIVE] ? "receive" : "send", STATES, row->span);
  fprintf(writing->stream, "%s,\"args\":{\"bytes\":%" PRIu64 "}}", name, row->values[BL_MESSAGES_SIZE]);
  uint64_t delay = row->values[BL_MESSAGES_DELAY];
  if (delay == 0 || delay - 1 > (uint64_t)(row->span.to_ns - writing->query->range.from_ns) ||
      !is_written(writing, row->values[BL_MESSAGES_PEER]))
    return true;
  begin_event(writing, "s", "message", &writing->actor_list->actors[row->values[BL_MESSAGES_PEER]], STATES,
              row->span.to_ns - (int64_t)(delay - 1));
  fprintf(writing->stream, "\"id\":%" PRIu64 ",\"name\":%s}", ++writing->flows, name);
  begin_event(writing, "f", "message", writing->actor, STATES, row->span.to_ns);
  fprintf(writing->stream, "\"bp\":\"e\",\"id\":%" PRIu64 ",\"name\":%s}", writing->flows, name);
  return true;
}

static void write_call(const BlActivation *call, gpointer data) {
  const Writing *writing = data;
  begin_slice(writing, "call", CALLS, call->span);
  fprintf(writing->stream, "%s}", (char *)writing->names->pdata[call->function]);
}

static bool write_sample(const BlRow *row, gpointer data) {
  const Writing *writing = data;
  uint32_t stack = bl_code_stack(writing->code, row->values[BL_SAMPLES_STACK]);
  if (row->values[BL_SAMPLES_PROFILE] != writing->profile->id)
    return true;
  begin_event(writing, "i", "sample", writing->actor, STATES, row->span.to_ns);
  fprintf(writing->stream, "\"s\":\"t\",\"name\":%s,\"args\":{\"stack\":[",
          (char *)writing->names->pdata[writing->code->nodes[stack].function]);
  for (; stack; stack = writing->code->nodes[stack].parent)
    fprintf(writing->stream, "%s%s", (char *)writing->names->pdata[writing->code->nodes[stack].function],
            writing->code->nodes[stack].parent ? "," : "");
  fputs("]}}", writing->stream);
  return true;
}

/* Spans need not nest, so each is a pair of asynchronous events. */
static bool write_span(const BlRow *row, gpointer data) {
  Writing *writing = data;
  uint64_t process = row->values[BL_SPANS_PROCESS];
  BlOutcome outcome = bl_span_outcome(row->values[BL_SPANS_OUTCOME]);
  BlSpan span = bl_span_clip(bl_row_span(row), writing->query->range);
  if (outcome > BL_OUTCOME_UNFINISHED || bl_row_span(row).from_ns >= writing->query->range.to_ns ||
      (bl_id_set_count(writing->query->processes) > 0 && !is_written(writing, process)))
    return true;
  const BlActor place = {.id = (uint32_t)process, .node = row->track.owner};
  g_autofree char *name =
      bl_json_dup_text(bl_reader_spell_label(writing->reader, row->values[BL_SPANS_NAME]));
  const char *category = row->values[BL_SPANS_PARENT] ? "span" : "request";
  begin_event(writing, "b", category, &place, STATES, span.from_ns);
  fprintf(writing->stream, "\"id\":%" PRIu64 ",\"name\":%s,\"args\":{\"outcome\":\"%s\"}}", ++writing->flows,
          name, bl_outcome_names[outcome]);
  begin_event(writing, "e", category, &place, STATES, span.to_ns);
  fprintf(writing->stream, "\"id\":%" PRIu64 ",\"name\":%s}", writing->flows, name);
  return true;
}

static void write_actor(Writing *writing) {
  BlReader *reader = writing->reader;
  const BlActor *actor = writing->actor;
  const BlProfile *profile = writing->profile;
  BlSpan range = writing->query->range;
  name_thread(writing, STATES);
  bl_track_visit(reader, bl_actor_track(actor, &bl_states_stream), range, write_state, writing);
  bl_track_visit(reader, bl_actor_track(actor, &bl_messages_stream), range, write_message, writing);
  if (profile && profile->shape == BL_SHAPE_STACKS && profile->is_timed)
    bl_track_visit(reader, bl_actor_track(actor, &bl_samples_stream), range, write_sample, writing);
  if (profile && profile->shape == BL_SHAPE_TRACE &&
      bl_track_exists(reader, bl_actor_track(actor, &bl_stacks_stream))) {
    name_thread(writing, CALLS);
    bl_activations_visit(reader, writing->query, actor->id,
                         &(BlActivationVisitor){NULL, write_call, writing});
  }
}

static void write_chrome(FILE *stream, BlReader *reader, const BlConversion *conversion) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlCode) code = bl_code_get(reader);
  g_autoptr(GPtrArray) names = bl_convert_names(reader, bl_function_dup_json);
  Writing writing = {stream,
                     reader,
                     &conversion->query,
                     actor_list,
                     code,
                     names,
                     bl_recording_profile(recording, conversion->query.options.index),
                     NULL,
                     0};
  fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", stream);
  for (guint node = 0; node < bl_recording_count_sources(recording); node++) {
    if (node > 0 && node >= recording->nodes->len &&
        !(bl_recording_source(recording, node)->contents & BL_HAS_SPANS))
      continue;
    fprintf(stream,
            "%s\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":", node ? "," : "",
            node + 1);
    bl_json_write_text(stream, bl_recording_source(recording, node)->name);
    fputs("}}", stream);
  }
  for (uint32_t id = 1; id < actor_list->limit && bl_reader_is_ok(reader) && !ferror(stream); id++) {
    writing.actor = &actor_list->actors[id];
    if (is_written(&writing, id) && bl_actor_lives_in(writing.actor, conversion->query.range))
      write_actor(&writing);
  }
  /* A span is stored at its end, which may be after the range. */
  bl_stream_visit(reader, &bl_spans_stream, (BlSpan){conversion->query.range.from_ns, BL_TIME_MAX},
                  write_span, &writing);
  fputs("\n]}\n", stream);
}

const BlFormat bl_chrome_format = {"chrome",
                                   "states, calls, messages and spans as trace events, for Perfetto", "json",
                                   BL_NEEDS_NO_CODE, write_chrome};
