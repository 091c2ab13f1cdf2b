/* speedscope's own JSON: each traced process as its calls in time order, and anything else as weighted
 * stacks. */
#include "core/export/convert.h"
#include "core/export/json.h"
#include "core/features/code/activations.h"

#include <inttypes.h>

typedef struct {
  FILE *stream;
  BlSpan range;
  BlSpan written; /* from the first event to the last */
  int64_t items;
  GArray *weights; /* double */
} Writing;

/* Frames are numbered from 0, and functions from 1. */
static void write_event(Writing *writing, char type, uint32_t function, int64_t time_ns) {
  writing->written.to_ns = CLAMP(time_ns, writing->range.from_ns, writing->range.to_ns);
  if (writing->items == 0)
    writing->written.from_ns = writing->written.to_ns;
  fprintf(writing->stream, "%s\n{\"type\":\"%c\",\"frame\":%u,\"at\":%" PRId64 "}",
          writing->items++ ? "," : "", type, function - 1, writing->written.to_ns);
}

static void open_frame(const BlActivation *call, gpointer writing) {
  write_event(writing, 'O', call->function, call->span.from_ns);
}

static void close_frame(const BlActivation *call, gpointer writing) {
  write_event(writing, 'C', call->function, call->span.to_ns);
}

static void write_processes(FILE *stream, BlReader *reader, const BlProfileQuery *query,
                            const GArray *callers) {
  for (guint i = 0; i < callers->len && bl_reader_is_ok(reader) && !ferror(stream); i++) {
    const BlActor *process = bl_reader_get_actor(reader, g_array_index(callers, uint32_t, i));
    g_autofree char *title = process ? bl_actor_dup_full_title(process) : g_strdup("");
    Writing writing = {.stream = stream, .range = query->range};
    fprintf(stream, "%s\n{\"type\":\"evented\",\"unit\":\"nanoseconds\",\"name\":", i ? "," : "");
    bl_json_write_text(stream, title);
    fputs(",\"events\":[", stream);
    bl_activations_visit(reader, query, g_array_index(callers, uint32_t, i),
                         &(BlActivationVisitor){open_frame, close_frame, &writing});
    fprintf(stream, "],\"startValue\":%" PRId64 ",\"endValue\":%" PRId64 "}", writing.written.from_ns,
            writing.written.to_ns);
  }
}

static void write_sample(FILE *stream, const GArray *functions, double weight, gpointer data) {
  Writing *writing = data;
  fputs(writing->items++ ? ",\n[" : "\n[", stream);
  for (guint i = 0; i < functions->len; i++)
    fprintf(stream, "%s%u", i ? "," : "", g_array_index(functions, uint32_t, i) - 1);
  fputc(']', stream);
  g_array_append_val(writing->weights, weight);
}

static void write_stacks(FILE *stream, BlReader *reader, const BlConversion *conversion,
                         const BlProfile *profile) {
  g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
  fprintf(stream, "\n{\"type\":\"sampled\",\"unit\":\"%s\",\"name\":",
          profile->unit == BL_UNIT_NS ? "nanoseconds" : "none");
  bl_json_write_text(stream, profile->name);
  fputs(",\"samples\":[", stream);
  bl_convert_stacks(stream, reader, conversion, write_sample, &(Writing){.weights = weights});
  fputs("],\n\"weights\":[", stream);
  double total = 0;
  for (guint i = 0; i < weights->len; i++) {
    fputs(i ? "," : "", stream);
    bl_write_amount(stream, g_array_index(weights, double, i));
    total += g_array_index(weights, double, i);
  }
  fputs("],\"startValue\":0,\"endValue\":", stream);
  bl_write_amount(stream, total);
  fputc('}', stream);
}

static void write_speedscope(FILE *stream, BlReader *reader, const BlConversion *conversion) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlProfileQuery *query = &conversion->query;
  const BlProfile *profile = bl_recording_profile(recording, query->options.index);
  g_autoptr(GPtrArray) names = bl_convert_names(reader, bl_function_dup_json);
  fputs("{\"$schema\":\"https://www.speedscope.app/"
        "file-format-schema.json\",\"exporter\":\"Beamline " BL_VERSION "\",\"name\":",
        stream);
  bl_json_write_text(stream, recording->title);
  fputs(",\"shared\":{\"frames\":[", stream);
  for (guint id = 1; id < names->len; id++)
    fprintf(stream, "%s\n{\"name\":%s}", id > 1 ? "," : "", (char *)names->pdata[id]);
  fputs("]},\"profiles\":[", stream);
  /* Hidden time and folded calls have no place in an order of events. */
  bool has_order = profile->shape == BL_SHAPE_TRACE && profile->unit == BL_UNIT_NS &&
                   !conversion->folds_recursion && !query->options.hides_suspend && !query->options.hides_gc;
  g_autoptr(GArray) callers = has_order ? bl_profile_dup_callers(reader, query) : NULL;
  if (callers && callers->len > 0)
    write_processes(stream, reader, query, callers);
  else
    write_stacks(stream, reader, conversion, profile);
  fputs("]}\n", stream);
}

const BlFormat bl_speedscope_format = {"speedscope", "each process's calls in time order, or weighted stacks",
                                       "json", BL_NEEDS_STACKS, write_speedscope};
