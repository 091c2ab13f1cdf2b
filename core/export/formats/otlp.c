/* OpenTelemetry's OTLP, as JSON. Each node is a service, and each request a trace. */
#include "core/base/hash.h"
#include "core/export/convert.h"
#include "core/export/json.h"
#include "core/features/messages/streams.h"
#include "core/features/requests/streams.h"
#include "core/model/names.h"
#include "core/store/tracks/tracks.h"

#include <inttypes.h>

enum { KIND_INTERNAL = 1, KIND_SERVER = 2, STATUS_ERROR = 2, DEEPEST = 64 };

typedef struct {
  FILE *stream;
  BlReader *reader;
  const BlIdSet *chosen;
  uint64_t salt;       /* makes the ids differ between sources and between recordings */
  int64_t epoch_ns;    /* what to add to a time on the axis */
  GHashTable *parents; /* a span's id → its parent's */
  bool has_written;
} Writing;

typedef struct {
  BlSpan span;
  const char *name;
  uint64_t process;
  uint64_t id;
  uint64_t parent;
  uint64_t request;
  bool has_failed;
} Span;

static void write_attribute(FILE *stream, const char *key, const char *value) {
  fprintf(stream, "\"attributes\":[{\"key\":\"%s\",\"value\":{\"stringValue\":", key);
  bl_json_write_text(stream, value);
  fputs("}}]", stream);
}

static void write_span(Writing *writing, Span span) {
  FILE *stream = writing->stream;
  const BlActor *process = bl_reader_get_actor(writing->reader, span.process);
  fprintf(stream, "%s\n{\"traceId\":\"%016" PRIx64 "%016" PRIx64 "\",\"spanId\":\"%016" PRIx64 "\",",
          writing->has_written ? "," : "", writing->salt, bl_hash_with(writing->salt, span.request),
          bl_hash_with(writing->salt, span.id));
  if (span.parent)
    fprintf(stream, "\"parentSpanId\":\"%016" PRIx64 "\",", bl_hash_with(writing->salt, span.parent));
  fputs("\"name\":", stream);
  bl_json_write_text(stream, span.name);
  fprintf(stream,
          ",\"kind\":%d,\"startTimeUnixNano\":\"%" PRIu64 "\",\"endTimeUnixNano\":\"%" PRIu64
          "\",\"status\":{\"code\":%d}",
          span.parent ? KIND_INTERNAL : KIND_SERVER,
          (uint64_t)writing->epoch_ns + (uint64_t)span.span.from_ns,
          (uint64_t)writing->epoch_ns + (uint64_t)span.span.to_ns, span.has_failed ? STATUS_ERROR : 0);
  if (process) {
    fputc(',', stream);
    write_attribute(stream, "erlang.pid", process->pid);
  }
  fputc('}', stream);
  writing->has_written = true;
}

static bool is_chosen(const Writing *writing, uint64_t process) {
  return bl_id_set_count(writing->chosen) == 0 || bl_id_set_has(writing->chosen, (uint32_t)process);
}

/* OTLP has no word for a span that lacks an end. */
static bool is_written(const Writing *writing, const BlRow *row) {
  return bl_span_outcome(row->values[BL_SPANS_OUTCOME]) <= BL_OUTCOME_ERROR &&
         is_chosen(writing, row->values[BL_SPANS_PROCESS]);
}

static bool note_parent(const BlRow *row, gpointer data) {
  const Writing *writing = data;
  if (row->values[BL_SPANS_PARENT])
    g_hash_table_insert(writing->parents, GSIZE_TO_POINTER(row->values[BL_SPANS_ID]),
                        GSIZE_TO_POINTER(row->values[BL_SPANS_PARENT]));
  return true;
}

static uint64_t find_request(const Writing *writing, uint64_t id) {
  gpointer parent = NULL;
  for (int depth = 0;
       depth < DEEPEST && (parent = g_hash_table_lookup(writing->parents, GSIZE_TO_POINTER(id))); depth++)
    id = GPOINTER_TO_SIZE(parent);
  return id;
}

static bool see_span(const BlRow *row, gpointer writing) {
  const uint64_t *values = row->values;
  if (is_written(writing, row))
    write_span(writing, (Span){bl_row_span(row),
                               bl_reader_spell_label(((Writing *)writing)->reader, values[BL_SPANS_NAME]),
                               values[BL_SPANS_PROCESS], values[BL_SPANS_ID], values[BL_SPANS_PARENT],
                               find_request(writing, values[BL_SPANS_ID]),
                               bl_span_outcome(values[BL_SPANS_OUTCOME]) == BL_OUTCOME_ERROR});
  return true;
}

static bool see_call(const BlRow *row, gpointer data) {
  Writing *writing = data;
  const BlActor *callee = bl_reader_get_actor(writing->reader, row->track.owner);
  uint64_t id = row->values[BL_CALLS_ID];
  if (!callee || !row->values[BL_CALLS_IS_ANSWERED] || !is_chosen(writing, callee->id))
    return true;
  g_autofree char *name =
      g_strconcat(bl_atom_as_shown(bl_actor_exact_title(callee)), ": ",
                  bl_reader_spell_label(writing->reader, row->values[BL_CALLS_LABEL]), NULL);
  write_span(writing, (Span){bl_row_span(row), name, callee->id, id, .request = id});
  return true;
}

/* A node that has no spans gives its calls to servers. */
static void write_source(Writing *writing, uint32_t id, BlSpan range) {
  const BlNode *source = bl_recording_source(bl_reader_get_recording(writing->reader), id);
  g_autoptr(GHashTable) parents = writing->parents = g_hash_table_new(NULL, NULL);
  bool has_dates = source->clock == BL_CLOCK_WALL;
  writing->epoch_ns = has_dates ? (int64_t)((uint64_t)source->origin_ns + (uint64_t)source->clock_offset_ns -
                                            (uint64_t)source->shift_ns)
                                : 0;
  writing->salt = bl_hash_with(bl_hash(source->name, strlen(source->name)), (uint64_t)source->origin_ns);
  writing->has_written = false;
  fputs("\n{\"resource\":{", writing->stream);
  write_attribute(writing->stream, "service.name", source->name);
  fputs("},\"scopeSpans\":[{\"scope\":{\"name\":\"beamline\"},\"spans\":[", writing->stream);
  bl_track_visit(writing->reader, bl_node_track(&bl_spans_stream, id), BL_SPAN_ALL, note_parent, writing);
  bl_track_visit(writing->reader, bl_node_track(&bl_spans_stream, id), range, see_span, writing);
  if (!(source->contents & BL_HAS_SPANS))
    bl_stream_visit_node(writing->reader, &bl_calls_stream, id, range, see_call, writing);
  fputs("]}]}", writing->stream);
}

static void write_otlp(FILE *stream, BlReader *reader, const BlConversion *conversion) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  Writing writing = {stream, reader, .chosen = conversion->query.processes};
  int written = 0;
  fputs("{\"resourceSpans\":[", stream);
  for (uint32_t id = 0; id < bl_recording_count_sources(recording) && !ferror(stream); id++) {
    if (!(bl_recording_source(recording, id)->contents & (BL_HAS_SPANS | BL_HAS_SENDS)))
      continue;
    fputs(written++ ? "," : "", stream);
    write_source(&writing, id, conversion->query.range);
  }
  fputs("]}\n", stream);
}

const BlFormat bl_otlp_format = {"otlp", "requests and their spans, for OpenTelemetry", "json",
                                 BL_NEEDS_NO_CODE, write_otlp};
